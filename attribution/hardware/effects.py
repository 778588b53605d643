"""Each parameter's effect on each counter: the weights that split the time, applied to the counter."""

import math

import numpy as np

from attribution.hardware.attached import Attached
from attribution.hardware.case import Case
from attribution.hardware.launches import Counters, trial_counters
from attribution.hardware.why import CounterEffect
from attribution.records.trials import Floats
from attribution.split.mixes import NOT_TRIED, Mixes
from hwmodel.vocabulary import COUNTERS

# Counters that can explain a time, and the direction in which each one helps. A busy time only restates it.
DRIVERS = {
    "instructions": -1,
    "dram_bytes": -1,
    "l2_bytes": -1,
    "global_bytes": -1,
    "spill_requests": -1,
    "cycles_per_issue": -1,
    "active_cores": 1,
    "occupancy": 1,
}
NOTABLE_CHANGE = math.log(1.1)
MOST_LINKS = 3
LOADED = 0.4  # traffic through a memory level that stays below this share of its peak does not set the time


def counter_effects(mixes: Mixes, attached: Attached) -> list[CounterEffect]:
    """For the counters that are above zero on every mix that has a weight. They add up to the counter's change."""
    weights = mixes.weights
    if weights is None or not (attached.configs or mixes.workload.trials.counters):
        return []
    used = np.flatnonzero(np.abs(weights).sum(axis=0))
    columns = _logged(mixes, used) | _profiled(mixes, used, attached)
    effects = []
    for counter in COUNTERS:
        if counter in columns and _usable(columns[counter]):
            changes = (-weights[:, used] @ np.log(columns[counter])).round(12) + 0.0
            effects += [
                CounterEffect(names, counter, change)
                for names, change in zip(mixes.names, changes.tolist(), strict=True)
            ]
    return effects


def counters_alone(mixes: Mixes, attached: Attached) -> list[Counters]:
    """For each change, those of the baseline with only that change."""
    trials, alone = mixes.workload.trials, mixes.singles()[0]
    if not (attached.configs or trials.counters):
        return [Counters()] * len(alone)
    logged = (
        Counters() if index == NOT_TRIED else trial_counters(trials, mixes.workload.rows[index])
        for index in mixes.index[alone]
    )
    return [attached.of(config) or own for config, own in zip(mixes.configs(alone), logged, strict=True)]


def drivers_of(case: Case) -> dict[str, int]:
    """The counters that can have set this kernel's time. Others may move with it and cause nothing."""
    sides = [side.counters for side in (case.before, case.after) if side]

    def loaded(*names: str) -> bool:
        name = next((name for name in names if all(side.has(name) for side in sides)), None)
        return name is None or max(side[name] for side in sides) >= LOADED

    verdict = case.before.verdict if case.before else None
    waiting = verdict is None or verdict.is_idle
    matters = {
        "dram_bytes": loaded("dram_util"),
        "l2_bytes": loaded("l2_util", "memory_util"),
        "occupancy": waiting,
        "cycles_per_issue": waiting,
    }
    return {name: direction for name, direction in DRIVERS.items() if matters.get(name, True)}


def main_effects(effects: list[CounterEffect], drivers: dict[str, int], log_gain: float) -> list[CounterEffect]:
    """Of one change's effects, the largest in the direction that accounts for its gain or its loss."""

    def strength(effect: CounterEffect) -> float:
        return effect.log_change * drivers.get(effect.counter, 0) * math.copysign(1, log_gain)

    notable = [effect for effect in effects if strength(effect) >= NOTABLE_CHANGE]
    return sorted(notable, key=strength, reverse=True)[:MOST_LINKS]


def cuts_work(effects: list[CounterEffect]) -> bool | None:
    """Whether one change's effects leave the cores less to do; None where their work is not known."""
    work = [effect.log_change for effect in effects if effect.counter in ("instructions", "compute_busy_us")]
    return min(work) <= -NOTABLE_CHANGE if work else None


def explains_time(effects: list[CounterEffect]) -> bool:
    return any(effect.counter in DRIVERS for effect in effects)


def _usable(values: Floats) -> bool:
    return bool(((values > 0) & np.isfinite(values)).all())


def _logged(mixes: Mixes, used: np.ndarray) -> dict[str, Floats]:
    index = mixes.index[used]
    if (index == NOT_TRIED).any():
        return {}
    rows = mixes.workload.rows[index]
    return {name: values[rows] for name, values in mixes.workload.trials.counters.items()}


def _profiled(mixes: Mixes, used: np.ndarray, attached: Attached) -> dict[str, Floats]:
    if not attached.configs:
        return {}
    launches = [counters for config in mixes.configs(used) if (counters := attached.of(config))]
    if len(launches) < len(used):
        return {}
    return {name: np.array([counters[name] for counters in launches]) for name in launches[0].values}
