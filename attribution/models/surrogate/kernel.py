"""The covariance of the process, and the gradient of its marginal likelihood.

Two Matérn 3/2 terms: one over every input, and a shorter one over the configuration alone, which carries a
configuration's quirks from shape to shape. Their size and the noise both vary with the inputs, so that a cliff in
one corner does not widen the intervals everywhere. Workloads have offsets, and `basis` adds straight lines.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from attribution.models.fitted import FITTED
from attribution.models.surrogate.conditioned import Conditioned
from attribution.records.trials import Floats
from attribution.records.workloads import Indices
from hwmodel.tile_costs import Singles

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
    """A design as one kernel sees it. Each term has its points `_lifted`."""

    workload: Indices
    size: Singles
    wide: Singles
    narrow: Singles

    def take(self, rows: Indices | slice) -> "Placed":
        return Placed(self.workload[rows], self.size[rows], self.wide[:, rows], self.narrow[:, rows])


class Covariance(NamedTuple):
    wide: Floats  # ln of each input's inverse length
    narrow: Floats  # likewise, for the leading inputs that do not depend on the shape
    projection: Floats  # inputs x directions that the wide term also sees
    variances: Floats  # ln of: wide, narrow, offsets, noise
    size: Floats
    noisiness: Floats

    def place(self, design: Design) -> Placed:
        return Placed(design.workload, self._size(design), *map(_lifted, self._embed(design)))

    def between(self, left: Placed, right: Placed) -> Singles:
        """Without the straight lines, like `among` and `within`."""
        covariance = np.empty((len(left.size), len(right.size)), dtype=np.float32)
        for strip in _strips(len(covariance)):
            self._fill(covariance[strip], left.take(strip), right)
        return covariance

    def among(self, placed: Placed) -> Singles:
        """The upper triangle, which is all that `Conditioned` reads."""
        covariance = np.zeros((len(placed.size), len(placed.size)), dtype=np.float32)
        for strip in _strips(len(covariance)):
            rest = slice(strip.start, None)
            self._fill(covariance[strip, rest], placed.take(strip), placed.take(rest))
        return covariance

    def within(self, placed: Placed, parts: list[slice]) -> Iterator[Singles]:
        """Of each of some consecutive parts. Small ones are worked out together."""
        for _, group in groupby(parts, lambda part: part.stop // (2 * STRIP)):
            some = list(group)
            first, joined = some[0].start, placed.take(slice(some[0].start, some[-1].stop))
            covariance = self.between(joined, joined)
            for part in some:
                own = slice(part.start - first, part.stop - first)
                yield covariance[own, own]

    def _fill(self, covariance: Singles, left: Placed, right: Placed) -> None:
        wide, narrow, offsets, _ = np.exp(self.variances).tolist()
        local = _matern(left.wide, right.wide)[0]
        local *= wide / narrow
        local += _matern(left.narrow, right.narrow)[0]
        local *= narrow * left.size[:, None]
        np.multiply(local, right.size, out=covariance)
        (near,) = np.nonzero((left.workload.min() <= right.workload) & (right.workload <= left.workload.max()))
        if len(near):
            span = slice(near[0], near[-1] + 1)
            covariance[:, span] += np.float32(offsets) * (left.workload[:, None] == right.workload[span])

    def noise(self, design: Design) -> Floats:
        return np.exp(self.variances[-1] + np.clip(EFFECT.noise * design.stress @ self.noisiness, -4, 4))

    def gradient(self, design: Design, target: Floats, doubt: Floats) -> tuple["Covariance", Floats]:
        """Of the negative log likelihood, with each point's noise times its `doubt`. Also each noise's likely square,
        as a multiple of its variance."""
        *amplitudes, offsets, _ = np.exp(self.variances).tolist()
        embedded, size, noise = self._embed(design), self._size(design), self.noise(design)
        terms = [_matern(points, points) for points in map(_lifted, embedded)]
        sizes = np.outer(size, size)
        local = sizes * (amplitudes[0] * terms[0][0] + amplitudes[1] * terms[1][0])
        held, together = noise * doubt, design.workload[:, None] == design.workload
        inverse, pull = Conditioned(local + np.float32(offsets) * together, held, design.basis, target).precision()
        surprise = ((pull * held) ** 2 + np.maximum(held - held**2 * inverse.diagonal(), 0)) / noise
        excess = inverse - np.outer(pull, pull)
        sized, by_noise = excess * sizes, excess.diagonal() * held / 2
        wide, narrow = (a * _by_position(sized * t[1], e) for a, t, e in zip(amplitudes, terms, embedded, strict=True))
        by_terms = [a * np.vdot(sized, term[0]) / 2 for a, term in zip(amplitudes, terms, strict=True)]
        by_offsets = offsets * np.vdot(excess, together) / 2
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


def _strips(rows: int) -> Iterator[slice]:
    """Few enough rows to stay in the processor's cache."""
    return (slice(first, first + STRIP) for first in range(0, rows, STRIP))


def _lifted(points: Singles) -> Singles:
    """Two copies, such that one's rows times the other's are the squared distances."""
    squares, ones = (points**2).sum(axis=1, keepdims=True), np.ones((len(points), 1), dtype=np.float32)
    return np.array([np.hstack([points, squares, ones]), np.hstack([-2 * points, ones, squares])])


def _matern(left: Singles, right: Singles) -> tuple[Singles, Singles]:
    """The correlation of lifted points, and minus twice its slope by the squared distance."""
    distance = left[0] @ right[1].T
    np.sqrt(np.abs(distance, out=distance), out=distance)
    decay = np.negative(distance)
    np.exp(decay, out=decay)
    distance += 1
    distance *= decay
    return distance, decay


def _by_position(weights: np.ndarray, points: np.ndarray) -> np.ndarray:
    return weights @ points - weights.sum(axis=1)[:, None] * points
