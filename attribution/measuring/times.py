"""Each configuration's time, from runs that took turns:

    log time = the configuration + its sitting's offset + drift + noise

Drift is a slope and a random walk, so the references that come back tell it from the configurations. The fit is
generalised least squares, averaged over sizes of drift by their restricted likelihood (Patterson and Thompson,
"Recovery of inter-block information when block sizes are unequal", 1971).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from attribution.measuring.runs import Key, Run, key_of
from attribution.records.trials import Floats
from attribution.records.values import Config
from attribution.records.workloads import Indices
from attribution.timing.noise import DRIFT

# In deviations of the noise. They span a steady machine to one that hardly holds still, and were not fitted.
SLOPES, SLOPE_ODDS = np.array([0.01, 0.04, 0.15, 0.6, 2.4]), np.array([0.3, 0.4, 0.2, 0.07, 0.03])  # for each run
WALK, ANY_OFFSET = 2, 1e4  # a step of the walk, in slopes; of an earlier sitting
PRIOR_RUNS = 2  # how many repeats the usual noise between runs counts for
WILD, FEWEST_TO_JUDGE = 4.5, 4  # deviations past which a run was interrupted; repeats needed to say so
MEDIAN_STEP = 0.91  # the median square of the difference of two standard normals


@dataclass(frozen=True)
class Times:
    """Every array has an entry for each configuration that ran, in the order of their first runs."""

    configs: list[Config]
    places: dict[Key, int]
    counts: Indices
    log_time: Floats  # as in the middle of the last sitting
    covariance: Floats  # with a last row and column for the drift at the next run
    noise: float  # the deviation of one run, widened where few repeats show it
    freedom: int  # repeats behind that
    drift: float  # between the slowest moment of the last sitting and the fastest
    interrupted: int  # runs left out

    def place_of(self, config: Config) -> int:
        return self.places[key_of(config)]

    def lead(self, config: int, over: int) -> tuple[float, float]:
        """How much faster one is than the other, and the deviation of that."""
        own = self.covariance
        variance = own[config, config] + own[over, over] - 2 * own[config, over]
        return float(self.log_time[over] - self.log_time[config]), math.sqrt(max(variance, 0))


class _Fit(NamedTuple):
    odds: Floats  # of each size of drift, which is the first axis of the rest
    log_time: Floats
    covariance: Floats  # over the noise's variance
    variance: Floats
    drift: Floats
    surprise: Floats  # how far each run is from what the others say of it
    exposure: Floats  # the variance of that over the noise's; infinite for a run that nothing checks


def fit_times(runs: Sequence[Run], next_number: int) -> Times:
    """Some run must have a time."""
    timed = [run for run in runs if run.time_us]
    configs = {run.key: run.config for run in timed}
    places = {key: place for place, key in enumerate(configs)}
    sizes: list[float] = []
    while True:
        config, observed = np.array([places[run.key] for run in timed]), np.log([run.time_us or 0 for run in timed])
        fit, freedom = _fit(timed, config, observed, next_number), len(timed) - len(places)
        if freedom < FEWEST_TO_JUDGE or (wild := _interrupted(fit, config, observed, freedom)) is None:
            break
        sizes.append(float(fit.odds @ fit.surprise[:, wild]))
        del timed[wild]
    counts, widening = np.bincount(config), _widening(PRIOR_RUNS + freedom)
    log_time = fit.odds @ fit.log_time
    apart = np.pad(fit.log_time - log_time, ((0, 0), (0, 1)))
    covariance = widening * np.tensordot(fit.odds * fit.variance, fit.covariance, 1) + (apart.T * fit.odds) @ apart
    # A configuration that was timed once may have been interrupted too, and nothing would show it.
    covariance += np.diag(np.append(counts == 1, 0) * np.square(sizes).sum() / (freedom + len(sizes) or 1))
    noise, drift = math.sqrt(widening * fit.odds @ fit.variance), float(np.ptp(fit.odds @ fit.drift))
    return Times(list(configs.values()), places, counts, log_time, covariance, noise, freedom, drift, len(sizes))


def _fit(runs: list[Run], config: Indices, observed: Floats, next_number: int) -> _Fit:
    design, means = np.eye(config.max() + 1)[config], np.bincount(config, observed) / np.bincount(config)
    observed = observed - means[config]
    drift, offsets = _drift_covariance(runs, next_number)
    scatter = drift[:, :-1, :-1] + offsets + np.eye(len(runs))
    precision = np.linalg.inv(scatter)
    pull = design.T @ precision
    spread = np.linalg.inv(pull @ design)
    residual = precision - pull.swapaxes(1, 2) @ spread @ pull
    left, freedom = residual @ observed, PRIOR_RUNS + len(runs) - design.shape[1]
    variance = (PRIOR_RUNS * DRIFT**2 + left @ observed) / freedom
    evidence = (np.linalg.slogdet(spread)[1] - np.linalg.slogdet(scatter)[1] - freedom * np.log(variance)) / 2
    odds = SLOPE_ODDS * np.exp(evidence - evidence.max())
    ahead = drift[:, :-1, -1:]
    link = -spread @ pull @ ahead
    covariance = np.block(
        [[spread, link], [link.swapaxes(1, 2), drift[:, -1:, -1:] - ahead.swapaxes(1, 2) @ residual @ ahead]]
    )
    checked = residual.diagonal(axis1=1, axis2=2)
    exposure = np.where(checked > 1e-4, 1 / np.maximum(checked, 1e-4), np.inf)
    is_last = [run.sitting == runs[-1].sitting for run in runs]
    path = (drift[:, :-1, :-1] @ left[:, :, None])[:, is_last, 0]
    surprise = left / np.maximum(checked, 1e-4)
    return _Fit(odds / odds.sum(), means + spread @ pull @ observed, covariance, variance, path, surprise, exposure)


def _drift_covariance(runs: list[Run], next_number: int) -> tuple[Floats, Floats]:
    """For each size of drift, among the runs and the next one; and that of the earlier sittings' offsets."""
    sitting = np.unique([*(run.sitting for run in runs), runs[-1].sitting], return_inverse=True)[1]
    moment = np.array([*(run.number for run in runs), next_number], dtype=float)
    moment -= (np.bincount(sitting[:-1], moment[:-1]) / np.bincount(sitting[:-1]))[sitting]
    together, (first, second) = sitting[:, None] == sitting, np.meshgrid(moment, moment)
    walk = (np.abs(first) + np.abs(second) - np.abs(first - second)) / 2
    offsets = ANY_OFFSET**2 * (together & (sitting != sitting[-1]))[:-1, :-1]
    return SLOPES[:, None, None] ** 2 * together * (first * second + WALK**2 * walk), offsets


def _interrupted(fit: _Fit, config: Indices, observed: Floats, freedom: int) -> int | None:
    """The run that the others contradict most, if it is far out. Among a few repeats, the slowest is to blame."""
    size = fit.odds @ (fit.surprise**2 / fit.exposure)
    worst = int(size.argmax())
    rest = (fit.odds @ fit.variance * (PRIOR_RUNS + freedom) - size[worst]) / (PRIOR_RUNS + freedom - 1)
    # Several wild runs would hide each other in that, but not in a median of the steps between repeats.
    order = np.argsort(config, kind="stable")
    calm = np.median(np.diff(observed[order])[np.diff(config[order]) == 0] ** 2) / MEDIAN_STEP
    usual = min(rest, (PRIOR_RUNS * DRIFT**2 + freedom * calm) / (PRIOR_RUNS + freedom))
    if size[worst] <= WILD**2 * usual * _widening(freedom):
        return None
    own = np.flatnonzero(config == config[worst])
    return worst if len(own) >= 2 * FEWEST_TO_JUDGE else int(own[(fit.odds @ fit.surprise)[own].argmax()])


def _widening(freedom: int) -> float:
    """Of a variance, so that a normal 90% interval becomes Student's: within 3% of it from 2 degrees of freedom."""
    return (1 + 0.93 / freedom + 1.2 / freedom**2) ** 2
