"""One step alone: where its time goes, its operators on a roofline, and what to tune first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from attribution.hardware.alerts import kernel_findings
from attribution.hardware.bottleneck import verdict_of
from attribution.hardware.launches import Counters
from attribution.hardware.points import point_of
from attribution.hardware.why import Diagnosis
from attribution.journey import findings, steadiness
from attribution.journey.counters import MATTERS, counters_in
from attribution.journey.groups import Group, IterationWork, Rows, cells, split
from attribution.journey.measured import MeasuredStep
from attribution.journey.problems import profiled_problem
from attribution.journey.ranks import rank_times
from attribution.journey.report import Hotspot, ProfiledShape, StepProfile, Timer
from attribution.journey.timing import COMMUNICATION, COPIES, GAPS, HIDDEN, WAITING, IterationPart, StepTiming
from attribution.records.findings import Finding
from attribution.records.messages import NOTHING, Message, paragraph
from attribution.records.profile import OUTSIDE, Profile
from attribution.records.roofline import Point, Roofs, device_roofs
from hwmodel.devices import Device
from hwmodel.dtypes import TF32_KERNEL
from hwmodel.precisions import precision_of
from hwmodel.roofline import roof_name

EXAMINED, SHAPES, PLOTTED, ADVISED = 30, 60, 40, 6  # how many operators, shapes of each, points and pieces of advice
VISIBLE = 0.01  # of the longest point's time: shorter launches would only stretch the axes
MATCHED = 12  # shapes of each operator
WORTH = 0.01  # of the step
USEFUL = ("matrix_util", "vector_util", "dram_util", "load_util", "store_util")
REMEDIES = {
    GAPS: paragraph([Message("hotspot.idle"), findings.FEWER_LAUNCHES]),
    COPIES: Message("hotspot.copies"),
    COMMUNICATION: Message("hotspot.communication"),
}


class PlacedOperator(NamedTuple):
    point: Point
    operator: Message
    sizes: str
    time_us: float  # per iteration

    @property
    def saving_us(self) -> float:
        return self.time_us * max(0, 1 - (self.point.share_of_roof or 1))


def profile_of(step: MeasuredStep, device: Device | None) -> StepProfile | None:
    work, timer = step.work, step.timing.covering_timer
    if work is None:
        return None
    total, calls = step.timing.times[timer].us, _by_operator_call(work.profile)
    by_shape = {group: _by_shape(work, calls, group) for group in work.by_operator[:EXAMINED]}
    placed = {group: _on_roofline(work, calls, group, own, device) for group, own in by_shape.items()}
    spots = [
        _operator(work, group, total, placed.get(group), _profiled_shapes(work, calls, group, by_shape.get(group, [])))
        for group in work.by_operator
    ]
    parts = step.timing.parts_of(timer)
    spots += [_part(part, time, step.timing, timer) for part, time in parts.items() if abs(time) > 1e-9 * total]
    longest = sorted((shape for shapes in placed.values() for shape in shapes), key=lambda shape: -shape.time_us)
    plotted = [shape for shape in longest[:PLOTTED] if shape.time_us >= VISIBLE * longest[0].time_us]
    points = [shape.point for shape in plotted]
    return StepProfile(
        step.position,
        timer,
        total,
        sorted(spots, key=lambda spot: -spot.time_us),
        [_with_outcome(spot, timer, total) for spot in _to_tune(spots, total)],
        points,
        [shape.operator for shape in plotted],
        _roofs(work.profile, device, points),
        {name: times for held in step.files.readings for name, times in held.fusion_passes.items()},
        _notes(step, work, device, bool(points)),
        [*findings.of_step(step), *_kernel_findings(work, total)],
        rank_times(step.ranks),
    )


def _by_operator_call(profile: Profile) -> Profile:
    """An operator's work is done once per call, however many kernels the call launches."""
    if profile.operator_calls is None:
        return profile
    calls = (profile.operator_calls < 0).astype(np.int64)
    calls[np.unique(profile.operator_calls, return_index=True)[1]] = 1
    return replace(profile, calls=calls)


def _by_shape(work: IterationWork, calls: Profile, group: Group) -> list[Rows]:
    """The longest first."""
    if not (calls.counters or calls.shapes):
        return []
    columns = [column for column in (calls.shapes, calls.output_shapes, calls.dtypes) if column]
    shapes = (
        split(group.rows, zip(*(cells(column, group.rows) for column in columns), strict=True))
        if columns
        else {(): group.rows}
    )
    return sorted(shapes.values(), key=lambda rows: -work.time_of(rows))[:SHAPES]


def _profiled_shapes(work: IterationWork, calls: Profile, group: Group, shapes: list[Rows]) -> list[ProfiledShape]:
    found = []
    for rows in shapes[:MATCHED] if calls.counts_launches else ():
        inputs, outputs, dtypes = (
            own[rows[0]] if own else None for own in (calls.shapes, calls.output_shapes, calls.dtypes)
        )
        count = int(calls.calls[rows].sum()) / work.iterations
        if inputs and count and (problem := profiled_problem(group.name, inputs, outputs, dtypes)):
            found.append(ProfiledShape(problem, _sizes(inputs), work.time_of(rows), count))
    return found


def _on_roofline(
    work: IterationWork, calls: Profile, group: Group, shapes: list[Rows], device: Device | None
) -> list[PlacedOperator]:
    """One point per shape."""
    placed = []
    for rows in shapes:
        sizes = _sizes(calls.shapes[rows[0]] if calls.shapes else None)
        label = Message("part.with_sizes", name=group.label, sizes=sizes) if sizes else group.label
        point = point_of(calls, rows, label, device)
        placed.append(PlacedOperator(point, group.label, sizes, work.time_of(rows)))
    return [shape for shape in placed if shape.point.placed]


def _sizes(shapes: str | None) -> str:
    """The first two inputs, leaving out a vector of weights."""
    first, *others = (shapes or "").replace(",", "×").split(";")[:2]
    return " · ".join([first, *(sizes for sizes in others if "×" in sizes and sizes != first)])


def _roofs(profile: Profile, device: Device | None, points: Sequence[Point]) -> Roofs:
    """Those of the number formats that the profile uses, and those that its points lie under."""
    roofs, overhead = device_roofs(device), {point.attainable_gflops for point in points}
    used = {precision_of(dtypes) for dtypes in set(profile.dtypes or ())} | {"fp32"}
    used |= {"fp16"} if "bf16" in used else set()
    used |= {"tf32"} if any(map(TF32_KERNEL.search, set(profile.names))) else set()
    wanted = {roof_name(precision) for precision in used if precision}
    wanted |= {name for name, peak in roofs.gflops.items() if peak in overhead}
    kept = {name: peak for name, peak in roofs.gflops.items() if name in wanted or not profile.dtypes}
    return Roofs(kept or roofs.gflops, roofs.gb_per_s, roofs.source)


def _operator(
    work: IterationWork, group: Group, total_us: float, placed: list[PlacedOperator] | None, shapes: list[ProfiledShape]
) -> Hotspot:
    counters = Counters() if placed is None else counters_in(work, group.rows)
    verdict = verdict_of(counters)
    saving, advice = _headroom(group, placed or [], counters, total_us)
    return Hotspot(
        group.label,
        group.name,
        group.time_us,
        group.time_us / total_us,
        group.launches,
        saving_us=saving,
        advice=paragraph([advice, _limit(verdict)]),
        verdict=verdict,
        kernels=[] if placed is None else work.kernels_of(group.rows),
        shapes=shapes,
    )


def _limit(verdict: Diagnosis | None) -> Message | None:
    if verdict is None:
        return None
    return verdict.summary if verdict.is_idle else Message("hotspot.limit", unit=verdict.title)


def _headroom(
    group: Group, placed: Sequence[PlacedOperator], counters: Counters, total_us: float
) -> tuple[float | None, Message]:
    if judged := [shape for shape in placed if shape.point.share_of_roof]:
        saving, time = sum(shape.saving_us for shape in judged), sum(shape.time_us for shape in judged)
        worst = max(judged, key=lambda shape: shape.saving_us)
        start = Message("hotspot.start_with", sizes=worst.sizes) if len(judged) > 1 and worst.sizes else None
        in_memory = 2 * sum(shape.time_us for shape in judged if shape.point.bound == "memory") > time
        roof = Message("hotspot.memory_roof" if in_memory else "hotspot.compute_roof", share=1 - saving / time)
        return saving, paragraph([roof, start])
    if busiest := max((counters[name] for name in USEFUL if counters.has(name)), default=0):
        return group.time_us * max(0, 1 - busiest), Message("hotspot.busiest", share=busiest)
    return None, Message("hotspot.unknown", share=group.time_us / total_us)


def _part(part: IterationPart, time_us: float, timing: StepTiming, timer: Timer) -> Hotspot:
    saving, advice = time_us if part in REMEDIES else None, REMEDIES.get(part, NOTHING)
    if part == COMMUNICATION:
        saving = max(time_us + timing.parts.get(HIDDEN, 0), 0)
        advice = Message("hotspot.transfer") if WAITING in timing.parts else advice
    elif part == GAPS and timer == "profiled":
        saving, advice = None, paragraph([Message("hotspot.widened"), findings.UNPROFILED])
    return Hotspot(part.label, "", time_us, time_us / timing.times[timer].us, 0, part.kind, saving, advice)


def _to_tune(spots: Sequence[Hotspot], total_us: float) -> list[Hotspot]:
    """Where the headroom is unknown, the whole time is its upper bound; such operators follow the known ones."""
    worth = [
        spot
        for spot in spots
        if spot.advice and (spot.time_us if spot.saving_us is None else spot.saving_us) >= WORTH * total_us
    ]
    known = sorted((spot for spot in worth if spot.saving_us), key=lambda spot: -(spot.saving_us or 0))
    unknown = [spot for spot in worth if spot.saving_us is None]
    return [*known[:ADVISED], *unknown[: max(1, ADVISED // 2 - len(known))]]


def step_after(timer: Timer, total_us: float, saving_us: float) -> Message | None:
    """Kernels that overlap can add up to more than the step, and then their saving says nothing of it."""
    after_us = total_us - saving_us
    return Message(f"tuned.after_{timer}", before=total_us, after=after_us) if 0 < after_us < total_us else None


def _with_outcome(spot: Hotspot, timer: Timer, total_us: float) -> Hotspot:
    if (outcome := step_after(timer, total_us, spot.saving_us or 0)) is None:
        return spot
    after_us = total_us - (spot.saving_us or 0)
    return msgspec.structs.replace(spot, after_us=after_us, advice=paragraph([spot.advice, outcome]))


def _kernel_findings(work: IterationWork, total_us: float) -> list[Finding]:
    large = [group for group in work.by_operator if group.time_us >= MATTERS * total_us]
    return [found for group in large for found in kernel_findings(group.label, counters_in(work, group.rows), None)]


def _notes(step: MeasuredStep, work: IterationWork, device: Device | None, has_points: bool) -> list[Message]:
    notes = [*step.files.notes, *work.profile.notes, *(note for held in step.files.readings for note in held.notes)]
    if outside := int((work.iteration_of == OUTSIDE).sum()):
        notes.append(Message("hotspot.outside_steps", count=outside))
    notes += steadiness.left_out_sentences(step.step)
    if has_points and device is None:
        notes.append(
            Message("hotspot.unknown_device" if step.step.device else "hotspot.no_device", name=step.step.device)
        )
    return list(dict.fromkeys(notes))
