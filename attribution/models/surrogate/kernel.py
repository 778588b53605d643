"""The covariance of the process, and the gradient of its marginal likelihood.

Two Matérn 3/2 terms: one over every input, and a shorter one over the configuration alone, which carries a
configuration's quirks from shape to shape. Their size and the noise both vary with the inputs, so that a cliff in
one corner does not widen the intervals everywhere. Workloads have offsets, and `basis` adds straight lines.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from attribution.models.fitted import FITTED
from attribution.records.trials import Floats
from attribution.records.workloads import Indices

JITTER = 1e-3
STRIP = 64  # rows
EFFECT = FITTED["kernel"]


class Design(NamedTuple):
    workload: Indices
    inputs: Floats
    stress: Floats  # what the size of the process and of the noise may depend on
    basis: Floats

    def take(self, rows: Indices | slice) -> "Design":
        return Design(self.workload[rows], self.inputs[rows], self.stress[rows], self.basis[rows])


class Placed(NamedTuple):
    """A design as one kernel sees it."""

    design: Design
    wide: np.ndarray
    narrow: np.ndarray
    size: np.ndarray

    def take(self, rows: Indices | slice) -> "Placed":
        return Placed(self.design.take(rows), self.wide[rows], self.narrow[rows], self.size[rows])


class Covariance(NamedTuple):
    wide: Floats  # ln of each input's inverse length
    narrow: Floats  # likewise, for the leading inputs that do not depend on the shape
    projection: Floats  # inputs x directions that the wide term also sees
    variances: Floats  # ln of: wide, narrow, offsets, noise
    size: Floats
    noisiness: Floats

    def place(self, design: Design) -> Placed:
        wide, narrow = self._embed(design)
        return Placed(design, wide, narrow, self._size(design))

    def between(self, left: Placed, right: Placed) -> Floats:
        covariance = left.design.basis @ right.design.basis.T
        for strip in _strips(len(covariance)):
            covariance[strip] += self._local(left.take(strip), right)
        return covariance

    def among(self, placed: Placed) -> Floats:
        """Only the upper triangle holds, which is all that `factorise` reads."""
        covariance = blas.dsyrk(1, placed.design.basis.T, trans=True, lower=True).T
        for strip in _strips(len(covariance)):
            rest = slice(strip.start, None)
            covariance[strip, rest] += self._local(placed.take(strip), placed.take(rest))
        return covariance

    def within(self, placed: Placed, parts: list[slice]) -> Iterator[Floats]:
        """Of each of some consecutive parts. Small ones are worked out together."""
        for _, group in groupby(parts, lambda part: part.stop // STRIP):
            some = list(group)
            first, joined = some[0].start, placed.take(slice(some[0].start, some[-1].stop))
            covariance = self.between(joined, joined)
            for part in some:
                own = slice(part.start - first, part.stop - first)
                yield covariance[own, own]

    def _local(self, left: Placed, right: Placed) -> np.ndarray:
        wide, narrow, offsets, _ = np.exp(self.variances).tolist()
        local = wide * _matern(left.wide, right.wide)[0] + narrow * _matern(left.narrow, right.narrow)[0]
        local *= np.outer(left.size, right.size)
        local += np.float32(offsets) * (left.design.workload[:, None] == right.design.workload)
        return local

    def noise(self, design: Design) -> Floats:
        return np.exp(self.variances[-1] + np.clip(EFFECT.noise * design.stress @ self.noisiness, -4, 4))

    def gradient(self, design: Design, target: Floats, doubt: Floats) -> tuple["Covariance", Floats]:
        """Of the negative log likelihood, with each point's noise times its `doubt`. Also each noise's likely square,
        as a multiple of its variance."""
        *amplitudes, offsets, _ = np.exp(self.variances).tolist()
        embedded, size, noise = self._embed(design), self._size(design), self.noise(design)
        terms = [_matern(points, points) for points in embedded]
        sizes = np.outer(size, size)
        local = sizes * (amplitudes[0] * terms[0][0] + amplitudes[1] * terms[1][0])
        held = noise * doubt
        inverse = _invert(factorise(_with_lines(local, design, design, offsets), held))
        pull = inverse @ target
        surprise = ((pull * held) ** 2 + np.maximum(held - held**2 * inverse.diagonal(), 0)) / noise
        excess = (inverse - np.outer(pull, pull)).astype(np.float32)
        sized, by_noise = excess * sizes, excess.diagonal() * held / 2
        wide, narrow = (a * _by_position(sized * t[1], e) for a, t, e in zip(amplitudes, terms, embedded, strict=True))
        by_terms = [a * np.vdot(sized, term[0]) / 2 for a, term in zip(amplitudes, terms, strict=True)]
        by_offsets = offsets * np.vdot(excess, design.workload[:, None] == design.workload) / 2
        return Covariance(
            wide=(wide * embedded[0]).sum(axis=0)[: len(self.wide)],
            narrow=(narrow * embedded[1]).sum(axis=0),
            projection=EFFECT.projection * design.inputs.T @ wide[:, len(self.wide) :],
            variances=np.array([*by_terms, by_offsets, by_noise.sum()]),
            size=EFFECT.size * np.einsum("ij,ij->i", excess, local) @ design.stress,
            noisiness=EFFECT.noise * by_noise @ design.stress,
        ), surprise

    def _embed(self, design: Design) -> list[np.ndarray]:
        wide = np.hstack([design.inputs * np.exp(self.wide), EFFECT.projection * design.inputs @ self.projection])
        narrow = design.inputs[:, : len(self.narrow)] * np.exp(self.narrow)
        return [wide.astype(np.float32), narrow.astype(np.float32)]

    def _size(self, design: Design) -> np.ndarray:
        return np.exp(np.clip(EFFECT.size * design.stress @ self.size, -2, 2)).astype(np.float32)


def factorise(covariance: Floats, noise: Floats) -> Floats:
    """The lower Cholesky factor. Distances are in single precision, which the jitter must cover."""
    diagonal = covariance.diagonal() + noise
    for jitter in JITTER * 10.0 ** np.arange(8):
        np.fill_diagonal(covariance, diagonal + jitter)
        factor, failed = lapack.dpotrf(covariance.T, lower=True)
        if not failed:
            return factor
    raise ArithmeticError("the covariance is not finite")


def _strips(rows: int) -> Iterator[slice]:
    """Few enough rows to stay in the processor's cache."""
    return (slice(first, first + STRIP) for first in range(0, rows, STRIP))


def _invert(factor: Floats) -> Floats:
    half = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return half.T @ half


def _with_lines(local: np.ndarray, left: Design, right: Design, offsets: float) -> Floats:
    covariance = left.basis @ right.basis.T
    covariance += local + np.float32(offsets) * (left.workload[:, None] == right.workload)
    return covariance


def _matern(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The correlation, and minus twice its slope by the squared distance."""
    distance = left @ (-2 * right).T
    distance += (left**2).sum(axis=1)[:, None]
    distance += (right**2).sum(axis=1)
    np.sqrt(np.abs(distance, out=distance), out=distance)
    decay = np.exp(-distance)
    distance += 1
    distance *= decay
    return distance, decay


def _by_position(weights: np.ndarray, points: np.ndarray) -> np.ndarray:
    return weights @ points - weights.sum(axis=1)[:, None] * points
