"""Exhaustive sweeps, where the true split is known, and the logs that different tuners would have left of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from attribution.readers.files import read_records
from attribution.readers.merging.merge import merge_trials
from attribution.readers.options import ReadOptions
from attribution.records.trials import Trials
from attribution.records.values import Config
from attribution.records.workloads import Codes, Indices, Workload, Workloads
from attribution.timing.pooling import group_workloads


@dataclass(frozen=True)
class Sweep:
    name: str
    trials: Trials
    baseline: Config | None  # None: each log starts from a configuration drawn from the slower half

    @cached_property
    def workloads(self) -> Workloads:
        return group_workloads(self.trials)

    @cached_property
    def by_key(self) -> dict[str, Workload]:
        return {workload.key: workload for workload in self.workloads}

    def pick_baseline(self, rng: np.random.Generator) -> Config:
        first = self.workloads[0]
        return self.baseline or first.config(rng.choice(np.flatnonzero(first.time_us >= np.nanmedian(first.time_us))))


Tuner = Callable[[Workload, int, int, np.random.Generator], Indices]  # from a start, this many more configurations


def load_sweep(path: Path, baseline: Config | None, options: ReadOptions) -> Sweep:
    trials = merge_trials([record for _, record in read_records([path], options)])
    return Sweep(path.name.partition(".")[0], marked(trials, complete=False), baseline)


def marked(trials: Trials, *, complete: bool) -> Trials:
    return replace(trials, provenance=msgspec.structs.replace(trials.provenance, complete=complete))


def random_search(workload: Workload, start: int, budget: int, rng: np.random.Generator) -> Indices:
    return np.union1d(rng.choice(len(workload), min(budget, len(workload)), replace=False), start)


def hill_climb(workload: Workload, start: int, budget: int, rng: np.random.Generator) -> Indices:
    """Changes one parameter at a time, keeps the first change that gains, and restarts at random when stuck."""
    times, tried, here = np.nan_to_num(workload.time_us, nan=np.inf), np.zeros(len(workload), dtype=bool), start
    tried[start] = True
    for _ in range(min(budget, len(workload) - 1)):
        beside = np.flatnonzero(((workload.codes != workload.codes[here]).sum(axis=1) == 1) & ~tried)
        step = rng.choice(beside if len(beside) else np.flatnonzero(~tried))
        tried[step] = True
        here = step if times[step] < times[here] or not len(beside) else here
    return np.flatnonzero(tried)


def tpe(workload: Workload, start: int, budget: int, rng: np.random.Generator) -> Indices:
    order, _ = tpe_trials(workload, budget, rng)
    return np.union1d(order[order >= 0], start)


def tpe_trials(workload: Workload, budget: int, rng: np.random.Generator) -> tuple[Indices, Codes]:
    """Optuna's sampler. Repeats, and configurations that cannot be built (-1), use up its trials, as in practice."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    index = {tuple(codes): place for place, codes in enumerate(workload.codes.tolist())}
    ranges = list(
        zip(workload.names, workload.codes.min(axis=0).tolist(), workload.codes.max(axis=0).tolist(), strict=True)
    )
    times, tried = np.nan_to_num(workload.time_us, nan=np.inf), []

    def objective(trial: optuna.Trial) -> float:
        place = index.get(tuple(trial.suggest_int(*bounds) for bounds in ranges))
        tried.append(-1 if place is None else place)
        return np.inf if place is None else times[place]

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=int(rng.integers(2**31))))
    study.optimize(objective, n_trials=budget)
    return np.array(tried), np.array([list(trial.params.values()) for trial in study.trials], dtype=np.int32)


TUNERS: dict[str, Tuner] = {"random": random_search, "hill": hill_climb, "tpe": tpe}
