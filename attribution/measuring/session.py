"""One sitting of `measure`: which workload and which run come next, and when to stop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple

from attribution.measuring.choice import Step, next_step
from attribution.measuring.measurement import MISPLACED, Measurement, Question
from attribution.measuring.runs import Key, Run, key_of
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.values import Config
from attribution.text.strings import clipped, printable

FEWEST_TO_BEGIN = 8  # runs that must be left for another workload to be begun; they remove about half its doubt
LOYALTY = 2  # how much more another workload must promise, as each change of workload costs a reference
MOST_BROKEN = 3  # failures in a row of configurations that should run
STARTLING = math.log(1.5)  # a lead that has the times reviewed for a kernel that did no work
LONGEST_FAILURE = 200
SHORTEST_US, LONGEST_US = 1e-9, 1e15


@dataclass
class Subject:
    """A workload to measure."""

    key: str
    values: Config  # its labels and its shape
    question: Question
    doubt: float = 1  # the share of its gain that the log alone may misplace
    runs: list[Run] = field(default_factory=list)


class Turn(NamedTuple):
    subject: Subject
    step: Step

    @property
    def values(self) -> Config:
        return self.subject.values | self.step.config


class Session:
    """Ask for `next_turn`, time it, and `record` the result."""

    def __init__(self, subjects: list[Subject], budget: int, done: int = 0, warm_up: int = 0) -> None:
        """`done` runs of the budget are spent. Each configuration first has `warm_up` runs that are not counted."""
        self.subjects, self.budget, self.done, self._warm_up = subjects, budget, done, warm_up
        self.sitting = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
        self.barred: Callable[[Subject], frozenset[Key]] = lambda subject: subject.question.barred
        self._plans: dict[str, tuple[Measurement, Step | None]] = {}
        self._current: Subject | None = None
        self._broken, self._given_up = 0, set[str]()

    @property
    def is_settled(self) -> bool:
        return all(subject.runs and not self._plan(subject)[1] for subject in self.subjects)

    def measurement(self, subject: Subject) -> Measurement:
        return self._plan(subject)[0]

    def next_turn(self) -> Turn | None:
        if self.done >= self.budget or self._promise(subject := max(self.subjects, key=self._promise)) < 0:
            return None
        if subject is not self._current:
            self._plans.pop(subject.key, None)  # made when its references were fresher
        self._current, step = subject, self._plan(subject)[1]
        return Turn(subject, self._warmed(subject, step)) if step else self.next_turn()

    def record(self, turn: Turn, outcome: float | Message) -> Run:
        if not isinstance(outcome, Message) and not SHORTEST_US < outcome < LONGEST_US:
            outcome = Message("measure.not_a_time", given=f"{outcome:g}")
        self.done += 1
        run = Run(turn.step.config, turn.step.purpose, self.done, self.sitting, None)
        if isinstance(outcome, Message):
            run = replace(run, failure=clipped(printable(str(outcome)), LONGEST_FAILURE))
        else:
            run = replace(run, time_us=float(f"{outcome:.9g}"))
        turn.subject.runs.append(run)
        return run

    def review(self, subject: Subject) -> None:
        """Once its last run is saved. Stops where the benchmark is broken, so that the budget is not spent on that."""
        run, before = subject.runs[-1], self._plans.pop(subject.key)[0]
        if run.time_us:
            self._broken = 0
            if before.has_answer and before.log_time(before.best) - math.log(run.time_us) > STARTLING:
                subject.question = replace(subject.question, barred=self.barred(subject))
            return
        self._broken += run.key in {key_of(subject.question.baseline), *before.ran}
        if hopeless := self._hopeless(subject, run):
            self._given_up.add(subject.key)
        if self._broken >= MOST_BROKEN or len(self._given_up) == len(self.subjects):
            raise InputError(Message(f"measure.{hopeless or 'broken'}", config=run.config, cause=run.failure))

    def _hopeless(self, subject: Subject, failed: Run) -> str | None:
        question, own = subject.question, [run for run in subject.runs if run.sitting == self.sitting]
        if not any(run.time_us for run in own):
            return "baseline_fails"
        is_lost = failed.key == key_of(question.target) and failed.key in self.measurement(subject).failed
        return "target_fails" if is_lost and question.earlier.workload is None else None

    def _plan(self, subject: Subject) -> tuple[Measurement, Step | None]:
        if subject.key not in self._plans:
            measurement = Measurement(subject.question, tuple(subject.runs), self.sitting, self.done + 1)
            self._plans[subject.key] = measurement, next_step(measurement)
        return self._plans[subject.key]

    def _promise(self, subject: Subject) -> float:
        """The doubt that its next run should remove. Negative where it is to have none."""
        if subject.key in self._given_up:
            return -1
        if not subject.runs:
            has_room = self.budget - self.done >= FEWEST_TO_BEGIN or self._current is None
            return subject.doubt / MISPLACED / FEWEST_TO_BEGIN / 2 if has_room else -1
        step = self._plan(subject)[1]
        return max(step.worth, 0) * (LOYALTY if subject is self._current else 1) if step else -1

    def _warmed(self, subject: Subject, step: Step) -> Step:
        """A sitting begins each workload with a warm-up of its baseline."""
        own = [run for run in subject.runs if run.sitting == self.sitting]
        if not own:
            return Step(subject.question.baseline, "warm-up")
        is_cold = sum(run.key == key_of(step.config) for run in own) < self._warm_up
        return step._replace(purpose="warm-up") if is_cold else step
