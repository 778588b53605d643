"""The steady state of one thing timed again and again: without its cold start, and without a rare stall.

benchmarks/gate.py measures the false alarms and the missed regressions that these constants give together.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]
Repeats = Times | Sequence[float]

MAD_TO_SD = 1.4826
SPREADS = 4  # how far above the steady level an odd time lies
LEAST_COLD, SURELY_COLD, COLD_OF_TWO = map(math.log, (1.05, 1.5, 1.25))
FADED = math.log(1.03)
LEAST_STALL = math.log(1.2)
ALIKE = math.log(1.15)  # the slow turns of one cycle
MANY = 8  # of this many repeats, two may be stalls; of fewer, one


class Time(NamedTuple):
    us: float
    se: float = math.nan  # of its logarithm


class SteadyState(NamedTuple):
    cold: int  # how many of the first repeats
    stalls: list[int]  # positions
    period: int = 1  # above 1 where every so many repeats are slow, as with gradient accumulation

    def kept(self, count: int) -> NDArray[np.intp]:
        return np.delete(np.arange(count), [*range(self.cold), *self.stalls])

    def mean(self, times: Repeats) -> Time:
        """What a long run would take. A cycle's slow turns are no noise."""
        if len(times) == 1:  # as in each of a history's thousands of steps
            return Time(float(times[0]))
        kept = self.kept(len(times))
        values, phase = np.asarray(times, dtype=float)[kept], (kept - self.cold) % self.period
        mean, freedom = float(values.mean()), len(values) - self.period
        if freedom < 1 or mean <= 0:
            return Time(mean)
        residuals = values - (np.bincount(phase, values) / np.bincount(phase))[phase]
        return Time(mean, _error(math.sqrt(residuals @ residuals / freedom) / mean, len(values)))

    def median(self, times: Repeats) -> Time:
        """What one repeat typically takes. A median would waste the few that a long warm-up leaves."""
        values = np.asarray(times[self.cold :], dtype=float)
        if len(values) < max(3, min(2 * self.cold, MANY)) or (median := middle(values)) <= 0:
            return self.mean(times)
        spread = MAD_TO_SD * middle(abs(values - median)) / median
        return Time(median, _error(spread * math.sqrt(math.pi / 2), len(values)))


def steady_state(times: Repeats, may_stall: NDArray[np.bool_] | None = None) -> SteadyState:
    """`times` are in the order measured. `may_stall` is False where more work explains a longer time."""
    values = np.asarray(times, dtype=float)
    if len(values) < 2 or not (values > 0).all():
        return SteadyState(0, [])
    logs = np.log(values)
    if len(logs) == 2:
        return SteadyState(int(logs[0] - logs[1] > COLD_OF_TWO), [])
    if (period := _period(logs)) > 1:  # its first turn may be a slow one, and no cold start
        return SteadyState(0, [], period)
    cold = _cold(logs)
    warm = logs[cold:]
    if (period := _period(warm)) > 1 or len(warm) < 3:
        return SteadyState(cold, [], period)
    slow = cold + np.flatnonzero(warm - middle(warm) > max(LEAST_STALL, SPREADS * _spread(warm)))
    is_rare = len(slow) <= 1 + (len(warm) >= MANY) and (may_stall is None or may_stall[slow].all())
    return SteadyState(cold, slow.tolist() if is_rare else [])


def middle(values: Times) -> float:
    """np.median would import numpy.ma, which takes longer than comparing two small traces."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _cold(logs: Times) -> int:
    """The first repeats that all lie above the level of the last third. A warm-up that fades is followed to its end."""
    settled = max(2, math.ceil(len(logs) / 3))
    excess = np.append(logs[:-settled] - middle(logs[-settled:]), 0)
    cold = int((excess > min(max(SPREADS * _spread(logs), LEAST_COLD), SURELY_COLD)).argmin())
    cold = cold and cold + int((excess[cold:] > max(_spread(logs[-settled - 1 :]), FADED)).argmin())
    fewest_kept = max(min(settled, 3), math.ceil(len(logs) / 4))
    return min(max(cold, _fading(np.expm1(excess[:cold]))), len(logs) - fewest_kept)


def _fading(extra: Times) -> int:
    """How many repeats a warm-up lasts if it goes on shrinking at its rate: its end is hidden by noise."""
    if len(extra) < 2 or (np.diff(extra) >= 0).any():
        return 0
    return math.ceil(math.log(FADED / extra[0]) / math.log(extra[1:].sum() / extra[:-1].sum()))


def _period(logs: Times) -> int:
    """Of slow repeats that are alike, and evenly spaced from the start to the end; else 1."""
    slow = np.flatnonzero(logs > logs.max() - ALIKE)
    gaps = np.diff(slow)
    if len(logs) < 4 or not 2 <= len(slow) < len(logs) or (gaps != gaps[0]).any():
        return 1
    stand_out = logs[slow].min() - np.delete(logs, slow).max() > LEAST_STALL
    return int(gaps[0]) if stand_out and max(slow[0] + 1, len(logs) - slow[-1]) <= gaps[0] else 1


def _spread(logs: Times) -> float:
    """From the differences between neighbours, which a change of level barely moves."""
    steps = np.sort(abs(np.diff(logs)))
    return MAD_TO_SD * float(steps[(len(steps) - 1) // 2]) / math.sqrt(2)


def _error(spread: float, count: int) -> float:
    """With few repeats the spread is itself a guess: widen it, as Student's t does."""
    return spread * math.sqrt((1 + 4 / (count - 1)) / count)
