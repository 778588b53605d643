"""The counters of one kernel, summed up over its launches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from attribution.hardware.display import counter_figure
from attribution.records.messages import Message
from attribution.records.profile import Profile
from attribution.records.trials import Floats, Trials
from hwmodel.vocabulary import describe

Rows = Sequence[int] | np.ndarray
_GEOMETRY = ("blocks", "threads_per_block", "registers", "shared_bytes")


@dataclass(frozen=True)
class Counters:
    """Of one call. A counter that was not collected reads as NaN, so every comparison with it is false."""

    values: dict[str, float] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    time_us: float | None = None  # under the profiler
    family: str | None = None  # the device's, where it is known

    def __getitem__(self, name: str) -> float:
        return self.values.get(name, math.nan)

    def has(self, *names: str) -> bool:
        return all(map(self.values.__contains__, names))

    def shown(self, name: str) -> Message:
        return counter_figure(name, self[name])

    @property
    def core_kind(self) -> str:
        if self.has("scratch_bytes"):
            return "compute_unit"
        return "sm" if self.has("waves") or self.has("compute_util") else "core"


def counters_of(profile: Profile, rows: Rows) -> Counters:
    """Shares and rates are weighted by time, counts by calls."""
    rows = np.asarray(rows, dtype=np.intp)
    calls, time_us = profile.calls[rows].astype(float), profile.time_us[rows]
    timed = bool(np.isfinite(time_us).all() and time_us.sum() > 0 and calls.sum() > 0)
    by_time = time_us if timed else calls
    means = {
        name: _mean(values[rows], calls if describe(name).unit in ("count", "bytes", "µs") else by_time)
        for name, values in profile.counters.items()
    }
    longest = int(rows[by_time.argmax()])
    labels = {name: label for name, values in profile.labels.items() if (label := values[longest])}
    return Counters(_known(means), labels, float(time_us.sum() / calls.sum()) if timed else None)


def launch_kinds(profile: Profile, rows: Rows) -> int:
    """How many different grids, blocks and builds these launches had."""
    columns = [np.nan_to_num(profile.counters[name][rows]).tolist() for name in _GEOMETRY if name in profile.counters]
    return len(set(zip(*columns, strict=True))) or 1


def trial_counters(trials: Trials, row: int) -> Counters:
    return Counters(_known({name: float(values[row]) for name, values in trials.counters.items()}))


def rows_by_kernel(profile: Profile, shapes: bool = False) -> dict[tuple[str, str | None], list[int]]:
    """By name and, if asked, input shapes. The kernel with the most time comes first."""
    kernels: dict[tuple[str, str | None], list[int]] = {}
    for row, name in enumerate(profile.names):
        if profile.communication is None or not profile.communication[row]:
            kernels.setdefault((name, profile.shapes[row] if shapes and profile.shapes else None), []).append(row)
    return dict(sorted(kernels.items(), key=lambda kernel: -np.nansum(profile.time_us[kernel[1]])))


def _mean(values: Floats, weights: Floats) -> float:
    weights = np.where(np.isfinite(values), weights, 0)
    return float(np.nansum(values * weights) / weights.sum()) if weights.sum() > 0 else math.nan


def _known(values: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in values.items() if value == 0 or 1e-30 < value < 1e30}
