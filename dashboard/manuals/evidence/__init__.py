"""The kinds of evidence that a manual can show, and finding one in a report."""

from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from django.http import Http404
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy

from dashboard.manuals.citations import RERUN
from dashboard.manuals.evidence import comparison, journey, retrospective
from dashboard.manuals.evidence.block import Evidence
from dashboard.manuals.markup import WHOLE_REPORT, Reference
from dashboard.runs.models import Report

Builder = Callable[[Report, str], Evidence | None]


@dataclass(frozen=True)
class Kind:
    label: Promise
    of: Report.Kind
    build: Builder
    is_whole: bool = False  # about the whole report, not one shape or step


_TUNING, _JOURNEY = Report.Kind.RETROSPECTIVE, Report.Kind.JOURNEY
_COMPARISON = Report.Kind.COMPARISON
KINDS = {
    "waterfall": Kind(gettext_lazy("Waterfall of contributions"), _TUNING, retrospective.waterfall),
    "roofline": Kind(gettext_lazy("Roofline"), _TUNING, retrospective.roofline),
    "costs": Kind(gettext_lazy("Cost of changing one parameter"), _TUNING, retrospective.costs),
    "trials": Kind(gettext_lazy("The fastest trials"), _TUNING, retrospective.trials),
    "guide": Kind(gettext_lazy("Guide by shape"), _TUNING, retrospective.guide),
    "space": Kind(gettext_lazy("Smaller search space"), _TUNING, retrospective.space),
    "best": Kind(gettext_lazy("Table of best configurations"), _TUNING, retrospective.best, is_whole=True),
    "table": Kind(gettext_lazy("Table of speedups"), _TUNING, retrospective.speedups, is_whole=True),
    RERUN: Kind(gettext_lazy("Newer run that updates the advice"), _TUNING, retrospective.rerun, is_whole=True),
    "steps": Kind(gettext_lazy("Waterfall of the steps"), _JOURNEY, journey.steps, is_whole=True),
    "targets": Kind(gettext_lazy("Table of targets"), _JOURNEY, journey.targets, is_whole=True),
    "changes": Kind(gettext_lazy("What this step changed"), _JOURNEY, journey.changes),
    "hotspots": Kind(gettext_lazy("Where the time goes"), _JOURNEY, journey.hotspots),
    "decisions": Kind(gettext_lazy("Keep or retune"), _COMPARISON, comparison.decisions, is_whole=True),
    "winners": Kind(gettext_lazy("Old and new best"), _COMPARISON, comparison.winners),
    "moved": Kind(gettext_lazy("Configurations that changed speed"), _COMPARISON, comparison.moved),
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
