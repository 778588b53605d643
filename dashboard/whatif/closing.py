"""How the intervals of a split closed since the run's previous report."""

from dataclasses import dataclass

from attribution.retrospective.report import WorkloadDetail
from attribution.split.parts import Contribution, Trust
from attribution.text.figures import factor
from dashboard.reports.tables import interval
from dashboard.runs.addresses import shape_at
from dashboard.runs.models import Report
from dashboard.runs.stored_details import decoded

Span = dict[str, str]


@dataclass(frozen=True)
class Closing:
    previous: Report
    added: int  # trials
    trust_before: Trust
    new_best: bool
    rows: list[tuple[str, Span, Span | None]]  # a parameter, before, now (None where the new best leaves it alone)
    zero: str  # where 1x lies on the scale


def closing_of(report: Report, detail: WorkloadDetail) -> Closing | None:
    """Only where the last report estimated this split, against the same baseline, from fewer trials."""
    previous = (
        report.run.reports.filter(number__lt=report.number).defer("summary", "guides").order_by("-number").first()
    )
    if previous is None or not detail.contributions or (shape := shape_at(report, detail.key)) is None:
        return None
    before = next(decoded(previous.workloads.filter(shape__key=shape.key)), None)
    if not (before and before.trust and before.baseline and detail.baseline and before.best and detail.best):
        return None
    if before.baseline.params != detail.baseline.params or before.trials >= detail.trials:
        return None
    ends = [0.0, *(end for part in (*before.contributions, *detail.contributions) for end in _ends(part))]
    scale, now = (min(ends), max(ends) - min(ends)), {part.name: part for part in detail.contributions}
    rows = [
        (part.name, _span(part, *scale), _span(now[part.name], *scale) if part.name in now else None)
        for part in before.contributions
    ]
    moved = before.best.params != detail.best.params
    return Closing(previous, detail.trials - before.trials, before.trust, moved, rows, _share(-scale[0], scale[1]))


def _ends(part: Contribution) -> tuple[float, float]:
    return (part.log_gain, part.log_gain) if part.low is None or part.high is None else (part.low, part.high)


def _span(part: Contribution, start: float, length: float) -> Span:
    low, high = _ends(part)
    text = factor(part.log_gain) if low == high else interval(low, high)
    return {"text": text, "left": _share(low - start, length), "width": _share(high - low, length)}


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}"
