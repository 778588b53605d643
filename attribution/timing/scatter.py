"""The noise of a log that has no repeats, from how its neighbouring configurations differ.

Whatever the parameters do not explain is an upper bound on the noise. A small bound is used as it is. A large one
may be real interactions, so it is used only where the times scatter evenly, as noise does and a rugged space does not.
"""

import numpy as np

from attribution.records.trials import Floats
from attribution.records.workloads import Flags, Indices, Workloads
from attribution.timing.additive import Fits
from attribution.timing.grouped import lots, medians, row_medians, sizes_of, spreads
from attribution.timing.neighbours import Neighbours
from attribution.timing.steady import MAD_TO_SD

# Set on the whole sweeps that benchmarks/suspects.py reads.
SMALL, LARGEST, PER_FREEDOM, COMPUTED = 0.02, 0.25, 0.025, 1e-4
EVEN = 1.25  # what the additive fit leaves, over the least that neighbours differ by
INERT, ALIKE = 0.4, 1.2  # a step's usual effect, over its spread; the two least spreads
FEWEST_FREEDOM, FEWEST_PAIRS, FEWEST_OF_A_STEP, MOST_CONFIGS = 8, 12, 5, 512
CLIPPED = 3.5  # deviations


def scatter_of(
    workloads: Workloads, log_time: Floats, fits: list[Fits], neighbours: Neighbours, wanted: Flags
) -> Floats:
    """Of one row's log time, for each wanted workload; NaN where it cannot be told."""
    left, is_blank, freedom = np.full(len(workloads), np.nan), np.zeros(len(workloads), bool), np.ones(len(workloads))
    for fit in fits:
        left[fit.workloads], is_blank[fit.workloads] = _left_over(fit, fit.cells(log_time))
        freedom[fit.workloads] = np.maximum(fit.freedom, 1)
    widening = np.sqrt(1 + 8 / freedom)  # as Student's t is wider than the normal, this far into the tail
    # The fewer the trials, the more a rugged space looks like noise.
    largest = np.minimum(LARGEST, PER_FREEDOM * np.sqrt(freedom)) * (len(neighbours.positions) > 1)
    least, is_inert = between_neighbours(workloads, neighbours, wanted)
    is_even = (is_blank | (left <= EVEN * least)) & (left <= largest)
    bound = np.where(is_even, left * widening, np.fmin(left * widening, least))
    is_usable = is_even | (bound <= SMALL) | (is_inert & (bound <= largest))
    return np.where(wanted & is_usable & (bound > COMPUTED), bound, np.nan)


def _left_over(fit: Fits, log_time: Floats) -> tuple[Floats, Flags]:
    """The deviation, and whether the parameters explain no more than they would of pure noise."""
    freedom = np.where(fit.freedom >= FEWEST_FREEDOM, fit.freedom, np.nan)
    left, whole = (_squares(cells, fit.present) for cells in (fit.residual(log_time), fit.centred(log_time)))
    terms = np.maximum(fit.sizes - 1 - freedom, 1)
    by_chance = np.exp(2.5 * np.sqrt(2 / terms + 2 / freedom))  # ln F is about normal
    return np.sqrt(left / freedom), (whole - left) / terms < by_chance * left / freedom


def _squares(cells: Floats, present: Flags) -> Floats:
    most = CLIPPED * MAD_TO_SD * row_medians(np.where(present, np.abs(cells), np.nan))
    return (np.minimum(np.abs(cells), most[:, None]) ** 2).sum(axis=1)


def between_neighbours(workloads: Workloads, neighbours: Neighbours, wanted: Flags) -> tuple[Floats, Flags]:
    """The least spread of any parameter's steps, and whether two parameters that do nothing agree on it."""
    of, count = workloads.workload_of_config, len(workloads)
    sizes = np.where(wanted, np.diff(workloads.bounds), 0)[of]
    configs = np.flatnonzero((sizes >= 2 * FEWEST_PAIRS) & (lots(np.arange(len(of))) * sizes < MOST_CONFIGS))
    steps = [_steps(workloads, neighbours, configs, position) for position in neighbours.positions]
    spread, effect = np.array([*steps, *np.full((2, 2, count), np.nan)]).swapaxes(0, 1)
    inert = np.sort(np.where(effect < INERT * spread, spread, np.nan), axis=0)
    least = np.fmin.reduce(spread, axis=0)
    return least, inert[1] < ALIKE * least


def _steps(workloads: Workloads, neighbours: Neighbours, configs: Indices, position: int) -> tuple[Floats, Floats]:
    change = neighbours.log_time(configs, neighbours.step(configs, position, 1)) - neighbours.log_time(configs)
    configs, change = configs[np.isfinite(change)], change[np.isfinite(change)]
    of, codes, count = workloads.workload_of_config[configs], workloads.codes[configs, position], len(workloads)
    steps, step = np.unique(of * (codes.max(initial=0) + 1) + codes, return_inverse=True)
    alike = np.bincount(step)[step]
    usual = np.where(alike >= FEWEST_OF_A_STEP, medians(change, step, len(steps))[step], np.nan)
    pairs = sizes_of(usual, of, count)
    # A median deviation of few pairs is unsure, and the least of several is taken.
    widening = np.where(pairs >= FEWEST_PAIRS, 1 + 1.5 / np.sqrt(np.maximum(pairs, 1)), np.nan)
    spread = spreads((change - usual) * (1 + 1 / alike), of, count) / np.sqrt(2)
    return spread * widening, medians(np.abs(usual), of, count)
