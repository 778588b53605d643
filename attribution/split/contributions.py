"""Which parameter bought how much: measured where every mix was run, estimated where some were not."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from attribution.models.surrogate.estimates import Z90
from attribution.records.trials import Floats
from attribution.records.values import Config
from attribution.records.workloads import Indices
from attribution.split.mixes import Mixes
from attribution.split.parts import Contribution, Interaction, SplitBasis, Trust
from attribution.split.trust import trust
from attribution.split.weights import pair_weights, sampling_variance
from attribution.timing.noise import DRIFT, luck

if TYPE_CHECKING:
    from attribution.models.surrogate.belief import Belief

CORNERS = np.array([[-1], [1], [1], [-1]])  # an interaction, from the log times with neither, either and both changes
LEAST_CHANCE = 1e-6  # a mix that is only thought to fail must not close every order
PICKED = 2.5  # deviations that noise may flatter the best by; set with `benchmarks.accuracy --noise`


@dataclass(frozen=True)
class Split:
    mixes: Mixes
    log_time: Floats  # estimates in place of missing mixes; 0 where a mix does not run
    runs: Floats
    weights: Floats
    spread: Floats | None = None  # of each contribution, from the estimates; None where there are none
    trust: Trust | None = None
    belief: "Belief | None" = None  # about the missing mixes

    @property
    def basis(self) -> SplitBasis:
        return "measured" if self.trust is None else "estimated"

    @cached_property
    def noise(self) -> Floats:
        """The deviation of each contribution that comes of the measured mixes, as far as it is known."""
        return np.sqrt(self.weights**2 @ np.fmax(self.variances, 0) + self.tilted(self.weights) ** 2)

    @cached_property
    def variances(self) -> Floats:
        """Of each mix's measured log time; 0 where it has none."""
        return np.where(np.isfinite(self.mixes.log_time), self.mixes.workload.se[self.mixes.index] ** 2, 0)

    def tilted(self, weights: Floats) -> Floats | float:
        """What drift that could not be corrected may add to each row of `weights @ log_time`."""
        if (tilt := self.mixes.workload.tilt) is None:
            return 0
        own = tilt[self.mixes.index]
        return weights @ np.where(self.mixes.index < 0, (own[0] + own[-1]) / 2, own)

    def variance_of(self, weights: Floats) -> Floats:
        """Of each row of `weights @ log_time`. With unknown noise a measured split has none; others allow for drift."""
        tilted, own = self.tilted(weights), self.variances
        own = np.fmax(own, 0) if self.trust or np.any(tilted) else own
        variance = weights**2 @ (own + np.isfinite(self.mixes.log_time) * DRIFT**2 / 2) + tilted**2
        return variance + self.belief.spread(weights[:, self.mixes.missing]) ** 2 if self.belief else variance

    def rated(self) -> Trust:
        """Where noise is unknown, it may be as large as the doubt about the missing mix that is easiest to predict."""
        unknown = self.belief.covariance.diagonal().min() if self.belief else 0
        own = np.where(np.isnan(self.variances), unknown, self.variances)
        own[-1] *= PICKED**2
        variance = self.weights**2 @ own + self.tilted(self.weights) ** 2
        doubt = np.sqrt(variance if self.spread is None else variance + self.spread**2)
        return trust(doubt, float(self.log_time[0] - self.log_time[-1]))


def needs_estimates(mixes: Mixes) -> bool:
    """A missing mix that no running order passes through changes nothing."""
    return bool(mixes.missing.any() and mixes.weights[:, mixes.missing].any())


def to_estimate(mixes: Mixes) -> list[Config]:
    return mixes.configs(mixes.missing) if needs_estimates(mixes) else []


def split_gain(mixes: Mixes, belief: "Belief | None", *, estimated_baseline: bool = False) -> Split:
    """`belief` is about the configurations `to_estimate`, if there are any."""
    log_time = np.where(np.isnan(mixes.log_time), 0, mixes.log_time)
    if belief:
        split = _estimate(mixes, log_time, belief)
    else:
        split = Split(mixes, log_time, np.isfinite(mixes.log_time).astype(float), mixes.weights)
    return replace(split, trust=split.rated()) if split.belief or estimated_baseline else split


def contributions(split: Split) -> list[Contribution]:
    """Largest first."""
    mixes = split.mixes
    alone, reverted = mixes.singles()
    fails = mixes.may_run == 0
    gains, margins = (
        split.weights @ split.log_time,
        Z90 * np.sqrt(split.variance_of(split.weights) + _of_sampling(split)),
    )
    figures = [gains, gains - margins, gains + margins]
    figures += [mixes.log_time[0] - mixes.log_time[alone], mixes.log_time[reverted] - mixes.log_time[-1]]
    rows = zip(mixes.names, np.array(figures).T.tolist(), fails[alone].tolist(), fails[reverted].tolist(), strict=True)
    found = []
    for names, (gain, *rest), first, last in rows:
        low, high, own, cost = map(known, rest)
        found.append(Contribution(names, gain, low, high, own, cost, split.basis, first, last, mixes.switches(names)))
    return sorted(found, key=lambda part: (-round(part.log_gain, 9), part.params))


def interactions(split: Split, best_luck: float = 0) -> list[Interaction]:
    """Strongest first. A pair is judged in the contexts where all four of its mixes run.

    `best_luck` is how far noise may have flattered the best, which was picked for its time.
    """
    if len(split.mixes.groups) < 2 or split.mixes.paths is not None or split.trust == "unreliable":
        return []
    pairs, squares, shares = pair_weights(len(split.mixes.groups))
    weights = split.runs[squares].prod(axis=1) * shares
    sums = (split.log_time[squares] * weights[:, None, :]).sum(axis=2)
    names = [" + ".join(group) for group in split.mixes.names]
    found, totals = [], weights.sum(axis=1)
    margins = _pair_margins(split, squares, weights / np.where(totals, totals, 1)[:, None], best_luck).tolist()
    for (a, b), (neither, first, second, both), total, margin in zip(
        pairs, sums.tolist(), totals, margins, strict=True
    ):
        if total:
            apart = float((neither - first) / total), float((neither - second) / total)
            gain = float((neither - both) / total) - sum(apart)
            found.append(Interaction([names[a], names[b]], gain, apart, split.basis, known(margin)))
    return sorted(found, key=lambda pair: -round(abs(pair.log_gain), 9))


def known(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _estimate(mixes: Mixes, log_time: Floats, belief: "Belief") -> Split:
    missing, runs = mixes.missing, mixes.may_run.copy()
    runs[missing], log_time[missing] = np.maximum(belief.chance, LEAST_CHANCE), belief.mean
    weights = mixes.weights_for(runs)
    weights = mixes.weights if weights is None else weights
    return Split(mixes, log_time, runs, weights, belief.spread(weights[:, missing]), belief=belief)


def _of_sampling(split: Split) -> Floats | float:
    mixes = split.mixes
    return 0 if mixes.paths is None else sampling_variance(mixes.members, mixes.paths, split.runs, split.log_time)


def _pair_margins(split: Split, squares: Indices, shares: Floats, best_luck: float) -> Floats:
    """`squares` is pairs x corners x contexts. Every pair has a chance to look strong, in either direction."""
    weights = np.zeros((len(squares), len(split.log_time)))
    weights[np.arange(len(squares))[:, None, None], squares] = CORNERS * shares[:, None, :]
    margins = luck(1, 2 * len(squares)) * np.sqrt(split.variance_of(weights)) + np.abs(weights[:, -1]) * best_luck
    # With no noise to go by, a pair's four times may be as far off as the best's two, twice over.
    return np.where(np.isnan(margins), 4 * best_luck or np.nan, margins)
