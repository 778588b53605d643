"""Whether a search is worth going on with.

A long wait for a gain says little by itself: in rugged spaces, as many trials again still gained over 5% a quarter of
the time. So stopping also needs the best's surroundings to be known. The limits were set on logs drawn from
such spaces, and benchmarks/stopping.py scores them.
"""

import math

import numpy as np

from attribution.experiments.search import Reason
from attribution.records.workloads import Codes, Indices, Workload
from attribution.timing.noise import TIE

FEWEST_CONFIGS = 10
FEWEST_TO_STOP = 70  # trials: at 50, a third or more of the searches that looked settled still gained
PATIENCE = 40  # trials since it came within 5%
SURROUNDED = 0.5  # the share of the single changes to the best that were tried
PLATEAU = 12  # configurations that tie with the best


def reason_of(workload: Workload, best: int, arrivals: Indices, trials: float, waited: float) -> Reason:
    """`arrivals` are its configurations, in the order that they were first tried."""
    if workload.trials.provenance.complete:
        return "swept"
    values = value_counts(workload.codes)
    if sum(count > 1 for count in values) > 1 and math.prod(values) == len(workload):
        return "swept"
    if len(workload) < FEWEST_CONFIGS:
        return "short"
    if _is_in_loops(workload.codes[arrivals], values):
        return "in_loops"
    if trials < FEWEST_TO_STOP or waited < PATIENCE:
        return "improving"
    if share_beside(workload.codes, workload.codes[best]) >= SURROUNDED:
        return "surrounded"
    ties = np.count_nonzero(workload.time_us <= (1 + TIE) * workload.time_us[best])
    return "plateau" if ties >= PLATEAU else "unexplored"


def value_counts(codes: Codes) -> list[int]:
    return [int(np.count_nonzero(np.bincount(column + 1))) for column in codes.T]


def share_beside(codes: Codes, centre: Codes) -> float:
    """Of the changes of one parameter to another of its values, the share that `codes` holds."""
    changes = sum(value_counts(codes)) - codes.shape[1]
    return np.count_nonzero((codes != centre).sum(axis=1) == 1) / max(changes, 1)


def _is_in_loops(codes: Codes, values: list[int]) -> bool:
    """The outermost loop's parameter takes each value for one stretch. A default that ran first is no stretch."""
    stretches = (codes[2:] != codes[1:-1]).sum(axis=0) + 1
    return any(
        1 < changes <= count <= len(codes) / 4 and len(set(column[1:].tolist())) == changes
        for changes, count, column in zip(stretches.tolist(), values, codes.T, strict=True)
    )
