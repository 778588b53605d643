"""The splits that may be asked for once more runs are in: of today's best, and of each mix that may beat it."""

from functools import cache
from typing import NamedTuple

import numpy as np

from attribution.models.surrogate.belief import Belief
from attribution.records.trials import Floats
from attribution.records.workloads import Indices
from attribution.split.contributions import Split
from attribution.split.weights import order_weights_of_each

# These only bound the search. benchmarks/accuracy.py scores the runs chosen.
MOST_RIVALS = 4
MOST_DOUBTFUL = 8
LEAST_ODDS = 0.1  # that a mix beats the best, for it to count as a rival
LEAST_DOUBT = 0.03  # the variance of whether a mix runs
MOST_RIVALLED = 256  # missing mixes
DRAWS = np.random.default_rng(0).normal(size=(256, MOST_RIVALS))
LOTS = np.random.default_rng(1).random(DRAWS.shape)
RANKED_DRAWS = np.sort(-DRAWS[:, 0])
TINY = 1e-12


class Outlook(NamedTuple):
    """The first split is of today's best, and the others are of its rivals."""

    split: Split
    belief: Belief  # about the missing mixes
    gain: float
    rivals: list[int]
    shares: Floats  # splits x groups x missing mixes: weights, over that split's gain
    swings: Floats  # likewise: the variance that comes of not knowing whether a mix runs
    leads: Floats  # splits x draws: how much faster than today's best


def outlook_of(split: Split, belief: Belief) -> Outlook:
    (missing,), (start, best) = split.mixes.missing.nonzero(), split.mixes.log_time[[0, -1]].tolist()
    lead, gain = best - belief.mean, max(start - best, TINY)
    in_reach = split.mixes.paths is None and len(missing) <= MOST_RIVALLED
    rivals, doubtful = (_rivals(belief, lead), _doubtful(belief)) if in_reach else ([], [])
    ends, gains = missing[rivals].tolist(), gain + np.array([0, *np.maximum(lead[rivals], 0)])[:, None, None]
    splits = np.array([split.weights, *(_weights_up_to(end, split.runs[None])[0] for end in ends)])
    swings = np.zeros((*splits.shape[:2], len(missing)))
    if doubtful:
        without = np.where(np.arange(len(split.runs)) == missing[doubtful, None], 0, split.runs)
        others = np.array([_weights_up_to(end, without) for end in (len(split.runs) - 1, *ends)])
        moves, chance = (others - splits[:, None]) @ split.log_time, belief.chance[doubtful]
        swings[:, :, doubtful] = moves.swapaxes(1, 2) ** 2 * (1 - chance) / chance
    shares = splits[:, :, missing] / gains
    return Outlook(split, belief, gain, rivals, shares, swings / gains**2, _leads(belief, lead, rivals))


def _rivals(belief: Belief, lead: Floats) -> list[int]:
    odds = belief.chance * RANKED_DRAWS.searchsorted(lead / np.sqrt(belief.covariance.diagonal())) / len(DRAWS)
    return _largest(odds, MOST_RIVALS, LEAST_ODDS)


def _doubtful(belief: Belief) -> list[int]:
    """The mixes of which it is least clear whether they run."""
    return _largest(belief.chance * (1 - belief.chance), MOST_DOUBTFUL, LEAST_DOUBT)


def _largest(figures: Floats, most: int, above: float) -> list[int]:
    ranked = (-figures).argsort(kind="stable")[:most]
    return ranked[figures[ranked] > above].tolist()


def _leads(belief: Belief, lead: Floats, rivals: list[int]) -> Floats:
    leads = np.zeros((1 + len(rivals), len(DRAWS)))
    if rivals:
        drawn = lead[rivals, None] + np.linalg.cholesky(belief.covariance[rivals][:, rivals]) @ DRAWS.T[: len(rivals)]
        leads[1:] = np.where(belief.chance[rivals, None] < LOTS.T[: len(rivals)], -np.inf, drawn)  # there it fails
    return leads


def _weights_up_to(mix: int, runs: Floats) -> Floats:
    """For each row of `runs`, the weights if `mix` were the best: only the changes that it makes are left to split."""
    within, mixes = _on_the_way_to(mix), runs.shape[1]
    own, weights = runs[:, within], np.zeros((len(runs), mixes.bit_length() - 1, mixes))
    own[:, -1] = 1
    weights[:, : mix.bit_count(), within] = order_weights_of_each(own)
    return weights


@cache
def _on_the_way_to(mix: int) -> Indices:
    return np.flatnonzero(np.arange(mix + 1) & ~mix == 0)
