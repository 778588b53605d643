"""A step with its files read together: its work, its times and its readings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec.structs import replace as replace_fields

from attribution.journey import repeats, timeline
from attribution.journey.groups import IterationWork
from attribution.journey.iterations import Capture, Count, count_iterations
from attribution.journey.options import JourneyOptions, StepOptions
from attribution.journey.rank_files import RankFiles, by_rank
from attribution.journey.ranks import MeasuredRank, Ranks, slowest, timing_on, with_waiting
from attribution.journey.report import Step
from attribution.journey.sources import StepFiles, main_profile
from attribution.journey.timing import StepTiming, steady_work, timing_of_breakdowns, with_latency
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.metrics import LATENCY
from attribution.records.profile import Profile
from attribution.records.units import US_PER_MS

SHORTEST_US, LONGEST_US = 1e-6, 1e15
MOST_COSINE = 1.01  # more is no rounding error, but a percentage


@dataclass(frozen=True)
class MeasuredStep:
    position: int
    step: Step
    files: StepFiles
    ranks: Ranks
    rank: int | None  # whose work is shown

    @property
    def title(self) -> str:
        return self.step.title

    @property
    def work(self) -> IterationWork | None:
        return self.ranks[self.rank].work

    @cached_property
    def timing(self) -> StepTiming:
        return timing_on(self.ranks, self.rank)

    def on(self, rank: int | None) -> "MeasuredStep":
        return replace(self, rank=rank) if rank != self.rank and rank in self.ranks and self.ranks[rank].work else self


@dataclass(frozen=True)
class _Recorded:
    """One rank of a step."""

    files: RankFiles
    given: StepOptions

    @cached_property
    def profile(self) -> Profile | None:
        return main_profile(self.files.profiles)

    @property
    def marked(self) -> int | None:
        return (self.profile.iterations if self.profile is not None else None) or len(self.files.breakdowns) or None

    @property
    def latencies_us(self) -> list[float]:
        if LATENCY in self.given.readings:
            return [self.given.readings[LATENCY] * US_PER_MS]
        held = next((held for held in reversed(self.files.readings) if held.values.get(LATENCY)), None)
        return [time * US_PER_MS for time in held.latencies_ms or [held.values[LATENCY]]] if held else []

    def measured(self, count: Count | None, by_timeline: bool) -> MeasuredRank:
        work, timing = None, timing_of_breakdowns(self.files.breakdowns)
        if self.profile is not None and count and len(IterationWork(self.profile, 1).rows):
            iterations = count.iterations if count.basis == "given" else self.marked or count.iterations
            profile = repeats.numbered(self.profile, iterations, is_stated=count.basis != "inferred")
            work, timing = steady_work(profile, iterations, self.files.breakdowns, by_timeline)
        return MeasuredRank(work, with_latency(timing, self.latencies_us))


def measure(steps: Sequence[StepFiles], options: JourneyOptions) -> list[MeasuredStep]:
    """The steps that have a time."""
    recorded = [
        {rank: _Recorded(files, _given(step, options)) for rank, files in by_rank(step.records).items()}
        for step in steps
    ]
    captures = [_capture(step.name, [*ranks.values()]) for step, ranks in zip(steps, recorded, strict=True)]
    counts = count_iterations(captures, options)
    by_timeline = _needs_timeline([rank for ranks in recorded for rank in ranks.values()])
    return [
        _measured(position, step, {n: rank.measured(count, by_timeline) for n, rank in ranks.items()}, count, options)
        for position, (step, ranks, count) in enumerate(zip(steps, recorded, counts, strict=True))
    ]


def untimed_step(files: StepFiles, options: JourneyOptions, profile: Profile | None = None) -> Step:
    given = _given(files, options)
    readings = dict(profile.readings) if profile is not None else {}
    for values in (*(held.values for held in files.readings), given.readings):
        readings |= values
    if readings.get("cosine", 0) > MOST_COSINE:
        readings["cosine"] /= 100
    named = [profile.device if profile is not None else None, options.device, *(held.device for held in files.readings)]
    return Step(
        files.name,
        given.title or files.name,
        kernel_us=None,
        step_us=None,
        step_basis=None,
        launches=None,
        device=next(filter(None, named), None),
        readings=readings,
        note=given.note or files.note,
        files=files.files,
    )


def _given(files: StepFiles, options: JourneyOptions) -> StepOptions:
    return options.steps.get(files.name, StepOptions())


def _capture(name: str, ranks: Sequence[_Recorded]) -> Capture:
    first = next((rank for rank in ranks if rank.profile is not None), ranks[0])
    return Capture(name, first.profile, first.marked, min(first.latencies_us, default=None))


def _needs_timeline(ranks: Sequence[_Recorded]) -> bool:
    """Where any streams overlap, no step may be judged by the sum of its kernels."""
    profiles = [(rank.profile, rank.files.breakdowns) for rank in ranks if rank.profile is not None]
    if all(profile.iteration_us or breakdowns for profile, breakdowns in profiles):
        return False
    return any(timeline.overlaps(profile) for profile, _ in profiles)


def _measured(
    position: int, files: StepFiles, ranks: Ranks, count: Count | None, options: JourneyOptions
) -> MeasuredStep:
    ranks = with_waiting({number: rank for number, rank in ranks.items() if rank.timing.times})
    if not (
        ranks and all(SHORTEST_US < us < LONGEST_US for one in ranks.values() for us, _ in one.timing.times.values())
    ):
        raise InputError(Message("steps.impossible_times", files=files.files))
    slow = slowest(ranks)
    work, timing = ranks[slow].work, timing_on(ranks, slow)
    times = {timer: time.us for timer, time in timing.times.items()}
    basis = None if timing.timer == "kernel" else timing.timer
    launches = work.launches_of(work.rows) if work and work.profile.counts_launches else None
    derived = {
        LATENCY: times[basis] / US_PER_MS if basis else None,
        "kernel_ms": times["kernel"] / US_PER_MS if work else None,
        "launches": launches,
    }
    step = untimed_step(files, options, work.profile if work else None)
    stated = {name: value for name, value in step.readings.items() if name != LATENCY}
    step = replace_fields(
        step,
        kernel_us=times.get("kernel"),
        step_us=times[basis] if basis else None,
        step_basis=basis,
        launches=launches,
        times_us=times,
        iterations=count.iterations if count else None,
        iterations_basis=count.basis if count else None,
        readings={name: value for name, value in derived.items() if value is not None} | stated,
        left_out=timing.left_out,
        ranks=len(ranks),
        slowest_rank=slow if len(ranks) > 1 else None,
    )
    return MeasuredStep(position, step, files, ranks, slow)
