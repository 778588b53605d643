"""Suggested runs and predictions as text, from records alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from attribution.experiments.run_sheet import relative_measure
from attribution.experiments.suggestions import NextRuns
from attribution.models.surrogate.estimates import Prediction
from attribution.records.clock import Clock, TimeSource
from attribution.records.messages import say
from attribution.records.sheet_columns import TIME
from attribution.records.values import Config, show_value
from attribution.retrospective.headlines import shown_in
from attribution.retrospective.report import Summary, WorkloadDetail
from attribution.text.figures import UNKNOWN, percent
from dashboard.reports.tables import Table

MOST_SHAPES_IN_SHEET = 100
PER_SECOND = 1e6  # the scale of a rate whose inverse is a time
DOUBTFUL = 0.9  # a lower chance of running is worth saying


@dataclass(frozen=True)
class Narrowing:
    """One contribution's interval, before and after. Widths are shares of the widest."""

    name: str
    before: str
    after: str
    before_width: str
    after_width: str


@dataclass(frozen=True)
class Suggested:
    names: list[str]
    rows: list[tuple[list[tuple[str, bool]], str, str]]  # (value, whether it is not the best's), time, remark
    shared: str  # the values that every row has
    narrowings: list[Narrowing]
    has_all_shapes: bool  # whether one file can hold every shape's runs
    measure: str


def suggested(summary: Summary, detail: WorkloadDetail) -> Suggested:
    configs, runs, best = detail.next_experiments, detail.next_runs, detail.best.params if detail.best else {}
    every = list(dict.fromkeys(name for config in configs for name in config))
    names = [name for name in every if any(shown_in(one, name) != shown_in(best, name) for one in configs)] or every
    cells = [[(shown_in(one, name), shown_in(one, name) != shown_in(best, name)) for name in names] for one in configs]
    rows = [(row, *_expected(runs, place, Clock(summary))) for place, row in enumerate(cells)]
    shared = ", ".join(f"{name}={shown_in(best, name)}" for name in every if name not in names)
    settles = sorted(runs.settles, key=lambda one: -one.margin) if runs else []
    margins = [(" + ".join(one.params), one.margin, one.margin_after or None) for one in settles]
    return Suggested(
        names, rows, shared, _narrowings(margins), 1 < summary.workloads <= MOST_SHAPES_IN_SHEET, measure_of(summary)
    )


def measure_of(summary: TimeSource) -> str:
    """The column to fill in: a log in frames per second, cycles or a score keeps its own unit."""
    if summary.relative_time or summary.rate_scale == PER_SECOND:
        return relative_measure(summary.unit or "score", is_rate=summary.rate_scale is not None)
    return TIME


def _narrowings(margins: Sequence[tuple[str, float, float | None]]) -> list[Narrowing]:
    """From half-widths in log gain; None where nothing is left to estimate."""
    widest = max((max(before, after or 0) for _, before, after in margins), default=0) or 1
    return [
        Narrowing(name, _margin(before), _margin(after), f"{before / widest:.0%}", f"{(after or 0) / widest:.0%}")
        for name, before, after in margins
    ]


def plan_table(configs: Sequence[Config]) -> Table:
    rows = [[str(number), *map(show_value, config.values())] for number, config in enumerate(configs, 1)]
    return Table([say("column.run"), *configs[0]], rows)


def predictions_table(answers: Sequence[tuple[Config, Prediction]], order: Sequence[str], clock: Clock) -> Table:
    names = [name for name in order if any(name in config for config, _ in answers)]
    rows = [
        [_remark(one), *(shown_in(config, name) for name in names), clock(one.time_us), interval(one, clock)]
        for config, one in answers
    ]
    return Table([say("column.basis"), *names, say("column.time"), say("column.interval")], rows)


def interval(prediction: Prediction, clock: Clock) -> str:
    if prediction.low_us is None or prediction.high_us is None:
        return UNKNOWN
    low, high = map(clock, sorted([prediction.low_us, prediction.high_us], key=clock.value))
    return say("cell.range", low=low, high=high)


def risk(chance: float) -> str:
    return say("cell.risk", chance=min(1 - chance, 0.99)) if chance < DOUBTFUL else ""


def _remark(prediction: Prediction) -> str:
    if prediction.failure:
        return say("cell.fails_with", reason=prediction.failure)
    basis = say("basis.extrapolated" if prediction.extrapolating else f"basis.{prediction.basis}")
    doubt = risk(prediction.chance)
    return say("list.comma", first=basis, second=doubt) if doubt else basis


def _expected(runs: NextRuns | None, place: int, clock: Clock) -> tuple[str, str]:
    if runs is None or place >= len(runs.configs):
        return UNKNOWN, ""
    return f"≈{clock(runs.expected_us[place])}", risk(runs.chance[place])


def _margin(log_gain: float | None) -> str:
    return say("basis.measured") if log_gain is None else f"±{percent(math.expm1(log_gain))}"
