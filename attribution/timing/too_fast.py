"""Configurations that are too fast to have done the work. benchmarks/suspects.py counts the false alarms."""

import math
from collections.abc import Callable

import numpy as np

from attribution.records.trials import Floats, Trials
from attribution.records.workloads import Flags, Indices, Workload, Workloads
from attribution.timing.grouped import ascending, medians
from attribution.timing.ledger import Ledger
from attribution.timing.steady import MAD_TO_SD

LeastTime = Callable[[Trials, int], float | None]  # of a row: microseconds at the device's highest peak

# Among 10, 30 and 100 random trials of whole sweeps, the best led by under 9.2, 5.1 and 2.6 in 99.9% of draws.
CONFIGS, LEADS = np.log([3, 4, 7, 10, 30, 100, 300]), np.log([300, 100, 40, 20, 8, 4, 3])
ALOOF, FEWEST_OTHERS = math.log(8), 7  # enough for a mere launch that leads by twice the range of so many others
FEW, ONE_IN, FOR_FEW = 2, 50, math.log(1.5)  # a few leaders together need this much more
ANY_ALGORITHM, SLOW_ALGORITHM = math.log(30), math.log(300)  # what a size of their own may really buy
LAUNCH = math.log(50)  # microseconds: more than an empty launch takes
RUGGED = 1.5  # deviations of the rest that any longer time may lead by too: one MI250X sweep has a cliff of 8x
ALIKE = 0.1  # the spread of times that are nothing but a launch
ROOF_GAP, OVER_ROOF, RESPECTING = math.log(1.3), math.log(1.5), 0.75
SAME_TIME, CLEAR_LEAD = math.log(1.5), math.log(1.2)


def lead_limit(configs: Floats | Indices) -> Floats:
    """The largest believable gap in log time between the fastest of so many configurations and the next."""
    return np.where(configs < 3, np.inf, np.interp(np.log(np.maximum(configs, 1)), CONFIGS, LEADS))


def doubt_fast_times(ledger: Ledger, least_time: LeastTime) -> None:
    log_time, of = ledger.config_log_time(), ledger.workloads.workload_of_config
    ranking = _Ranking(ledger.workloads, log_time)
    believable, floor = ranking.fastest_believable()[of], ranking.floors(least_time)[of]
    idle, over = np.flatnonzero(log_time < believable - ROOF_GAP), np.flatnonzero(log_time < floor - OVER_ROOF)
    ledger.set_configs_aside("no_work", idle, lead=(believable - log_time)[idle], count=ranking.sizes[of[idle]])
    ledger.set_configs_aside("above_roof", over, excess=(floor - log_time)[over])
    caught = np.union1d(idle, over)
    if len(caught := caught[log_time[caught] <= LAUNCH]):
        ledger.set_configs_aside("no_work_elsewhere", _idle_like(ledger, caught, log_time))


class _Ranking:
    """The gaps in the faster half of each workload. Only a workload with a wide one is looked at by itself."""

    def __init__(self, workloads: Workloads, log_time: Floats) -> None:
        self._workloads, self._log_time = workloads, log_time
        self._ordered, self._bounds = ascending(log_time, workloads.workload_of_config, len(workloads))
        self.sizes, gaps = np.diff(self._bounds), np.diff(self._ordered)
        wide = np.flatnonzero(gaps > ROOF_GAP)
        owner = self._bounds.searchsorted(wide, side="right") - 1
        ahead = wide - self._bounds[owner] + 1
        kept = 2 * ahead <= self.sizes[owner]
        self._owner, self._ahead, self._gap = owner[kept], ahead[kept], gaps[wide[kept]]

    def fastest_believable(self) -> Floats:
        """Of each workload in which some did no work."""
        found = np.full(len(self.sizes), np.nan)
        is_wide = self._gap > np.minimum(lead_limit(self.sizes[self._owner]), ALOOF)
        for index, ahead in zip(self._owner[is_wide].tolist(), self._ahead[is_wide].tolist(), strict=True):
            log_time = self._log_time[slice(*self._workloads.bounds[index : index + 2])]
            if _did_no_work(self._workloads[index], log_time, self._of(index), ahead):
                found[index] = self._of(index)[ahead]
        return found

    def floors(self, least_time: LeastTime) -> Floats:
        """Where many trials beat the roof, it is the roof that is wrong."""
        found = np.full(len(self.sizes), np.nan)
        for index in np.unique(self._owner[self._ahead <= (1 - RESPECTING) * self.sizes[self._owner]]).tolist():
            least_us = least_time(self._workloads.trials, int(self._workloads.rows[self._workloads.bounds[index]]))
            if least_us and float(np.mean(self._of(index) >= math.log(least_us))) >= RESPECTING:
                found[index] = math.log(least_us)
        return found

    def _of(self, workload: int) -> Floats:
        return self._ordered[self._bounds[workload] : self._bounds[workload + 1]]


def own_values(workload: Workload, members: Flags, others: Flags) -> list[str]:
    """The parameters in which `members` share no value with `others`, but those that differ in nearly every trial."""
    found = []
    for name, codes in zip(workload.names, workload.codes.T, strict=True):
        theirs = np.unique(codes[others])
        if not np.isin(codes[members], theirs).any() and len(theirs) <= max(2, int(others.sum()) // 2):
            found.append(name)
    return found


def names_a_choice(trials: Trials, params: list[str]) -> bool:
    """A flag or a named algorithm may really buy a thousand times; one more step of a size does not."""
    return any(type(level) not in (int, float) or level <= 0 for name in params for level in trials.params[name].levels)


def spread_of(log_time: Floats) -> float:
    return MAD_TO_SD * float(np.median(np.abs(log_time - np.median(log_time))))


def _did_no_work(workload: Workload, log_time: Floats, ordered: Floats, ahead: int) -> bool:
    """Whether the `ahead` fastest did none. A ladder of large steps is no sign of it."""
    gap, rest, limit = ordered[ahead] - ordered[ahead - 1], ordered[ahead:], float(lead_limit(np.array(len(ordered))))
    is_few, is_alike = ahead <= max(FEW, len(ordered) // ONE_IN), spread_of(ordered[:ahead]) < ALIKE
    is_launch = ordered[0] <= LAUNCH and not workload.trials.provenance.relative_time
    if is_launch and len(rest) >= FEWEST_OTHERS:
        limit = min(limit, max(ALOOF, 2 * float(np.ptp(rest))))
    limit = limit + FOR_FEW * (ahead > 1) if is_few else max(1.5 * limit, ANY_ALGORITHM)
    limit += 0 if is_launch else RUGGED * float(rest.std())
    middle = ordered[ahead] - gap / 2
    if own := own_values(workload, log_time < middle, log_time > middle):
        if names_a_choice(workload.trials, own) and not (is_launch and is_alike and not is_few):
            return False
        limit = max(limit, ANY_ALGORITHM if is_launch else SLOW_ALGORITHM)
    next_gap = np.diff(rest[: len(rest) // 2 + 1]).max(initial=0)
    return bool((is_few or is_alike) and gap > limit and gap > 2 * next_gap)


def _idle_like(ledger: Ledger, caught: Indices, log_time: Floats) -> Indices:
    """On a small shape an empty launch leads by little. It still takes as long as it does on the large ones."""
    workloads, of = ledger.workloads, ledger.workloads.workload_of_config
    same = workloads.across_shapes
    is_alike = np.abs(log_time - medians(log_time[caught], same[caught], same.max() + 1)[same]) < SAME_TIME
    fastest_other = np.fmin.reduceat(np.where(is_alike, np.nan, log_time), workloads.bounds[:-1])
    return np.flatnonzero(is_alike & (log_time < fastest_other[of] - CLEAR_LEAD))
