"""Whether a configuration builds and runs: logistic regression on the same kind of inputs as the time."""

from dataclasses import dataclass

import numpy as np

from attribution.records.trials import Floats
from attribution.surrogate.inputs import Inputs, fit_inputs
from attribution.surrogate.points import Points
from attribution.workloads import Flags

ROUNDS = 15
PENALTY = 0.1


@dataclass(frozen=True)
class Chance:
    inputs: Inputs
    weights: Floats

    def of(self, points: Points) -> Floats:
        return _logistic(_design(self.inputs, points) @ self.weights)


def fit_chance(points: Points, is_size: Flags, ran: Flags) -> Chance | None:
    """None where nothing failed."""
    if ran.all():
        return None
    inputs = fit_inputs(points, is_size, ran.astype(float))
    design = _design(inputs, points)
    weights = np.zeros(design.shape[1])
    for _ in range(ROUNDS):
        chance = _logistic(design @ weights)
        curvature = design.T * (chance * (1 - chance)) @ design + PENALTY * np.eye(len(weights))
        step = np.linalg.solve(curvature, design.T @ (ran - chance) - PENALTY * weights)
        weights += step / max(1, np.abs(step).max() / 2)
    return Chance(inputs, weights)


def _design(inputs: Inputs, points: Points) -> Floats:
    return np.column_stack([inputs.of(points)[:, : inputs.configs], np.full(len(points), 3.0)])


def _logistic(odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -odds))
