"""A step's steady times, and what fills the part of an iteration that its operators do not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from attribution.journey import timeline
from attribution.journey.groups import IterationWork, cells
from attribution.journey.report import ChangeKind, LeftOut, Timer
from attribution.records.messages import Message
from attribution.records.profile import Profile
from attribution.records.readings import Breakdown
from attribution.timing.steady import SteadyState, Time, Times, steady_state

TIMERS: tuple[Timer, ...] = ("unprofiled", "profiled", "kernel")  # the most trusted first
SAME_WORK = 0.001
Measure = Literal["median", "mean", "elapsed", "busy"]


class IterationPart(NamedTuple):
    kind: ChangeKind
    label: Message


COMMUNICATION = IterationPart("communication", Message("part.communication"))
WAITING = IterationPart("communication", Message("part.waiting"))
HIDDEN = IterationPart("communication", Message("part.hidden"))
GAPS = IterationPart("host", Message("part.gaps"))
FRAMEWORK = IterationPart("host", Message("part.framework"))
COPIES = IterationPart("host", Message("part.copies"))
CONCURRENT = IterationPart("host", Message("part.concurrent"))
COMPUTING = IterationPart("changed", Message("part.computing"))
UNEXPLAINED = IterationPart("unexplained", Message("part.unexplained"))


@dataclass(frozen=True)
class StepTiming:
    times: dict[Timer, Time] = field(default_factory=dict)
    operators_us: float = 0
    parts: dict[IterationPart, float] = field(default_factory=dict)  # overlap counts negatively
    rest: IterationPart = UNEXPLAINED  # what is left of a step; only a timeline shows that it is idle time
    other_measures: dict[tuple[Timer, Measure], Time] = field(default_factory=dict)  # a slowdown can hide from one
    left_out: list[LeftOut] = field(default_factory=list)
    ahead_us: dict[Timer, float] = field(default_factory=dict)  # of the slowest rank, whose `times` these are

    @property
    def timer(self) -> Timer:
        return next(timer for timer in TIMERS if timer in self.times)

    @property
    def covering_timer(self) -> Timer:
        """The best one that the profile fits in. A latency can be shorter than the profiled kernels."""
        fitting = (timer for timer in TIMERS if timer in self.times and self.parts_of(timer).get(UNEXPLAINED, 0) >= 0)
        return next(fitting, self.timer) if self.timer == "unprofiled" else self.timer

    @property
    def latency_us(self) -> float | None:
        return self.times["unprofiled"].us if "unprofiled" in self.times else None

    @property
    def own_us(self) -> float:
        """The profile's time, less what this rank spent on communication alone."""
        if "profiled" not in self.times:
            return self.operators_us or self.times[self.timer].us
        return self.times["profiled"].us - sum(self.parts.get(part, 0) for part in (COMMUNICATION, WAITING, HIDDEN))

    def parts_of(self, timer: Timer) -> dict[IterationPart, float]:
        """With the operators, they add up to that timer's time."""
        parts = dict(self.parts)
        if timer == "kernel":
            communication = self.times[timer].us - self.ahead_us.get(timer, 0) - self.operators_us
            waiting = min(parts.get(WAITING, 0), communication)
            parts = {COMMUNICATION: communication - waiting, WAITING: waiting} if COMMUNICATION in parts else {}
        if ahead := self.ahead_us.get(timer):
            parts[WAITING] = parts.get(WAITING, 0) + ahead
        rest = self.times[timer].us - self.operators_us - sum(parts.values())
        return parts if timer == "kernel" else parts | {self.rest if rest >= 0 else UNEXPLAINED: rest}


def common_timer(before: StepTiming, after: StepTiming) -> Timer | None:
    """A speedup comes from one timer: a profiler alone can double a step."""
    return next((timer for timer in TIMERS if timer in before.times and timer in after.times), None)


def with_latency(timing: StepTiming, repeats_us: Sequence[float]) -> StepTiming:
    """A latency is the median of its warm repeats."""
    if not repeats_us:
        return timing
    steady = steady_state(repeats_us)
    return replace(
        timing,
        times={"unprofiled": steady.median(repeats_us), **timing.times},
        other_measures=timing.other_measures | {("unprofiled", "mean"): steady.mean(repeats_us)},
        left_out=[*_left_out("unprofiled", SteadyState(steady.cold, []), np.array(repeats_us)), *timing.left_out],
    )


def timing_of_breakdowns(breakdowns: Sequence[Breakdown]) -> StepTiming:
    """Where the profiler itself divided each iteration's time."""
    if not any(one.step_us for one in breakdowns):
        return StepTiming()
    times = np.array([one.step_us for one in breakdowns])
    steady = steady_state(times)
    compute, exposed, hidden, _ = np.array(breakdowns)[steady.kept(len(times))].mean(axis=0).tolist()
    parts = {COMMUNICATION: exposed + hidden, HIDDEN: -hidden, COMPUTING: compute}
    others: dict[tuple[Timer, Measure], Time] = {("profiled", "median"): steady.median(times)}
    return StepTiming({"profiled": steady.mean(times)}, 0, parts, GAPS, others, _left_out("profiled", steady, times))


def steady_work(
    profile: Profile, iterations: int, breakdowns: Sequence[Breakdown], by_timeline: bool
) -> tuple[IterationWork, StepTiming]:
    """Both without the cold and stalled iterations. `by_timeline` times a profile that has no step times of its own."""
    busy, elapsed = timeline.busy_times(profile), np.zeros(0)
    steps = np.array(profile.iteration_us or [one.step_us for one in breakdowns])
    if not steps.any() and timeline.has_timeline(profile):
        elapsed = timeline.elapsed_times(profile)
        steps = elapsed if by_timeline else steps
    timer: Timer = "profiled" if steps.any() else "kernel"
    series = steps if steps.any() else busy
    steady = _steady(profile, series, busy)
    own = steady if len(series) == len(busy) else steady_state(busy)
    work = _without(IterationWork(profile, iterations), own)

    def per_iteration(time: Time, repeats: Times) -> Time:
        """A stated count may differ from the number of marks."""
        return time._replace(us=time.us * len(repeats) / iterations)

    times: dict[Timer, Time] = {"profiled": per_iteration(steady.mean(steps), steps)} if steps.any() else {}
    times["kernel"] = own.mean(busy)._replace(us=work.time_of(work.rows))
    others: dict[tuple[Timer, Measure], Time] = {("kernel", "median"): per_iteration(own.median(busy), busy)}
    others[timer, "median"] = per_iteration(steady.median(series), series)
    if len(elapsed) and by_timeline:
        others[timer, "busy"] = per_iteration(own.mean(busy), busy)
    elif len(elapsed) and profile.iteration_of is not None:
        others[timer, "elapsed"] = per_iteration(steady_state(elapsed).median(elapsed), elapsed)
    parts, rest = _parts(work, breakdowns)
    return work, StepTiming(times, work.time_of(work.compute), parts, rest, others, _left_out(timer, steady, series))


def _steady(profile: Profile, series: Times, busy: Times) -> SteadyState:
    """An iteration that launches more than most do did more work, and did not stall."""
    if len(series) != len(busy):
        return steady_state(series)
    launches = IterationWork(profile, 1).by_iteration(None)
    return steady_state(series, launches <= np.sort(launches)[(len(launches) - 1) // 2])


def _without(whole: IterationWork, steady: SteadyState) -> IterationWork:
    """Where only the host was slow, the kernels of every iteration count."""
    if not (steady.cold or steady.stalls):
        return whole
    kept = whole.without(steady)
    if whole.profile.start_us is None or whole.launches_of(whole.rows) != kept.launches_of(kept.rows):
        return kept
    busy = [timeline.busy_us(work, work.rows, work.copies) for work in (whole, kept)]
    return whole if math.isclose(*busy, rel_tol=SAME_WORK) else kept


def _left_out(timer: Timer, steady: SteadyState, times: Times) -> list[LeftOut]:
    cold = [LeftOut(timer, "cold", 1, steady.cold, float(times[: steady.cold].max()))] if steady.cold else []
    return [*cold, *(LeftOut(timer, "stall", stall + 1, 1, float(times[stall])) for stall in steady.stalls)]


def _parts(work: IterationWork, breakdowns: Sequence[Breakdown]) -> tuple[dict[IterationPart, float], IterationPart]:
    parts = {part: time for part, time in timing_of_breakdowns(breakdowns).parts.items() if part != COMPUTING}
    if len(work.communication):
        parts[COMMUNICATION] = work.time_of(work.communication)
    timed = work.profile.start_us is not None
    on_device = breakdowns or (timed and (work.profile.streams is not None or not work.profile.iteration_us))
    rest = GAPS if on_device else FRAMEWORK if timed or work.profile.on_host else UNEXPLAINED
    return parts | (_overlaps(work) if timed else {}), rest


def _overlaps(work: IterationWork) -> dict[IterationPart, float]:
    """Each moment counts once: for computation if any ran, else for communication, else for a copy."""
    computing, busy = timeline.busy_us(work, work.compute), timeline.busy_us(work, work.rows)
    parts = {COPIES: timeline.busy_us(work, work.rows, work.copies) - busy}
    if len(work.communication):
        parts[HIDDEN] = busy - computing - work.time_of(work.communication)
    streams = work.profile.streams
    if streams is None or len(set(cells(streams, work.compute))) > 1:
        parts[CONCURRENT] = computing - work.time_of(work.compute)
    return {part: time for part, time in parts.items() if abs(time) > 1e-6 * busy}
