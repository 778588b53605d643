"""The kinds of evidence that a manual can show, and finding one in a report."""

from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from django.http import Http404

from dashboard.manuals.citations import RERUN
from dashboard.manuals.evidence import comparison, journey, retrospective
from dashboard.manuals.evidence.block import Evidence
from dashboard.manuals.markup import WHOLE_REPORT, Reference
from dashboard.runs.models import Report

Builder = Callable[[Report, str], Evidence | None]


@dataclass(frozen=True)
class Kind:
    label: str
    of: Report.Kind
    build: Builder
    is_whole: bool = False  # about the whole report, not one shape or step


_TUNING, _JOURNEY = Report.Kind.RETROSPECTIVE, Report.Kind.JOURNEY
_COMPARISON = Report.Kind.COMPARISON
KINDS = {
    "waterfall": Kind("Waterfall", _TUNING, retrospective.waterfall),
    "roofline": Kind("Roofline", _TUNING, retrospective.roofline),
    "costs": Kind("Cost of leaving the best", _TUNING, retrospective.costs),
    "guide": Kind("Guide by shape", _TUNING, retrospective.guide),
    "space": Kind("Smaller space", _TUNING, retrospective.space),
    "best": Kind("Table of best configurations", _TUNING, retrospective.best, is_whole=True),
    "table": Kind("Table of speedups", _TUNING, retrospective.speedups, is_whole=True),
    RERUN: Kind("Rerun that the advice has taken in", _TUNING, retrospective.rerun, is_whole=True),
    "steps": Kind("Waterfall of the steps", _JOURNEY, journey.steps, is_whole=True),
    "targets": Kind("Table of targets", _JOURNEY, journey.targets, is_whole=True),
    "changes": Kind("What this step changed", _JOURNEY, journey.changes),
    "hotspots": Kind("Where the time goes", _JOURNEY, journey.hotspots),
    "decisions": Kind("Keep or retune", _COMPARISON, comparison.decisions, is_whole=True),
    "winners": Kind("Old and new winner", _COMPARISON, comparison.winners),
    "moved": Kind("What moved", _COMPARISON, comparison.moved),
}


def find_evidence(reference: Reference, reports: dict[UUID, Report]) -> Evidence | None:
    kind, report = KINDS.get(reference.kind), reports.get(reference.named)
    if kind is None or report is None or report.kind != kind.of or kind.is_whole != (reference.part == WHOLE_REPORT):
        return None
    try:
        return kind.build(report, reference.part)
    except Http404:
        return None


def parts_of(report: Report, words: str) -> dict[str, str]:
    """The shapes or steps that match the words: their labels, by key."""
    finders = {_TUNING: retrospective.parts, _JOURNEY: journey.parts, _COMPARISON: comparison.parts}
    return finders[Report.Kind(report.kind)](report, words)
