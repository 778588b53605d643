"""Times that were written in another unit than the rest, a thousand or a million times apart."""

import math

import numpy as np

from attribution.records.trials import Floats
from attribution.records.workloads import Flags, Indices
from attribution.timing.grouped import run_starts
from attribution.timing.ledger import Ledger
from attribution.timing.noise import TIE
from attribution.timing.too_fast import ALIKE, names_a_choice, own_values

THOUSAND, LEEWAY = math.log(1000), math.log(3)  # the two parts also differ in their parameters
CLEAR_GAP, CLEAR_STEP = math.log(20), math.log(30)
FEWEST = 3  # rows in each unit


def doubt_changed_units(ledger: Ledger) -> set[int]:
    """Sets the smaller part aside. Returns the workloads whose best may be in it."""
    if not len(rows := ledger.believed_rows()):
        return set()
    log_time, workload = ledger.log_time()[rows], ledger.workloads.workload_of_trial[rows]
    starts, unsettled = run_starts(workload), set()
    ranges = np.maximum.reduceat(log_time, starts[:-1]) - np.minimum.reduceat(log_time, starts[:-1])
    for at in np.flatnonzero((ranges > THOUSAND - LEEWAY) & (np.diff(starts) >= 2 * FEWEST)).tolist():
        own, index = slice(starts[at], starts[at + 1]), int(workload[starts[at]])
        if _doubt_one(ledger, index, rows[own], log_time[own]):
            unsettled.add(index)
    return unsettled


def _doubt_one(ledger: Ledger, index: int, rows: Indices, log_time: Floats) -> bool:
    for part in (_past_widest_gap(log_time), _past_longest_step(log_time)):
        odd = part if 2 * np.count_nonzero(part) <= len(part) else ~part
        if (steps := _thousands(log_time, odd)) and not _is_choice(ledger, index, rows, odd):
            ledger.set_aside("unit", rows[odd], count=int(np.count_nonzero(odd)), ratio=1000 ** abs(steps))
            converted = log_time[odd & ~ledger.restored[rows]] - steps * THOUSAND
            return bool(converted.min(initial=np.inf) < log_time[~odd].min() - TIE)
    return False


def _past_widest_gap(log_time: Floats) -> Flags:
    ordered = np.sort(log_time)
    gaps = np.diff(ordered)
    return (log_time > ordered[gaps.argmax()]) & (gaps.max() > CLEAR_GAP)


def _past_longest_step(log_time: Floats) -> Flags:
    """Where the configurations themselves span much, only the order of the trials shows the change."""
    before = np.arange(1, len(log_time))
    at = int((np.abs((log_time - log_time.mean()).cumsum()[:-1]) / np.sqrt(before * before[::-1])).argmax())
    return (np.arange(len(log_time)) > at) & (abs(log_time[at + 1] - log_time[at]) > CLEAR_STEP)


def _thousands(log_time: Floats, odd: Flags) -> int:
    """By how many powers of a thousand the odd rows are slower; 0 if not so. Times that are all alike did no work."""
    if np.count_nonzero(odd) < FEWEST:
        return 0
    gap = float(np.median(log_time[odd]) - np.median(log_time[~odd]))
    steps = round(gap / THOUSAND)
    is_idle = steps < 0 and log_time[odd].std() < min(ALIKE, log_time[~odd].std() / 4)
    return steps if abs(gap - steps * THOUSAND) < LEEWAY and not is_idle else 0


def _is_choice(ledger: Ledger, index: int, rows: Indices, odd: Flags) -> bool:
    workload = ledger.workloads[index]
    configs = ledger.workloads.config_of_trial[rows] - ledger.workloads.bounds[index]
    members, others = (np.isin(np.arange(len(workload)), configs[side]) for side in (odd, ~odd))
    return names_a_choice(ledger.trials, own_values(workload, members, others))
