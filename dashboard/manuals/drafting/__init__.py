"""A manual's first version, written from a report."""

from django.db import transaction

from attribution.records.messages import say
from attribution.text.language import ENGLISH, wording_for_site
from dashboard.manuals.citations import current_reports, reruns_in
from dashboard.manuals.drafting.journey import JourneyWriter
from dashboard.manuals.drafting.retrospective import RetrospectiveWriter
from dashboard.manuals.drafting.updated import UpdatedWriter
from dashboard.manuals.drafting.writer import Writer
from dashboard.manuals.editing import locked, replace_draft
from dashboard.manuals.markup import Document
from dashboard.manuals.merging import merge
from dashboard.manuals.models import Manual
from dashboard.runs.models import Report
from dashboard.site.languages import in_language
from dashboard.teams.models import User


@transaction.atomic
def draft_manual(report: Report, author: User | None, language: str = ENGLISH) -> Manual:
    with in_language(language), wording_for_site():
        writer = _writer(report)
        text = writer.text()
    manual = Manual.objects.create(
        team_id=report.team_id,
        title=Document(text).title[:200],
        operator=writer.operator,
        device=writer.device,
        language=language,
        draft=text,
        generated=text,
        source=report,
        last_writer=author,
    )
    manual.writers.set([author] if author else [])
    return manual


@transaction.atomic
def redraft(manual: Manual, report: Report, by: User) -> Manual:
    """Writes it again with another report, in the manual's own language, and merges in what people changed."""
    manual = locked(manual)
    with in_language(manual.language), wording_for_site():
        writer = _writer_with(manual, report)
        text = writer.text()
        merged = merge(manual.generated, manual.draft, text, say("review.as_edited"), say("review.from_newer"))
    manual.source, manual.generated, manual.operator, manual.device = (
        writer.report,
        text,
        writer.operator,
        writer.device,
    )
    replace_draft(manual, merged, by)
    return manual


def _writer_with(manual: Manual, report: Report) -> Writer:
    """A run that tries less than the manual's own did brings its shapes up to date, and replaces nothing else."""
    source = manual.source
    if source is None or {source.kind, report.kind} != {Report.Kind.RETROSPECTIVE}:
        return _writer(report)
    reruns = reruns_in(manual.draft, current_reports(manual.team_id, Document(manual.draft).references))
    if report.run_id == source.run_id:
        return UpdatedWriter(report, reruns) if reruns else _writer(report)
    updated = UpdatedWriter(source, [*(one for one in reruns if one.run_id != report.run_id), report])
    return _writer(report) if updated.is_outdone_by(report) else updated


def _writer(report: Report) -> Writer:
    return JourneyWriter(report) if report.kind == Report.Kind.JOURNEY else RetrospectiveWriter(report)
