"""The surrogate of a run: fitted on first use, once for each operator, device and parameter space."""

from collections.abc import Sequence

import numpy as np

from attribution.records.trials import Trials
from attribution.records.values import Config
from attribution.surrogate.belief import Belief


class Surrogate:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._columns = [*trials.shape.values(), *trials.params.values()]
        self._rows = np.flatnonzero(trials.ran)[:1500]
        self._inputs = np.column_stack([c.codes[self._rows] / len(c.levels) for c in self._columns])
        self._times = np.log(trials.time_us[self._rows])
        self._inverse = np.linalg.inv(_kernel(self._inputs, self._inputs) + 0.01 * np.eye(len(self._rows)))

    def belief(self, row: int, configs: Sequence[Config]) -> Belief:
        """About `configs` on the workload that the trial `row` belongs to."""
        shape = [c.codes[row] / len(c.levels) for c in self._trials.shape.values()]
        params = self._trials.params.items()
        inputs = np.array(
            [shape + [(c.code_of(one.get(n)) or 0) / len(c.levels) for n, c in params] for one in configs]
        )
        cross = _kernel(inputs, self._inputs)
        mean = self._times.mean() + cross @ self._inverse @ (self._times - self._times.mean())
        covariance = _kernel(inputs, inputs) - cross @ self._inverse @ cross.T + 0.01 * np.eye(len(inputs))
        return Belief(list(configs), mean, covariance, np.ones(len(inputs)))


def _kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.exp(left @ right.T - (left**2).sum(axis=1)[:, None] / 2 - (right**2).sum(axis=1) / 2)
