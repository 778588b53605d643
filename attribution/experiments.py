"""How far to trust an estimated split, and the runs that would settle it."""

from collections.abc import Sequence

import numpy as np

from attribution.records.trials import Floats
from attribution.surrogate.belief import Belief
from attribution.surrogate.results import Z90, NextRuns, Settles, Trust

MOST_RUNS = 8
GOOD, ROUGH = 0.15, 0.3  # of the gain, expected to be credited to the wrong parameter


def trust(spread: Floats, log_gain: float) -> Trust:
    """A normal error averages 0.8 of its deviation, and each misplaced share is counted twice."""
    misplaced = 0.4 * spread.sum() / max(abs(log_gain), 1e-9)
    return "good" if misplaced <= GOOD else "rough" if misplaced <= ROUGH else "unreliable"


def next_runs(belief: Belief, weights: Floats, groups: Sequence[Sequence[str]], log_gain: float) -> NextRuns:
    """`weights` has a row for each group of parameters and a column for each of the belief's configurations."""
    before = belief.spread(weights)
    chosen, after = _most_informative(belief, weights)
    return NextRuns(
        configs=[belief.configs[index] for index in chosen],
        expected_us=np.exp(belief.mean[chosen]).tolist(),
        chance=belief.chance[chosen].tolist(),
        settles=[
            Settles(list(group), Z90 * float(now), Z90 * float(then))
            for group, now, then in zip(groups, before, after, strict=True)
        ],
        trust_after=trust(after, log_gain),
        unmeasured=len(belief.configs),
    )


def _most_informative(belief: Belief, weights: Floats) -> tuple[list[int], Floats]:
    """Greedily, the run expected to remove most variance from the contributions, and their spread afterwards."""
    variance = belief.covariance.diagonal().copy()
    link = weights @ belief.covariance
    remaining = belief.spread(weights) ** 2
    learnt = np.zeros((0, len(variance)))
    chosen: list[int] = []
    for _ in range(min(MOST_RUNS, len(variance))):
        worth = belief.chance * (link**2).sum(axis=0) / np.maximum(variance, 1e-12)
        worth[chosen] = -1
        pick = int(worth.argmax())
        deviation = np.sqrt(max(variance[pick], 1e-12))
        step = (belief.covariance[pick] - learnt[:, pick] @ learnt) / deviation
        effect = link[:, pick] / deviation
        link, variance, remaining = link - np.outer(effect, step), variance - step**2, remaining - effect**2
        learnt = np.vstack([learnt, step])
        chosen.append(pick)
    return chosen, np.sqrt(np.maximum(remaining, 0))
