"""A fit, conditioned exactly on some of its pool's trials."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise, starmap

import numpy as np

from attribution.models.pool import Pool
from attribution.models.surrogate.belief import Asked, Belief
from attribution.models.surrogate.conditioned import JITTER, Conditioned
from attribution.models.surrogate.fit import Fit, Process
from attribution.models.surrogate.learning import LEARNING
from attribution.models.surrogate.points import Points
from attribution.records.trials import Floats
from attribution.records.workloads import Indices

TAIL_VARIANCE = LEARNING.tail / (LEARNING.tail - 2)  # of Student's t, over its scale's square


class Posterior:
    def __init__(self, fit: Fit, pool: Pool, rows: Indices) -> None:
        points, log_time = Points.of_rows(fit.encoder, pool, rows), pool.log_time(rows)
        at = np.minimum(np.searchsorted(fit.rows, rows), len(fit.rows) - 1)
        fitted = np.take(fit.rows, at) == rows
        self._fit = fit
        self._widening = 1 + points.priors.few_trials / len(fit.rows)
        self._experts = [_Expert(one, points, log_time, np.where(fitted, one.doubt[at], 1)) for one in fit.processes]

    def beliefs(self, asked: Sequence[Asked], each: list[Indices] | None = None) -> Iterator[Belief]:
        """The mean and covariance of an even mixture of the processes.

        With `each`, every configuration is told by its own few of the trials, given by their places among the rows.
        """
        points = Points.of_asked(self._fit.encoder, asked)
        parts = list(starmap(slice, pairwise(accumulate((len(one.configs) for one in asked), initial=0))))
        means, covariances = zip(*(expert.predict(points, parts, each) for expert in self._experts), strict=True)
        mean = np.mean(means, axis=0)
        apart = np.array(means) - mean
        chance = self._fit.chance.of(points) if self._fit.chance else np.ones(len(points))
        for one, own, *within in zip(asked, parts, *covariances, strict=True):
            covariance = (sum(within) + apart[:, own].T @ apart[:, own]) * (self._widening / len(means))
            yield Belief(one.configs, mean[own], covariance, chance[own])


class _Expert:
    def __init__(self, process: Process, points: Points, log_time: Floats, doubt: Floats) -> None:
        self._frame, self._kernel = process.frame, process.kernel
        mean, design = self._frame.view(points)
        self._tried, self._noise = self._kernel.place(design), self._kernel.noise(design) * doubt
        self._basis, self._target = design.basis, (log_time - mean) / self._frame.unit

    def predict(self, points: Points, parts: list[slice], each: list[Indices] | None) -> tuple[Floats, list[Floats]]:
        """The mean, and the covariance within each part."""
        mean, design = self._frame.view(points)
        asked, unit = self._kernel.place(design), self._frame.unit
        noise, priors = TAIL_VARIANCE * self._kernel.noise(design) + JITTER, self._kernel.within(asked, parts)
        if each is None:
            shift, explained, lines = self._whole.tell(self._kernel.between(asked, self._tried), design.basis)
            changes = [lines[own] @ lines[own].T - explained[own] @ explained[own].T for own in parts]
        else:
            between = self._kernel.between(asked, self._tried)
            told = [self._on(own).tell(between[None, at, own], design.basis[[at]]) for at, own in enumerate(each)]
            shift = np.hstack([one.shift for one in told])
            change = np.array([(one.lines**2).sum() - (one.explained**2).sum() for one in told])
            changes = [np.diag(change[own]) for own in parts]
            priors = (np.diag(prior.diagonal()) for prior in priors)
        covariances = zip(parts, priors, changes, strict=True)
        return mean + unit * shift, [unit**2 * (prior + more + np.diag(noise[own])) for own, prior, more in covariances]

    @cached_property
    def _whole(self) -> Conditioned:
        return self._on(slice(None))

    def _on(self, own: Indices | slice) -> Conditioned:
        covariance = self._kernel.among(self._tried.take(own))
        return Conditioned(covariance, self._noise[own], self._basis[own], self._target[own])
