"""The course of each workload's search: the best so far, and what was spent for nothing."""

import math

import numpy as np

from attribution.experiments.search import ADVICE, Improvement, Search
from attribution.experiments.stopping import reason_of
from attribution.records.trials import Floats
from attribution.records.workloads import Indices, Workload
from attribution.timing.noise import TIE
from attribution.timing.order import in_order, run_order
from attribution.timing.review import Timing

MOST_IMPROVEMENTS = 24
LEFT_OUT = -1


class Searches:
    """Arrays have an entry for each logged trial, by workload and then as they ran."""

    def __init__(self, timing: Timing) -> None:
        logged, believed, trials = timing.logged, timing.workloads, timing.logged.trials
        self._is_known = run_order(trials, logged.workload_of_trial).is_known & (not trials.provenance.winners_only)
        rows = in_order(trials, np.arange(len(trials)), logged.workload_of_trial)
        place = np.empty_like(rows)
        place[rows] = np.arange(len(rows))
        config = np.full(len(rows), LEFT_OUT)
        config[timing.rows] = believed.config_of_trial
        self._believed, self._bounds, self._config = believed, logged.starts[logged.bounds], config[rows]
        # A configuration counts with the time that the report gives it, so that one lucky repeat is no improvement.
        self._time_us = np.append(believed.time_us, np.nan)[self._config]
        self._failed, self._is_first = ~trials.ran[rows], np.zeros(len(rows), dtype=bool)
        self._is_first[np.minimum.reduceat(place[logged.order], logged.starts[:-1])] = True
        self._repeats = np.diff(logged.starts)[logged.config_of_trial[rows]]
        self._cost_s = None if trials.cost_s is None else np.nan_to_num(trials.cost_s[rows])

    def of(self, workload: Workload) -> Search | None:
        """None where the order is unknown, or there was no choice to make."""
        if not self._is_known[workload.index] or workload.best is None or len(workload) < 2:
            return None
        own = slice(*self._bounds[workload.index : workload.index + 2])
        time_us, failed, repeats = self._time_us[own], self._failed[own], self._planned_repeats(own)
        is_duplicate = ~self._is_first[own] & (repeats == 1)
        gains = _improvements(time_us)
        close = int(gains[(time_us[gains] <= (1 + TIE) * time_us[gains[-1]]).argmax()])
        trials, waited = len(time_us) / repeats, (len(time_us) - close - 1) / repeats
        reason = reason_of(workload, workload.best, self._arrivals(workload, own), trials, waited)
        cost_s = self._cost_s[own] if self._cost_s is not None and self._cost_s[own].any() else None
        spent_s = None if cost_s is None else cost_s.cumsum()
        shown = sorted({*gains[:: -math.ceil(len(gains) / MOST_IMPROVEMENTS)].tolist(), int(gains[0]), close})
        return Search(
            trials=len(time_us),
            duplicates=int(np.count_nonzero(is_duplicate)),
            failed=int(np.count_nonzero(failed)),
            best_at=int(gains[-1]) + 1,
            within_5_percent_at=close + 1,
            advice=ADVICE.get(reason),
            reason=reason,
            improvements=[
                Improvement(at + 1, float(time_us[at]), None if spent_s is None else float(spent_s[at])) for at in shown
            ],
            total_s=None if spent_s is None else float(spent_s[-1]),
            duplicates_s=None if cost_s is None else float(cost_s[is_duplicate & ~failed].sum()),
            failed_s=None if cost_s is None else float(cost_s[failed].sum()),
        )

    def _planned_repeats(self, own: slice) -> int:
        """Where all that ran were timed equally often, that was the plan and nothing was lost."""
        repeats = self._repeats[own][~self._failed[own]]
        return int(repeats[0]) if repeats.min() == repeats.max() else 1

    def _arrivals(self, workload: Workload, own: slice) -> Indices:
        firsts = self._config[own][self._is_first[own]]
        return firsts[firsts != LEFT_OUT] - self._believed.bounds[workload.index]


def _improvements(time_us: Floats) -> Indices:
    so_far = np.fmin.accumulate(np.append(np.inf, time_us))
    return np.flatnonzero(so_far[1:] < so_far[:-1])
