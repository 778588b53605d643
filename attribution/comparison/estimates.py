"""The same effects for runs that share few configurations: one run's times against the other's surrogate.

The surrogate's errors are alike for alike configurations, so this is generalised least squares with its covariance.
"""

import numpy as np

from attribution.comparison.effects import EffectFit, Effects, Setting, design_of, worded
from attribution.comparison.pairing import Pairing, WorkloadPair, carried
from attribution.records.column import ABSENT
from attribution.records.trials import Floats
from attribution.records.values import is_continuous
from attribution.records.workloads import Indices, Workload
from attribution.timing.grouped import lots
from attribution.timing.moves import FEWEST, SURE
from attribution.timing.noise import DRIFT, TIE

FEWEST_TO_MODEL, MOST_ASKED = 10, 200  # configurations
MOST_ESTIMATED_MOVES = 3


def can_model(workload: Workload) -> bool:
    provenance = workload.trials.provenance
    return int(workload.ran.sum()) >= FEWEST_TO_MODEL and not (provenance.winners_only or provenance.biased_sample)


def estimated_effects(pairing: Pairing, pair: WorkloadPair) -> Effects | None:
    """The run with more trials is modelled."""
    sides = [(pairing.old.run, pair.old, pair.new, 1), (pairing.new.run, pair.new, pair.old, -1)]
    run, modelled, asked, sign = max(sides, key=lambda side: np.count_nonzero(side[1].ran))
    if pair.unshared_params or not can_model(modelled) or len(configs := _in_range(asked, modelled)) < FEWEST_TO_MODEL:
        return None
    belief = run.surrogate.belief(modelled, [carried(asked, at, modelled) for at in configs.tolist()])
    whitening = np.linalg.inv(np.linalg.cholesky(belief.covariance + DRIFT**2 * np.eye(len(configs))))
    change = whitening @ (sign * (np.log(asked.time_us[configs]) - belief.mean))
    fit, candidates = _fitted(asked, configs, [], whitening, change), _testable(asked, configs)
    while candidates and len(fit.settings) < MOST_ESTIMATED_MOVES:
        wider = max(
            (_fitted(asked, configs, [*fit.settings, one], whitening, change) for one in candidates), key=_margin
        )
        if _margin(wider) < 1:
            break
        fit = wider
        candidates.remove(fit.settings[-1])
    shift, moved = worded(fit, asked, configs, "estimated")
    return Effects(shift, "estimated", moved)


def _in_range(asked: Workload, modelled: Workload) -> Indices:
    """A fixed sample of those that ran, and have only values that the other run timed too."""
    known = asked.ran.copy()
    for place, (name, column) in enumerate(zip(asked.names, asked.columns, strict=True)):
        if name in modelled.names:
            theirs = modelled.trials.params[name]
            timed = theirs.take(modelled.rows[modelled.ran]).compacted()
            is_known = [timed.code_of(timed.level_called(level)) is not None for level in column.levels]
            known &= np.array([*is_known, True])[asked.codes[:, place]] | is_continuous(theirs.levels)
    configs = np.flatnonzero(known)
    return configs[np.argsort(lots(configs))[:MOST_ASKED]]


def _testable(workload: Workload, configs: Indices) -> list[Setting]:
    return [
        (name, column.levels[code])
        for name, column, codes in zip(workload.names, workload.columns, workload.codes[configs].T, strict=True)
        for code, count in zip(*np.unique(codes, return_counts=True), strict=True)
        if code != ABSENT and FEWEST <= count <= len(configs) - FEWEST
    ]


def _fitted(
    workload: Workload, configs: Indices, settings: list[Setting], whitening: Floats, change: Floats
) -> EffectFit:
    """Where the times scatter more than the surrogate expects, its errors are widened to match."""
    design = whitening @ design_of(workload, configs, settings)
    inverse = np.linalg.inv(design.T @ design + 1e-9 * np.eye(design.shape[1]))
    sizes = inverse @ design.T @ change
    residuals = change - design @ sizes
    variance = max(residuals @ residuals / (len(change) - design.shape[1]), 1)
    return EffectFit(settings, sizes, np.sqrt(variance * inverse.diagonal()), residuals)


def _margin(fit: EffectFit) -> float:
    """Over 1 where every move is large enough and sure."""
    sizes = np.abs(fit.sizes[1:])
    return float((sizes / ((SURE - 1) * fit.errors[1:])).min()) * bool((sizes >= TIE).all())
