"""What the surrogate believes about some configurations of one workload."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from attribution.records.trials import Floats
from attribution.records.values import Config

MOST_LOG_TIME = 200  # so that a wild extrapolation stays a number


class Asked(NamedTuple):
    workload: int  # of the pool
    shape: Config
    configs: Sequence[Config]


@dataclass(frozen=True)
class Belief:
    configs: Sequence[Config]
    mean: Floats  # of ln(time_us), if it runs
    covariance: Floats  # of what a measurement would show, calibrated: use it as it is
    chance: Floats  # that it builds and runs

    def spread(self, weights: Floats) -> Floats:
        """The standard deviation of each row of `weights @ log time`."""
        return np.sqrt(np.maximum(np.einsum("ij,ij->i", weights @ self.covariance, weights), 0))


def microseconds(log_time: Floats) -> Floats:
    return np.exp(log_time.clip(-MOST_LOG_TIME, MOST_LOG_TIME))
