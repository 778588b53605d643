"""The time of given configurations: as measured where they were run, else estimated, with what is out of range."""

import math
from collections.abc import Sequence

import numpy as np

from attribution.models.asked import untried
from attribution.models.conditional import missing_setting, without_unused
from attribution.models.pool import UNSEEN, Pool
from attribution.models.surrogate.belief import Belief, microseconds
from attribution.models.surrogate.estimates import Z90, Prediction
from attribution.models.surrogate.model import Model
from attribution.records.messages import Message, failure_reason
from attribution.records.values import Config
from attribution.timing.noise import DRIFT


def predict(model: Model, shape: Config, configs: Sequence[Config]) -> list[Prediction]:
    """The page and the command both ask here, so they give the same numbers."""
    pool, workload = model.pool, model.pool.find(shape)
    configs = [without_unused(config, pool.conditionals) for config in configs]
    known = [_known(pool, workload, config) for config in configs]
    wanted = [config for config, answer in zip(configs, known, strict=True) if answer is None]
    beliefs = model.beliefs_apart(workload, shape, wanted)
    estimates = (estimate for belief in beliefs for estimate in _estimates(pool, shape, belief))
    return [answer or next(estimates) for answer in known]


def _known(pool: Pool, workload: int, config: Config) -> Prediction | None:
    if unset := missing_setting(config, pool.conditionals):
        return Prediction(None, None, None, "measured", 0, unset)
    row = pool.row_of(workload, config)
    if row is None:
        searched = all(column.code_of(config.get(name)) is not None for name, column in pool.trials.params.items())
        absent = pool.trials.provenance.complete and workload != UNSEEN and searched
        return Prediction(None, None, None, "measured", 0, Message("failure.absent")) if absent else None
    time_us, drift = float(pool.trials.time_us[row]), math.exp(Z90 * DRIFT)
    if math.isnan(time_us):
        reason = failure_reason(pool.trials.failure.value(row) or Message("failure.unstated"))
        return Prediction(None, None, None, "measured", 0, reason)
    return Prediction(time_us, time_us / drift, time_us * drift, "measured", 1)


def _estimates(pool: Pool, shape: Config, belief: Belief) -> list[Prediction]:
    margin = Z90 * np.sqrt(belief.covariance.diagonal())
    log_times = np.array([belief.mean, belief.mean - margin, belief.mean + margin])
    times = microseconds(log_times).T.tolist()
    new_shape = untried(pool.shapes, shape) or [Message("question.new_shape")] * (pool.find(shape) == UNSEEN)
    return [
        Prediction(time, low, high, "estimated", chance, None, new_shape + untried(pool.trials.params, config))
        for config, (time, low, high), chance in zip(belief.configs, times, belief.chance.tolist(), strict=True)
    ]
