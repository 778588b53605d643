"""A fit, conditioned exactly on some of its pool's trials."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise, starmap

import numpy as np
from scipy.linalg import lapack

from attribution.models.pool import Pool
from attribution.models.surrogate.belief import Asked, Belief
from attribution.models.surrogate.fit import Fit, Process
from attribution.models.surrogate.kernel import JITTER, Placed, factorise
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
        self._tried = self._kernel.place(design)
        self._noise, self._target = self._kernel.noise(design) * doubt, (log_time - mean) / self._frame.unit

    def predict(self, points: Points, parts: list[slice], each: list[Indices] | None) -> tuple[Floats, list[Floats]]:
        """The mean, and the covariance within each part."""
        mean, design = self._frame.view(points)
        asked, unit = self._kernel.place(design), self._frame.unit
        noise = TAIL_VARIANCE * self._kernel.noise(design) + JITTER
        if each is None:
            shift, shared = self._given(asked, *self._whole)
            priors = self._kernel.within(asked, parts)
            covariances = [prior - shared[own] @ shared[own].T for own, prior in zip(parts, priors, strict=True)]
        else:
            told = [self._given(asked.take(slice(i, i + 1)), *self._factorised(own)) for i, own in enumerate(each)]
            shift, explained = np.array([(shift.item(), (shared**2).sum()) for shift, shared in told]).T
            variance = self._kernel.between(asked, asked).diagonal() - explained
            covariances = [np.diag(variance[own]) for own in parts]
        for own, covariance in zip(parts, covariances, strict=True):
            covariance.flat[:: len(covariance) + 1] += noise[own]
            covariance *= unit**2
        return mean + unit * shift, covariances

    @cached_property
    def _whole(self) -> tuple[Placed, Floats, Floats]:
        return self._factorised(slice(None))

    def _factorised(self, own: Indices | slice) -> tuple[Placed, Floats, Floats]:
        tried = self._tried.take(own)
        factor = factorise(self._kernel.among(tried), self._noise[own])
        return tried, factor, _whiten(factor, self._target[own].copy())

    def _given(self, asked: Placed, tried: Placed, factor: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """The shift of the mean, and asked x tried: a factor of the covariance that the trials explain."""
        shared = _whiten(factor, self._kernel.between(asked, tried).T).T
        return shared @ pull, shared


def _whiten(factor: Floats, columns: Floats) -> Floats:
    return lapack.dtrtrs(factor, columns, lower=True, overwrite_b=True)[0]
