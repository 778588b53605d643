"""Logs of a kernel whose truth is known, and the accidents that happen to real ones.

A log is a list of rows, in the order that they ran. Each accident returns a changed copy.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Row = dict[str, Any]
Log = list[Row]
SPEEDUPS = {"tile": [1, 1.4, 1.8, 1.5, 1.2], "width": [1, 1.2, 1.4, 1.15], "depth": [1, 1.1]}
INERT = {"warps": [1, 1], "stages": [1, 1, 1]}


@dataclass(frozen=True)
class Kernel:
    """The baseline has every parameter's first value, and runs first. With `flat`, no parameter matters."""

    noise: float = 0.01
    repeats: int = 5
    flat: bool = False
    trials: int | None = None  # a random search of this many; None is every configuration, in nested loops

    @property
    def speedup(self) -> float:
        return 1 if self.flat else math.prod(map(max, SPEEDUPS.values()))

    def log(self, rng: np.random.Generator) -> Log:
        space = SPEEDUPS | INERT
        points = list(itertools.product(*(range(len(values)) for values in space.values())))
        if self.trials:
            points = [points[0], *(points[at] for at in 1 + rng.permutation(len(points) - 1)[: self.trials - 1])]
        rows = [{name: 16 << level for name, level in zip(space, point, strict=True)} for point in points]
        return [self.timed(row, rng) | {"baseline": not number} for number, row in enumerate(rows)]

    def timed(self, row: Row, rng: np.random.Generator) -> Row:
        """The row's configuration, measured afresh."""
        times = 800 / (1 if self.flat else gain_of(row)) * np.exp(rng.normal(0, self.noise, self.repeats))
        repeats = {f"time_us_{number + 1}": float(time) for number, time in enumerate(times) if self.repeats > 1}
        return row | {"time_us": float(np.median(times))} | repeats


def gain_of(row: Row) -> float:
    """The true speedup of its configuration over the baseline."""
    return math.prod(values[int(math.log2(row[name])) - 4] for name, values in SPEEDUPS.items())


def scaled(row: Row, factor: float) -> Row:
    return {name: value * factor if name.startswith("time_us") else value for name, value in row.items()}


def changed(log: Log, factor_at: Callable[[int], float]) -> Log:
    return [scaled(row, factor_at(number)) for number, row in enumerate(log)]


def retimed(kernel: Kernel, log: Log, rows: Log, factor: float, rng: np.random.Generator) -> Log:
    return log + [scaled(kernel.timed(row, rng), factor) for row in rows]


def cold_first(log: Log, factor: float) -> Log:
    return changed(log, lambda number: 1 if number else factor)


def drifting(log: Log, factor: float) -> Log:
    """The last trial takes `factor` times as long as it would have at the start."""
    return changed(log, lambda number: factor ** (number / len(log)))


def fastest(log: Log) -> Row:
    return min(log, key=lambda row: row["time_us"])
