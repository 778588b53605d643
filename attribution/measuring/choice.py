"""The next run on one workload: a greedy Bayesian design, with references in between."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from attribution.measuring.measurement import GAIN_SPREAD, LEAST_LEAD, MISPLACED, Measurement
from attribution.measuring.runs import Purpose, Run, key_of
from attribution.measuring.span import Span
from attribution.records.trials import Floats
from attribution.records.values import Config
from attribution.split.trust import misplaced
from attribution.timing.noise import TIE

MOST_BETWEEN = 7  # runs from one reference to the next
MOST_FAILURES = 3  # in a row, before a reference shows whether the machine still works
MOST_RUNNERS_UP = 4
AS_GOOD = 0.97  # of the most useful run's worth: one of those is drawn at random
NOTABLE = 1.3  # deviations: a mix that may beat the best earns a second run
# Deviations by which a mix is slower than foreseen, and the runs that it then takes: a repeat can be interrupted too.
IF_CALM, IF_INTERRUPTED = ((NOTABLE, 3),), ((0, 3), (NOTABLE, 4))
GAIN_WEIGHT = 0.15  # of the speedup's doubt beside the split's, each over its aim


class Step(NamedTuple):
    config: Config
    purpose: Purpose
    worth: float = math.inf  # the doubt that it is expected to remove


def next_step(measurement: Measurement) -> Step | None:
    """None once there is nothing left to learn."""
    for config in (measurement.question.target, measurement.question.baseline):
        if not measurement.has_tried(config):
            return _step(measurement, config)
    if not measurement.has_answer:
        return None
    if other := _runner_up(measurement) or _single_change(measurement):
        return _reference(measurement) or Step(other, "mix")
    if not measurement.is_settled:
        step = _most_useful(measurement)
    elif again := next(_second_looks(measurement), None):
        step = _step(measurement, again, 0)
    else:
        return None
    return reference._replace(worth=step.worth) if (reference := _reference(measurement)) else step


def is_confirmed(measurement: Measurement) -> bool:
    """Whether it is settled, and nothing is still to be timed again."""
    return measurement.is_settled and next(_second_looks(measurement), None) is None


def worths(measurement: Measurement) -> Floats:
    """Of a run of each mix."""
    estimate, (gain, spread) = measurement.estimate, measurement.gain
    split_after, gain_after = estimate.narrowing()
    worth = misplaced(estimate.spread[:, None] - split_after, gain) / MISPLACED
    worth += GAIN_WEIGHT * (spread > GAIN_SPREAD) * (spread - gain_after) / GAIN_SPREAD
    return np.where(estimate.mixes.may_run > 0, worth, -np.inf)


def _step(measurement: Measurement, config: Config, worth: float = math.inf) -> Step:
    question, key = measurement.question, key_of(config)
    if key in (key_of(question.baseline), key_of(question.target)):
        return Step(config, "baseline" if key == key_of(question.baseline) else "target", worth)
    return Step(config, "best" if key == key_of(measurement.best) else "mix", worth)


def _reference(measurement: Measurement) -> Step | None:
    """When one is due."""
    own = [run for run in measurement.counted if run.sitting == measurement.sitting]
    ends = key_of(measurement.question.baseline), key_of(measurement.best)
    seen = [run for run in own if run.time_us and run.key in ends]
    is_fresh = {run.key for run in seen} == set(ends) and measurement.next_number - seen[-1].number <= MOST_BETWEEN
    return None if is_fresh and not _keeps_failing(own) else _least_timed_end(measurement, seen)


def _keeps_failing(runs: list[Run]) -> bool:
    return not any(run.time_us for run in runs[-MOST_FAILURES:])


def _least_timed_end(measurement: Measurement, runs: list[Run]) -> Step:
    keys = [run.key for run in runs]
    ends = measurement.best, measurement.question.baseline
    return _step(measurement, min(ends, key=lambda config: keys.count(key_of(config))))


def _runner_up(measurement: Measurement) -> Config | None:
    """One of the log's fastest, if the best has turned out too slow to have beaten it."""
    earlier, times = measurement.question.earlier, measurement.times
    if not measurement.question.takes_others:
        return None
    best = measurement.log_time(measurement.best)
    shift = times.log_time[measurement.start] - earlier.log_time(measurement.question.baseline)
    has_failed = key_of(measurement.question.target) in measurement.failed
    for config in earlier.fastest(MOST_RUNNERS_UP + 1):
        if key_of(config) in measurement.ran and has_failed:
            return None
        is_due = has_failed or best - (earlier.log_time(config) + shift) > TIE + measurement.gain[1]
        if is_due and not measurement.has_tried(config):
            return config
    return None


def _second_looks(measurement: Measurement) -> Iterator[Config]:
    """What is timed again before the answer is called settled."""
    times, target = measurement.times, measurement.question.target
    best, tries = times.place_of(measurement.best), Counter(run.key for run in measurement.counted)
    if (
        key_of(target) in measurement.ran
        and not measurement.is_lead_sure
        and tries[key_of(target)] < times.counts[best]
    ):
        yield target
    leads = (times.lead(place, best) for place in range(len(times.configs)))
    rivals = [place for place, (lead, spread) in enumerate(leads) if lead > max(NOTABLE * spread, LEAST_LEAD)]
    wanted = dict.fromkeys(rivals, 3 if times.interrupted else 2)
    for deviations, runs in (IF_INTERRUPTED if times.interrupted else IF_CALM) if measurement.is_faster else ():
        wanted |= dict.fromkeys(measurement.estimate.slower_than_foreseen(deviations), runs)
    yield from (times.configs[place] for place, runs in wanted.items() if tries[key_of(times.configs[place])] < runs)


def _single_change(measurement: Measurement) -> Config | None:
    """Where the target is surely no faster and there is no log: some of its changes may gain what others lose."""
    question = measurement.question
    if measurement.is_faster or question.earlier.workload is not None or measurement.times.freedom < 2:
        return None
    span = Span(question.baseline, question.target)
    singles = map(span.config, np.eye(len(span.names), dtype=bool))
    return next((config for config in singles if not measurement.has_tried(config)), None)


def _most_useful(measurement: Measurement) -> Step:
    if not measurement.is_faster:
        end = _least_timed_end(measurement, measurement.counted)
        return end._replace(worth=max(measurement.gain[1] / GAIN_SPREAD, 1) / len(measurement.runs))
    worth = worths(measurement)
    mix = int(
        np.random.default_rng(measurement.next_number).choice(
            np.flatnonzero(worth >= min(AS_GOOD * worth.max(), worth.max()))
        )
    )
    return _step(measurement, measurement.estimate.mixes.config(mix), float(worth[mix]))
