import numpy as np
import pytest

from attribution.surrogate.ridges import find_ridges
from attribution.surrogate.trend import Trend, Work


def test_slopes_match_finite_differences():
    rng = np.random.default_rng(0)
    work = Work(rng.normal(size=(12, 3)), rng.normal(0.5, 0.5, 12), rng.normal(size=(12, 2)))
    usual, coefficients = rng.normal(size=3), rng.normal(size=3 * 4 + 4)
    line = Trend(usual, coefficients).at(work)
    moved = [Trend(usual, coefficients + nudge).at(work).log_time for nudge in 1e-6 * np.eye(len(coefficients))]
    assert (np.transpose(moved) - line.log_time[:, None]) / 1e-6 == pytest.approx(line.slopes, abs=1e-4)


def test_a_cliff_along_a_ratio_of_unnamed_parameters_is_found():
    sizes = np.random.default_rng(0).integers(1, 6, size=(200, 5)).astype(float)
    cliff = np.maximum(sizes[:, 0] + sizes[:, 2] - sizes[:, 3] - 5, 0)
    assert find_ridges(sizes, cliff + sizes[:, 1], np.zeros(200, int))[0].powers.tolist() == [1, 0, 1, -1, 0]
