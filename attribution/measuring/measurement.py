"""What the runs on one workload say so far. It is a function of the runs alone, so a file of them gives it again."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from attribution.measuring.earlier import Earlier
from attribution.measuring.estimate import Estimate
from attribution.measuring.runs import Key, Run, key_of
from attribution.measuring.span import Span
from attribution.measuring.times import Times, fit_times
from attribution.records.values import Config
from attribution.split.trust import misplaced
from attribution.timing.noise import DRIFT, luck

SURE = 2  # deviations to take the lead, which is then checked again and again, as the best is a reference
CHANCES = 5  # that a gain gets to stand out as the runs come in
LEAST_LEAD = 0.01  # in log time: less is not worth starting again for
# The aims, chosen on the sweeps in docs/measuring.md.
MISPLACED, GAIN_SPREAD = 0.012, 0.008  # the share of the gain; the deviation of its logarithm
FINEST = 0.001  # a deviation that no contribution need go under
FEWEST_REPEATS = 5


@dataclass(frozen=True)
class Question:
    baseline: Config
    target: Config
    earlier: Earlier = field(default_factory=Earlier)
    barred: frozenset[Key] = frozenset()  # suspects: whatever their times, they count as failures
    takes_others: bool = True  # whether the log's runners-up may take the target's place


class Measurement:
    """Past `has_answer`, it needs a time of the baseline."""

    def __init__(self, question: Question, runs: Sequence[Run], sitting: str, next_number: int) -> None:
        self.question, self.runs, self.sitting, self.next_number = question, runs, sitting, next_number
        self.counted = [run for run in runs if run.purpose != "warm-up" and run.key not in question.barred]
        self.counted = [*self._warm_start(), *self.counted]
        self.ran = {run.key for run in self.counted if run.time_us}

    @cached_property
    def failed(self) -> dict[Key, Run]:
        """Once something that runs has also failed, the benchmark is known to be flaky, and it takes two failures.

        The target gets another chance in each sitting.
        """
        target, runs = key_of(self.question.target), {run.key for run in self.runs if run.time_us}
        failures = [run for run in self.counted if not run.time_us]
        is_flaky = any(run.key in runs for run in failures)
        counts = Counter(run.key for run in failures if run.key != target or run.sitting == self.sitting)
        failed = {run.key: run for run in failures if run.key not in runs and counts[run.key] > is_flaky}
        return failed | {run.key: run for run in self.runs if run.key in self.question.barred}

    def has_tried(self, config: Config) -> bool:
        return key_of(config) in self.ran or key_of(config) in self.failed

    @property
    def has_answer(self) -> bool:
        return key_of(self.question.baseline) in self.ran and self.has_tried(self.question.target)

    @cached_property
    def times(self) -> Times:
        return fit_times(self.counted, self.next_number)

    def log_time(self, config: Config) -> float:
        """NaN where it has none."""
        return float(self.times.log_time[self.times.place_of(config)]) if key_of(config) in self.ran else math.nan

    @cached_property
    def leaders(self) -> list[Config]:
        """The target, then each configuration that beat the one before it. Without a target, the baseline."""
        times, question = self.times, self.question
        chain = [times.places.get(key_of(question.target), self.start)]
        for place in range(len(times.configs)):
            lead, spread = times.lead(place, chain[-1])
            if lead > max(SURE * spread, LEAST_LEAD):
                chain.append(place)
        return [times.configs[place] for place in chain]

    @property
    def best(self) -> Config:
        return self.leaders[-1]

    @property
    def start(self) -> int:
        return self.times.place_of(self.question.baseline)

    @cached_property
    def gain(self) -> tuple[float, float]:
        """In log time, and its deviation."""
        return self.times.lead(self.times.place_of(self.best), self.start)

    @property
    def is_faster(self) -> bool:
        return self.gain[0] > self.luck

    @property
    def luck(self) -> float:
        """The gain that noise could give. A best that was picked among today's runs had more chances."""
        return luck(self.gain[1], CHANCES if len(self.leaders) == 1 else CHANCES * len(self.ran))

    @property
    def is_lead_sure(self) -> bool:
        """Whether the best, picked among today's runs, beats the target by more than luck. The target must have run."""
        lead, spread = self.times.lead(self.times.place_of(self.best), self.times.place_of(self.question.target))
        return lead >= luck(spread, CHANCES * len(self.ran))

    @cached_property
    def estimate(self) -> Estimate:
        """The best must differ from the baseline."""
        spans = (Span(self.question.baseline, far) for far in [self.question.target, *self.leaders])
        span = next(span for span in spans if span.bits(self.best) is not None)
        failed = [run.config for run in self.failed.values()]
        return Estimate(span, self.best, self.times, failed, self.question.earlier)

    @property
    def misplaced(self) -> float:
        """The share of the gain that is expected to be credited to the wrong parameter."""
        return float(misplaced(self.estimate.spread, self.gain[0])) if len(self.estimate.spread) > 1 else 0

    @property
    def is_settled(self) -> bool:
        if self.times.freedom < FEWEST_REPEATS or self.gain[1] > GAIN_SPREAD:
            return False
        return not self.is_faster or self.misplaced <= MISPLACED or self.estimate.spread.max() <= FINEST

    def _warm_start(self) -> list[Run]:
        """The first warm-up stands in until the baseline is timed, if the log's speedup shows that it was not cold."""
        question, timed = self.question, {run.key: run for run in reversed(self.counted) if run.time_us}
        first, target = next((run for run in self.runs if run.time_us), None), timed.get(key_of(question.target))
        if not (first and target and first.sitting == target.sitting and first.key == key_of(question.baseline)):
            return []
        logged = question.earlier.log_time(question.baseline) - question.earlier.log_time(question.target)
        is_warm = abs(math.log((first.time_us or 1) / (target.time_us or 1)) - logged) < SURE * math.sqrt(2) * DRIFT
        return [first] if is_warm and first.key not in timed else []
