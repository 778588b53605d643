"""Which reports a manual rests on."""

from collections.abc import Iterable
from uuid import UUID

from dashboard.manuals.markup import Document, Reference
from dashboard.runs.models import Report, Run

RERUN = "rerun"  # the kind of evidence that brings some of a manual's shapes up to date


def current_reports(team_id: UUID, references: Iterable[Reference]) -> dict[UUID, Report]:
    """What a draft's evidence lines mean today. Another team's ids mean nothing."""
    named = {reference.named for reference in references}
    runs = Run.objects.filter(team=team_id, id__in=named).select_related("current_report")
    current = {run.id: run.current_report for run in runs if run.current_report}
    return Report.objects.filter(team=team_id).in_bulk(named) | current


def name_of(report: Report) -> UUID:
    """Evidence from a run's current report follows the run; from an earlier one, it stays there."""
    return report.run_id if report.run.current_report_id == report.id else report.id


def reruns_in(text: str, reports: dict[UUID, Report]) -> list[Report]:
    """The later runs that a manual's advice has taken in."""
    named = (reference.named for reference in Document(text).references if reference.kind == RERUN)
    return [reports[name] for name in dict.fromkeys(named) if name in reports]
