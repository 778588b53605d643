"""How far to trust an estimated split, and the runs that would settle it."""

from typing import NamedTuple

import numpy as np

from attribution.mixes import Mixes
from attribution.records.trials import Floats
from attribution.surrogate.belief import Belief
from attribution.surrogate.results import Z90, NextRuns, Settles, Trust
from attribution.weights import order_weights

MOST_RUNS = 8
GOOD, ROUGH = 0.15, 0.3  # of the gain, expected to be credited to the wrong parameter
MOST_RIVALS = 4
LEAST_ODDS = 0.1  # that a mix beats the best, for it to count as a rival
MOST_RIVALLED = 256  # missing mixes
DRAWS = np.random.default_rng(0).normal(size=(256, MOST_RIVALS))
TINY = 1e-12


class Outlook(NamedTuple):
    """The splits that may be asked for once the runs are in: of today's best, then of each mix that may beat it."""

    rivals: list[int]
    shares: Floats  # splits x groups x missing mixes: weights, over that split's gain
    leads: Floats  # draws x splits: how much faster than today's best

    def odds(self, chosen: list[int]) -> Floats:
        """A rival can only take over if it is run."""
        entered = [True, *(rival in chosen for rival in self.rivals)]
        return np.bincount(np.where(entered, self.leads, -np.inf).argmax(axis=1), minlength=len(entered)) / len(DRAWS)


class Choice(NamedTuple):
    expected_error: float
    chosen: list[int]
    spread: Floats  # of today's contributions afterwards, over the gain


def trust(spread: Floats, log_gain: float) -> Trust:
    """A normal error averages 0.8 of its deviation, and each misplaced share is counted twice."""
    misplaced = 0.4 * spread.sum() / max(abs(log_gain), TINY)
    return "good" if misplaced <= GOOD else "rough" if misplaced <= ROUGH else "unreliable"


def next_runs(belief: Belief, mixes: Mixes, runs: Floats, weights: Floats) -> NextRuns:
    """`belief` is about the missing mixes; `runs` and `weights` are over all of them."""
    weights, gain = weights[:, mixes.missing], max(float(mixes.log_time[0] - mixes.log_time[-1]), TINY)
    outlook = _outlook(belief, mixes, runs, weights / gain)
    openings = {tuple(outlook.rivals[:count]) for count in range(4)} | {(rival,) for rival in outlook.rivals}
    _, chosen, after = min((_choose(belief, outlook, list(one)) for one in sorted(openings)), key=lambda c: c[0])
    margins = zip(mixes.names, (Z90 * belief.spread(weights)).tolist(), (Z90 * gain * after).tolist(), strict=True)
    return NextRuns(
        configs=[belief.configs[index] for index in chosen],
        expected_us=np.exp(belief.mean[chosen]).tolist(),
        chance=belief.chance[chosen].tolist(),
        settles=[Settles(*margin) for margin in margins],
        trust_after=trust(after, 1),
        unmeasured=len(belief.configs),
        faster_chance=float(1 - outlook.odds(chosen)[0]),
    )


def _outlook(belief: Belief, mixes: Mixes, runs: Floats, shares: Floats) -> Outlook:
    lead, deviation = mixes.log_time[-1] - belief.mean, np.sqrt(belief.covariance.diagonal())
    odds = belief.chance * (lead + deviation * DRAWS[:, :1] > 0).mean(axis=0)
    ranked = np.argsort(-odds, kind="stable")[:MOST_RIVALS].tolist()
    considered = mixes.paths is None and len(lead) <= MOST_RIVALLED
    rivals = [index for index in ranked if considered and odds[index] > LEAST_ODDS]
    mixing = np.linalg.cholesky(belief.covariance[np.ix_(rivals, rivals)])
    leads = np.column_stack([np.zeros(len(DRAWS)), lead[rivals] + DRAWS[:, : len(rivals)] @ mixing.T])
    gains = mixes.log_time[0] - mixes.log_time[-1] + np.maximum(lead, 0) + TINY
    missing = np.flatnonzero(mixes.missing)
    others = [_weights_up_to(int(missing[rival]), runs)[:, missing] / gains[rival] for rival in rivals]
    return Outlook(rivals, np.array([shares, *others]), leads)


def _weights_up_to(mix: int, runs: Floats) -> Floats:
    """The weights if `mix` were the best: only the changes that it makes are left to split."""
    within = np.flatnonzero(np.arange(len(runs)) & ~mix == 0)
    weights = np.zeros((len(runs).bit_length() - 1, len(runs)))
    if (own := order_weights(np.append(runs[within[:-1]], 1))) is not None:
        weights[: len(own), within] = own
    return weights


def _choose(belief: Belief, outlook: Outlook, opening: list[int]) -> Choice:
    """After `opening`, greedily the run that is expected to narrow the contributions most."""
    variance, link = belief.covariance.diagonal().copy(), outlook.shares @ belief.covariance
    remaining = (link * outlook.shares).sum(axis=2)
    learnt = np.zeros((min(MOST_RUNS, len(variance)), len(variance)))
    chosen: list[int] = []
    for step in range(len(learnt)):
        pick = (
            opening[step] if step < len(opening) else _most_useful(belief, outlook, chosen, link, variance, remaining)
        )
        chosen.append(pick)
        # A run that fails teaches nothing about times.
        scale = np.sqrt(belief.chance[pick] / max(variance[pick], TINY))
        learnt[step] = scale * (belief.covariance[pick] - learnt[:, pick] @ learnt)
        effect = scale * link[:, :, pick]
        link -= effect[:, :, None] * learnt[step]
        variance -= learnt[step] ** 2
        remaining = np.maximum(remaining - effect**2, 0)
    spread = np.sqrt(remaining) * (len(chosen) < len(variance))
    return Choice(float(outlook.odds(chosen) @ spread.sum(axis=1)), chosen, spread[0])


def _most_useful(
    belief: Belief, outlook: Outlook, chosen: list[int], link: Floats, variance: Floats, remaining: Floats
) -> int:
    after = np.sqrt(np.maximum(remaining[:, :, None] - link**2 / np.maximum(variance, TINY), 0))
    worth = belief.chance * (outlook.odds(chosen) @ (np.sqrt(remaining)[:, :, None] - after).sum(axis=1))
    worth[chosen] = -1
    return int(worth.argmax())
