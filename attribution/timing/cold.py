"""A first trial, or each trial's first repeat, that also paid for compiling or for cold caches."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attribution.records.trials import Floats, Trials
from attribution.records.workloads import Flags, Indices
from attribution.timing.additive import FEWEST_ROWS, Fits
from attribution.timing.grouped import changes, medians, row_medians, sizes_of, spreads
from attribution.timing.ledger import Ledger
from attribution.timing.neighbours import Neighbours
from attribution.timing.noise import DRIFT, TIE
from attribution.timing.scatter import EVEN, LARGEST, between_neighbours
from attribution.timing.setups import SetUps
from attribution.timing.steady import MAD_TO_SD
from attribution.timing.too_fast import lead_limit, own_values

# Set on the whole sweeps that benchmarks/suspects.py reads.
COLD, COLD_AS_A_RULE, COLD_ALONE, COLD_ON_ANOTHER_DAY = np.log([1.15, 1.1, 1.5, 2]).tolist()
SURE = 6  # deviations
SMOOTH, STEADY = 0.1, 0.03  # the most that an additive fit may miss by, and that a step may vary by
FLAT = 1.3  # the spread of the times, over what that fit leaves
LEAST_FREE = 0.2  # one less its leverage: below this, the other rows say little about it
FEWEST_SQUARES, FEWEST_OTHERS = 4, 3


class StandIn(NamedTuple):
    """What a cold first trial would have taken, by its neighbours."""

    row: int
    excess: float  # of its log time
    se: float
    time_us: float = math.nan
    tilt: float = 0


def with_warm_repeats(trials: Trials, restored: Flags) -> tuple[Trials, Indices]:
    """Without first repeats that are cold as a rule, or that pull a row's time up. Also the rows changed."""
    if trials.repeats_us is None:
        return trials, np.empty(0, dtype=np.intp)
    first, rest = trials.repeats_us[:, 0], trials.repeats_us[:, 1:]
    slowest = np.full(len(first), np.nan)
    for repeat in rest.T:
        np.fmax(slowest, repeat, out=slowest)
    excess = np.log(first / slowest)
    rows = np.flatnonzero((excess > COLD_AS_A_RULE / 2) & ~restored)
    if not len(rows):
        return trials, rows
    is_rule = _is_rule(excess, trials.workload_ids())[rows]
    is_pulled = trials.time_us[rows] > slowest[rows] * (1 + TIE)
    rows = rows[is_rule | (is_pulled & (excess[rows] > COLD_ALONE))]
    if not len(rows):
        return trials, rows
    repeats_us, time_us = trials.repeats_us.copy(), trials.time_us.copy()
    time_us[rows], repeats_us[rows, 0] = np.minimum(time_us[rows], row_medians(rest[rows])), np.nan
    return replace(trials, repeats_us=repeats_us, time_us=time_us), rows


def doubt_cold_rows(ledger: Ledger, setups: SetUps) -> None:
    """Where a configuration has several rows, the later ones show whether the first was cold."""
    rows = ledger.believed_rows()
    rows = rows[ledger.order.is_known[ledger.workloads.workload_of_trial[rows]]]
    if ledger.has_repeated_rows and len(rows):
        _doubt_first_repeats(ledger, setups, rows)
        _doubt_retimed_firsts(ledger, setups)


def doubt_cold_firsts(ledger: Ledger, fits: list[Fits], neighbours: Neighbours) -> dict[int, StandIn]:
    """Where a workload's first row has no other, its neighbours do. Returns stand-ins by workload."""
    workloads, firsts, log_time = ledger.workloads, ledger.order.firsts, ledger.log_time()
    timed = sizes_of(log_time, workloads.config_of_trial, len(workloads.rows))
    firsts = firsts[np.isfinite(log_time[firsts]) & (timed[workloads.config_of_trial[firsts]] == 1)]
    firsts = firsts[~ledger.restored[firsts]]
    owner, configs = workloads.workload_of_trial[firsts], workloads.config_of_trial[firsts]
    by_fit, by_squares = _by_fit(ledger, fits, neighbours)[:, owner], _by_squares(ledger, neighbours, configs)
    excess, se = np.where(np.isfinite(by_fit[0]) & ~(by_squares[1] < by_fit[1] / 2), by_fit, by_squares)
    cold = np.flatnonzero(np.isfinite(excess))
    ledger.set_aside("cold_trial", firsts[cold], excess=excess[cold])
    _doubt_far_slowest(ledger, firsts[np.isnan(excess)])
    return {int(owner[at]): StandIn(int(firsts[at]), float(excess[at]), float(se[at])) for at in cold}


def _is_rule(excess: Floats, workload: Indices) -> Flags:
    """Whether most first repeats of each one's workload are cold."""
    count = int(workload.max()) + 1
    slow = np.bincount(workload[excess > COLD_AS_A_RULE], minlength=count)
    return ((slow > 1) & (2 * slow > sizes_of(excess, workload, count)))[workload]


def _doubt_first_repeats(ledger: Ledger, setups: SetUps, rows: Indices) -> None:
    is_first = changes(ledger.workloads.config_of_trial[rows]) | changes(setups.ids[rows])
    starts, log_time = np.flatnonzero(is_first), ledger.log_time()[rows]
    excess = log_time[starts] - np.fmax.reduceat(np.where(is_first, np.nan, log_time), starts)
    workload = ledger.workloads.workload_of_trial[rows[starts]]
    is_sure = changes(workload) | (np.diff(starts, append=len(rows)) > 2)
    is_cold = np.where(_is_rule(excess, workload), excess > COLD_AS_A_RULE / 2, is_sure & (excess > COLD_ALONE))
    ledger.set_aside("cold_repeat", rows[starts[is_cold]], excess=excess[is_cold])


def _doubt_retimed_firsts(ledger: Ledger, setups: SetUps) -> None:
    """Other configurations that were timed again tell a cold trial from a faster day."""
    workloads, log_time, firsts = ledger.workloads, ledger.log_time(), ledger.order.firsts
    config, count = workloads.config_of_trial, len(workloads.rows)
    opening = np.full(len(workloads), -1)
    opening[workloads.workload_of_trial[firsts]] = setups.ids[firsts]
    is_early = setups.ids == opening[workloads.workload_of_trial]
    early, late = (medians(np.where(side, log_time, np.nan), config, count) for side in (is_early, ~is_early))
    fall, of, owner = early - late, workloads.workload_of_config, workloads.workload_of_trial[firsts]
    own, fall[config[firsts]] = fall[config[firsts]], np.nan
    usual = medians(fall, of, len(workloads))
    limit = np.maximum(COLD, 4 * spreads(fall - usual[of], of, len(workloads)))
    is_cold = np.where(
        np.isnan(usual[owner]), own > COLD_ON_ANOTHER_DAY, np.fmin(own, own - usual[owner]) > limit[owner]
    )
    is_cold &= sizes_of(np.where(is_early, log_time, np.nan), config, count)[config[firsts]] == 1
    ledger.set_aside("cold_and_retimed", firsts[is_cold], excess=own[is_cold])


def _by_fit(ledger: Ledger, fits: list[Fits], neighbours: Neighbours) -> Floats:
    """Of each workload's first row, where it is sure: its excess over a fit to the other rows, and that fit's error."""
    workloads, log_time = ledger.workloads, ledger.log_time()
    found, is_sure = np.full((3, len(workloads)), np.nan), np.zeros(len(workloads), dtype=bool)
    for fit in fits:
        residual, rest = fit.residual(fit.cells(log_time)), np.maximum(1 - fit.leverage[:, 0], 1e-6)
        excess, freedom = residual[:, 0] / rest, np.maximum(fit.freedom - 1, 0.1)
        left = np.sqrt(np.maximum((residual**2).sum(axis=1) - excess**2 * rest, 0) / freedom)
        se = np.maximum(left, DRIFT / 2) / np.sqrt(rest)
        # A rugged space has a long tail of slow configurations, so it takes far more there than in a flat, noisy one.
        is_flat = np.nanstd(np.where(fit.present, log_time[fit.rows], np.nan)[:, 1:], axis=1) < FLAT * left
        sure = SURE * (1 + 4 / freedom) * np.where(is_flat, 0.8, (1 + (left / STEADY).clip(1, 3)) / 2)
        is_far = (excess > np.maximum(COLD, np.minimum(sure, SURE) * se)) & (rest > LEAST_FREE)
        is_sure[fit.workloads] = is_far & (excess > sure * se) & (se < np.where(is_flat, 2, 1) * SMOOTH)
        found[:, fit.workloads[is_far]] = excess[is_far], se[is_far], left[is_far]
    # What the fit leaves may be large and still be plain noise: then the nearest neighbours differ as much.
    if (is_open := (found[2] < LARGEST) & ~is_sure).any():
        is_sure |= found[2] <= EVEN * between_neighbours(workloads, neighbours, is_open)[0]
    return np.where(is_sure, found[:2], np.nan)


def _by_squares(ledger: Ledger, neighbours: Neighbours, configs: Indices) -> Floats:
    """Likewise, by the steadiest parameter: its step gains far more from the first trial than from its neighbours."""
    found, sizes = np.full((2, len(configs)), np.nan), np.diff(ledger.workloads.bounds)
    at = np.flatnonzero(sizes[ledger.workloads.workload_of_config[configs]] >= FEWEST_ROWS)
    if len(neighbours.positions) < 3 or not len(at):
        return found
    excesses = _squares(neighbours, configs[at])
    excess = np.where(np.isfinite(excesses).sum(axis=2) >= FEWEST_SQUARES, row_medians(excesses), np.nan)
    spread = MAD_TO_SD * row_medians(np.abs(excesses - excess[..., None]))
    steadiest = np.nan_to_num(spread, nan=np.inf).argmin(axis=1), np.arange(len(at))
    own, se = excess.T[steadiest], np.maximum(spread.T[steadiest], DRIFT)
    is_cold = (own > np.maximum(COLD, 2 * SURE * se)) & (se < STEADY) & (row_medians(excess) > own / 2)
    is_cold &= np.isfinite(excess).sum(axis=1) >= FEWEST_OTHERS
    found[:, at[is_cold]] = own[is_cold], math.sqrt(2) * se[is_cold]
    return found


def _squares(neighbours: Neighbours, configs: Indices) -> Floats:
    """Configurations x parameters x squares: t + t(both steps) - t(one step) - t(the other), in log time."""
    steps = np.array([_two_steps(neighbours, configs, position) for position in neighbours.positions])
    singles = neighbours.log_time(configs, steps)
    both = neighbours.log_time(configs, steps[:, :, None, None], steps[None, None])
    excess = neighbours.log_time(configs) + both - singles[:, :, None, None] - singles[None, None]
    excess[np.arange(len(steps)), :, np.arange(len(steps))] = np.nan
    return excess.reshape(len(steps), -1, len(configs)).transpose(2, 0, 1)


def _two_steps(neighbours: Neighbours, configs: Indices, position: int) -> list[Indices]:
    up, down = (np.isfinite(neighbours.log_time(configs, neighbours.step(configs, position, by))) for by in (1, -1))
    near = np.where(up, 1, -1)
    return [neighbours.step(configs, position, by) for by in (near, np.where(up & down, -1, 2 * near))]


def _doubt_far_slowest(ledger: Ledger, firsts: Indices) -> None:
    """A naive first version may really be that slow, but then it has a value that no other trial has."""
    workloads, others = ledger.workloads, ledger.config_log_time()
    configs, owner = workloads.config_of_trial[firsts], workloads.workload_of_trial[firsts]
    own, others[configs] = others[configs], np.nan
    excess = own - np.fmax.reduceat(others, workloads.bounds[:-1])[owner]
    sizes = sizes_of(others, workloads.workload_of_config, len(workloads))[owner]
    cold = []
    for at in np.flatnonzero(excess > lead_limit(sizes + 1) + COLD_ALONE).tolist():
        first, end = workloads.bounds[owner[at] : owner[at] + 2]
        if not own_values(workloads[owner[at]], np.arange(first, end) == configs[at], np.isfinite(others[first:end])):
            cold.append(at)
    ledger.set_aside("far_slowest", firsts[cold], excess=excess[cold])
