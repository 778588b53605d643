"""The order in which each workload's trials ran."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attribution.records.trials import Floats, Trials
from attribution.records.workloads import Flags, Indices
from attribution.timing.grouped import changes

FEWEST_SORTED, OUT_OF_PLACE = 6, 0.02  # rows, and the share of them that may have been added after sorting


@dataclass(frozen=True)
class RunOrder:
    rows: Indices  # the timed rows, by workload and then as they ran
    workload: Indices  # of each of `rows`
    is_known: Flags  # of each workload

    @cached_property
    def firsts(self) -> Indices:
        """The first row of each workload whose order is known."""
        return self.rows[changes(self.workload) & self.is_known[self.workload]]


def run_order(trials: Trials, workload_of_trial: Indices) -> RunOrder:
    """Where the log does not say, it is that of the rows, unless they are sorted by time."""
    rows = in_order(trials, np.flatnonzero(trials.ran), workload_of_trial)
    workload, count = workload_of_trial[rows], int(workload_of_trial.max(initial=-1)) + 1
    steps = np.where(changes(workload), 0, np.diff(trials.time_us[rows], prepend=0))
    sizes = np.bincount(workload, minlength=count)
    rises, falls = (np.bincount(workload[moved], minlength=count) for moved in (steps > 0, steps < 0))
    is_sorted = (sizes >= FEWEST_SORTED) & (np.minimum(rises, falls) <= OUT_OF_PLACE * (rises + falls))
    if trials.sequence is not None or trials.started_s is not None:
        is_sorted &= falls <= rises  # a ranking may be numbered too, but from its fastest
    return RunOrder(rows, workload, ~is_sorted & (not trials.provenance.biased_sample))


def in_order(trials: Trials, rows: Indices, workload_of_trial: Indices) -> Indices:
    """`rows`, which ascend, by workload and then as they ran. Files follow each other unless all have time stamps."""
    rows = rows[np.argsort(workload_of_trial[rows], kind="stable")]
    workload = workload_of_trial[rows]
    if trials.started_s is not None and np.isfinite(stamps := trials.started_s[rows]).all():
        return rows[np.lexsort((stamps, workload))]
    if trials.sequence is None:
        return rows
    stream = (changes(workload) | changes(trials.source.codes[rows])).cumsum()
    return rows[_by_number(trials.sequence[rows], stream)]


def _by_number(numbers: Floats, stream: Indices) -> Indices:
    """Numbers that start again, as an appended rerun's do, say less than the order of the rows."""
    order = np.lexsort((numbers, stream))
    is_doubtful = np.isnan(numbers[order]) | ~(changes(numbers[order]) | changes(stream))
    return np.where(np.isin(stream, stream[is_doubtful]), np.arange(len(order)), order)
