"""Every shape beside every parameter: what each bought or, with no baseline, what leaving its best value costs."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from attribution.records.clock import Clock
from attribution.records.messages import Message, say, variant
from attribution.records.values import Value
from attribution.retrospective.headlines import change_of, shown_in
from attribution.retrospective.report import Summary, WorkloadDetail
from attribution.retrospective.summary import mean_gains, mean_speedup
from attribution.text.figures import factor, percent, ratio
from dashboard.reports.tables import baseline_us, best_us, short_label

MOST_COLUMNS = 14
STEPS = (0.03, 0.1, 0.22, 0.45, 0.8)  # log gains at which a cell turns darker


@dataclass(frozen=True)
class Cell:
    value: str = ""  # the best's
    text: str = ""
    title: str = ""
    style: str = ""


@dataclass(frozen=True)
class HeatmapRow:
    key: str
    label: str
    time: str
    speedup: str
    note: str
    cells: list[Cell]


@dataclass(frozen=True)
class Heatmap:
    columns: list[str]
    rows: list[HeatmapRow]
    overall: list[Cell]
    overall_label: str
    speedup: float | None


def heatmap(summary: Summary, details: Iterable[WorkloadDetail], *, is_searched: bool = False) -> Heatmap:
    """The means are the whole run's or, after a search, those of the rows shown."""
    shown = list(details)
    used = {name for detail in shown if detail.best for name in detail.best.params}
    present = [parameter for parameter in summary.parameters if parameter.name in used]
    varied = [parameter for parameter in present if len(parameter.values) > 1] or present
    parameters = sorted(varied, key=lambda parameter: -(parameter.log_gain or 0))[:MOST_COLUMNS]
    names = [parameter.name for parameter in parameters]
    gains = mean_gains(shown) if is_searched else {parameter.name: parameter.log_gain for parameter in parameters}
    is_estimated = any(detail.trust for detail in shown) if is_searched else bool(summary.estimated)
    overall = [_overall(gains.get(name), is_estimated) for name in names] if summary.split else []
    count = len(shown) if is_searched else summary.workloads
    label = say("cell.mean_shown" if is_searched else variant("cell.mean", all=count > len(shown)), count=count)
    speedup = mean_speedup(shown) if is_searched else summary.speedup
    return Heatmap(names, [_row(summary, detail, names) for detail in shown], overall, label, speedup)


def shapes_csv(summary: Summary, details: Iterable[WorkloadDetail]) -> tuple[list[str], Iterator[list[Value]]]:
    names = [parameter.name for parameter in summary.parameters]
    header = ["operator", "shape", "dtype", "device", "baseline_us", "best_us", "speedup", "verdict", "basis", *names]
    return [*header, *(f"{name} log_gain" for name in names)], (_csv_row(detail, names) for detail in details)


def _csv_row(detail: WorkloadDetail, names: list[str]) -> list[Value]:
    best = detail.best.params if detail.best else {}
    gains = {part.name: part.log_gain for part in detail.contributions}
    basis = next((part.basis for part in detail.contributions), None)
    return [
        *(detail.operator, detail.shape_label, detail.dtype, detail.device),
        *(baseline_us(detail), best_us(detail), detail.speedup, detail.verdict, basis),
        *(best.get(name) for name in names),
        *(gains.get(name) for name in names),
    ]


def _row(summary: Summary, detail: WorkloadDetail, names: list[str]) -> HeatmapRow:
    cells = [(_gain if summary.split else _cost)(detail, name) for name in names]
    time = Clock(summary)(best_us(detail))
    return HeatmapRow(detail.key, short_label(summary, detail), time, ratio(detail.speedup), _note(detail), cells)


def _note(detail: WorkloadDetail) -> str:
    if detail.verdict == "within_noise":
        return say("cell.verdict_within_noise")
    if detail.trust == "unreliable":
        return say("cell.split_unknown")
    return "" if detail.best else say("cell.none_ran")


def _gain(detail: WorkloadDetail, name: str) -> Cell:
    part = next((part for part in detail.contributions if name in part.params), None)
    if part is None or detail.trust == "unreliable":
        return Cell(_best_value(detail, name))
    title = say(
        "cell.gain", change=change_of(detail, part.params), gain=part.log_gain, basis=Message(f"basis.{part.basis}")
    )
    if name != part.owner:
        return Cell(_best_value(detail, name), say("cell.shared"), title, _shade(0))
    text = "≈" * (part.basis == "estimated") + factor(part.log_gain)
    return Cell(_best_value(detail, name), text, title, _shade(part.log_gain))


def _cost(detail: WorkloadDetail, name: str) -> Cell:
    sweep = next((sweep for sweep in detail.sweeps if sweep.param == name), None)
    if not (sweep and sweep.moves):
        return Cell(_best_value(detail, name))
    cost = sweep.moves[0][0]
    title = say(variant("cell.next_best", retuned=not sweep.is_controlled), name=name, cost=cost)
    return Cell(_best_value(detail, name), f"+{percent(cost)}", title, _shade(math.log1p(cost)))


def _overall(gain: float | None, estimated: bool) -> Cell:
    return Cell() if gain is None else Cell(text="≈" * estimated + factor(gain), style=_shade(gain))


def _best_value(detail: WorkloadDetail, name: str) -> str:
    return shown_in(detail.best.params, name) if detail.best and name in detail.best.params else ""


def _shade(log_gain: float) -> str:
    return f"{'up' if log_gain >= 0 else 'down'}-{sum(abs(log_gain) >= step for step in STEPS)}"
