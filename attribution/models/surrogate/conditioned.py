"""The linear algebra of a Gaussian process with straight lines, given some trials.

The lines are solved for apart from the kernel, in double precision. Their prior is wide, and without it single
precision is enough for the rest, at half the cost.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from attribution.records.trials import Floats
from hwmodel.tile_costs import Singles

JITTER = 1e-3


class Told(NamedTuple):
    """The covariance is the kernel's, less explained @ explained.T, plus lines @ lines.T."""

    shift: Floats  # of the mean
    explained: Singles
    lines: Floats


class Conditioned:
    def __init__(self, covariance: Singles, noise: Floats, basis: Floats, target: Floats) -> None:
        """Only the upper triangle of `covariance` is read, and its diagonal is overwritten."""
        self._factor = _factorise(covariance, noise)
        self._whitened = lapack.strtrs(self._factor, np.column_stack([target, basis]), lower=True)[0]
        exact = self._whitened.astype(float)
        products = exact.T @ exact
        self._lines = np.linalg.cholesky(products[1:, 1:] + np.eye(len(products) - 1))
        self._pull = lapack.dtrtrs(self._lines, products[1:, 0], lower=True)[0]

    def tell(self, between: Singles, basis: Floats) -> Told:
        """`between` is the kernel of asked x tried, and is overwritten."""
        explained = lapack.strtrs(self._factor, between.T, lower=True, overwrite_b=True)[0].T
        smoothed = explained @ self._whitened
        lines = lapack.dtrtrs(self._lines, (basis - smoothed[:, 1:]).T, lower=True)[0].T
        return Told(smoothed[:, 0] + lines @ self._pull, explained, lines)

    def precision(self) -> tuple[Singles, Singles]:
        """The inverse of the trials' whole covariance, and its product with the target."""
        half = lapack.strtri(self._factor, lower=True)[0]
        lines = lapack.dtrtrs(self._lines, self._whitened[:, 1:].T, lower=True)[0]
        left = (self._whitened[:, 0] - self._pull @ lines).astype(np.float32)
        taken = lines.astype(np.float32) @ half
        return half.T @ half - taken.T @ taken, left @ half


def _factorise(covariance: Singles, noise: Floats) -> Singles:
    """The lower Cholesky factor. The jitter covers rounding."""
    diagonal = covariance.diagonal() + noise
    for jitter in JITTER * 10.0 ** np.arange(8):
        np.fill_diagonal(covariance, diagonal + jitter)
        factor, failed = lapack.spotrf(covariance.T, lower=True)
        if not failed:
            return factor
    raise ArithmeticError("the covariance is not finite")
