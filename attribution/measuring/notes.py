"""What `measure` established on a workload, as a report stores it. Imports no numerical library."""

import msgspec

from attribution.records.values import Config

Interval = tuple[float, float]  # 90%


class Margins(msgspec.Struct, frozen=True):
    """Half the width of the 90% intervals of one contribution's `alone` and `revert_cost`."""

    params: list[str]
    alone: float | None
    revert_cost: float | None


class MeasuredNotes(msgspec.Struct, frozen=True, kw_only=True):
    runs: int
    is_settled: bool
    speedup: Interval
    baseline_us: Interval
    best_us: Interval
    margins: list[Margins]
    noise: float | None  # the deviation of one run's log time; None where nothing was timed twice
    drift: float  # between the slowest moment and the fastest; it is taken out
    interrupted: int  # runs left out, as their repeats contradict them
    log_shift: float | None  # how much slower the machine was than for the log
    target: Config  # the log's best, or the configuration that was asked about
    target_loss: float | None  # how much slower than the best it is, in log time; None if it failed
    is_lead_sure: bool  # whether that is more than luck
