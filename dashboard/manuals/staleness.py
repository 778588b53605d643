"""Stale marks: each check works out all of a revision's afresh, from the team's current runs."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.dispatch import Signal

from attribution.records.messages import Message
from dashboard.catalog.lookup import Catalog, lock_catalog
from dashboard.jobs.models import Job
from dashboard.jobs.queue import Commit, Progress, enqueue_when_settled, is_overtaken
from dashboard.manuals.citations import reruns_in
from dashboard.manuals.models import Contradiction, Revision
from dashboard.runs.models import Report, WorkloadResult

found_stale = (
    Signal()
)  # contradiction: the first of its run against its revision; sent in the transaction that stores it


def on_evidence_changed(team_id: UUID, slugs: Iterable[str], run_id: UUID | None, **_: Any) -> None:
    names = Catalog.of(team_id).other_slugs(slugs)
    results = WorkloadResult.objects.filter(report__run=OuterRef("source__run"), shape__operator__in=names)
    related = Q(Exists(results)) | (Q(source__run=run_id) if run_id else Q())
    for revision in Revision.objects.filter(related, team=team_id, state=Revision.State.APPROVED).only("id", "team"):
        ask_for_check(revision)


def ask_for_check(revision: Revision) -> None:
    enqueue_when_settled("check_manual", revision.team_id, revision.id)


def check_manual(job: Job, progress: Progress) -> Commit:
    from dashboard.manuals.contradictions import contradictions  # this module loads at start-up; that one is heavy

    revision = Revision.objects.filter(id=job.subject, state=Revision.State.APPROVED).first()
    if revision is None or revision.source is None:
        return lambda: None
    found = contradictions(revision.source, reruns_in(revision.text, revision.reports))
    return lambda: _store(job, found)


def _store(job: Job, found: dict[UUID, Message]) -> None:
    """A dismissed mark is a person's decision, so it stays, and holds for as long as its run says the same."""
    lock_catalog(job.team_id)  # no report is deleted meanwhile
    revision = Revision.objects.select_for_update().filter(id=job.subject).first()
    if revision is None or is_overtaken(job):
        return
    earlier = list(
        revision.contradictions.select_related("report").only("text", "dismissed", "revision", "report__run")
    )
    runs = dict(Report.objects.filter(id__in=found).values_list("id", "run"))
    standing = {
        report_id: found[report_id]
        for report_id, run_id in runs.items()
        if not any(one.dismissed and _is_same(one, report_id, run_id, found[report_id]) for one in earlier)
    }
    revision.contradictions.filter(dismissed=False).exclude(report__in=standing).delete()
    known = {one.report.run_id for one in earlier if not one.dismissed}
    for report_id, text in standing.items():
        mark, _ = Contradiction.objects.update_or_create(
            team_id=revision.team_id, revision=revision, report_id=report_id, defaults={"text": text}
        )
        if runs[report_id] not in known and not job.payload.get("is_repair"):
            found_stale.send(Revision, contradiction=mark)


def _is_same(mark: Contradiction, report_id: UUID, run_id: UUID, text: Message) -> bool:
    return mark.report_id == report_id or (mark.report.run_id == run_id and str(mark.text) == str(text))
