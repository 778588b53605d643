"""A draft or a revision as a page, an offline file or Markdown."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils import formats, timezone
from django.utils.safestring import SafeString

from attribution.records.messages import Message, paragraph, say
from attribution.text.language import LANGUAGES, language
from dashboard.charts.responses import chart_response
from dashboard.manuals.citations import current_reports
from dashboard.manuals.evidence import Evidence, find_evidence
from dashboard.manuals.markup import Document, ManualSection, Reference
from dashboard.manuals.models import Manual, Revision
from dashboard.reports.charts import Slot
from dashboard.reports.offline import render_offline, style_of
from dashboard.reports.tables import escape
from dashboard.runs.models import Report
from dashboard.site.downloads import download
from dashboard.site.languages import in_language

MISSING = "manual.evidence_missing"


@dataclass(frozen=True)
class Text:
    """A document, and the reports that its evidence lines mean."""

    title: str
    document: Document
    reports: dict[UUID, Report]
    language: str  # the evidence speaks it too, whoever reads
    revision: Revision | None = None

    @classmethod
    def of_draft(cls, manual: Manual, unsaved: str | None = None) -> Self:
        document = Document(manual.draft if unsaved is None else unsaved)
        reports = current_reports(manual.team_id, document.references)
        return cls(document.title or manual.title, document, reports, manual.language)

    @classmethod
    def of_revision(cls, revision: Revision) -> Self:
        return cls(revision.title, Document(revision.text), revision.reports, revision.manual.language, revision)

    def sections(self, evidence_url: str | None, *, linked: bool = False) -> list[dict[str, Any]]:
        """Charts load from under `evidence_url`, or without one are written in. `linked` leads to the reports."""
        with in_language(self.language):
            return [
                {"heading": section.heading, "html": self._html(section, evidence_url, linked)}
                for section in self.document.sections()
            ]

    def shown(self, report_id: UUID, kind: str, part: str) -> Report:
        """The report, if this text shows exactly that evidence from it."""
        for reference in self.document.references:
            report = self.reports.get(reference.named)
            if report and (report.id, reference.kind, reference.part) == (report_id, kind, part):
                return report
        raise Http404

    @property
    def authorship(self) -> Message:
        revision = self.revision
        if revision is None:
            return Message("review.unreviewed")
        written = Message(
            "review.written", number=revision.number, name=str(revision.author or "?"), date=_day(revision.created)
        )
        if revision.approved is None:
            return written
        approved = Message("review.approved", name=str(revision.approver or "?"), date=_day(revision.approved))
        return paragraph([written, approved])

    @property
    def byline(self) -> Message:
        """For where no badge gives the state."""
        revision = self.revision
        if revision is None:
            return self.authorship
        state = None if revision.state == Revision.State.APPROVED else Message(f"review.state_{revision.state}")
        return paragraph([self.authorship, state, Message("review.out_of_date") if revision.is_stale else None])

    def export(self, extension: str) -> HttpResponse:
        """The whole file is in the manual's language, whoever asks for it."""
        with in_language(self.language):
            return self._file(extension)

    def _file(self, extension: str) -> HttpResponse:
        if extension == "html":
            style = style_of("manuals.css")
            page = render_offline(
                "manuals/export.html", {"text": self, "sections": self.sections(None), "style": style}
            )
            return download(page, self.title, "html", "text/html")
        markdown = f"{self.document.portable(self._markdown)}\n---\n\n{escape(self.byline)}\n"
        return download(markdown, self.title, "md", "text/markdown")

    def _html(self, section: ManualSection, evidence_url: str | None, linked: bool) -> SafeString:
        pieces = [
            self._block(one, evidence_url, linked) if isinstance(one, Reference) else one for one in section.pieces
        ]
        return SafeString("".join(pieces))

    def _block(self, reference: Reference, evidence_url: str | None, linked: bool) -> str:
        evidence = find_evidence(reference, self.reports)
        if evidence is None:
            return render_to_string("manuals/_evidence.html", {"missing": say(MISSING)})
        report = self.reports[reference.named]
        path = f"{report.id}/{reference.kind}/{reference.part}"
        url = evidence_url and f"{evidence_url}{path}"
        context = {"evidence": evidence, "report": report, "url": url, "linked": linked, "id": path.replace("/", "-")}
        return render_to_string(
            "manuals/_evidence.html", context | {"chart": _slot(evidence, url), "language": self.language}
        )

    def _markdown(self, reference: Reference) -> str:
        evidence = find_evidence(reference, self.reports)
        if evidence is None:
            return f"*{say(MISSING)}*"
        source = escape(self.reports[reference.named].title)
        caption = say("manual.caption", title=escape(evidence.title), run=source)
        table = evidence.table.markdown() if evidence.table else ""
        return "\n\n".join(filter(None, [caption, table, escape(evidence.note)]))


def evidence_file(request: HttpRequest, report: Report, kind: str, part: str, extension: str) -> HttpResponse:
    """One block's chart for BokehJS, or its numbers, in the language of ?manual=. (?lang= would switch the site.)"""
    asked = request.GET.get("manual", "")
    with in_language(asked if asked in LANGUAGES else language.get()):
        evidence = find_evidence(Reference(kind, report.id, part), {report.id: report})
        if evidence and extension == "csv":
            return download(evidence.csv(), f"{report.title} {kind}", "csv", "text/csv")
        return chart_response(evidence.chart if evidence else None, "json", kind, f"{report.id}:evidence:{kind}:{part}")


def _slot(evidence: Evidence, url: str | None) -> Slot | None:
    if evidence.chart is None:
        return None
    if url:
        return Slot(evidence.chart.title, f"{url}.json?manual={language.get()}")
    return Slot(evidence.chart.title, inline=evidence.chart.json())


def _day(moment: datetime) -> str:
    return formats.date_format(timezone.localtime(moment))
