"""How far a time can be trusted: standard errors, ties, and whether the best is really faster."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from attribution.records.trials import Floats, Trials

DRIFT = 0.015  # between runs, in log time; repeats inside one run do not show it
FALSE_CLAIMS = 0.05
TIE = 0.05


def standard_errors(
    trials: Trials, order: NDArray[np.intp], starts: NDArray[np.intp], bounds: NDArray[np.intp]
) -> Floats:
    return np.full(len(starts) - 1, np.nan)
