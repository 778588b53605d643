"""PyTorch profiler traces: CUDA, ROCm and CPU only, in the 2021 layout and today's."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.timelines import torch_operators
from attribution.readers.timelines.rows import is_collective
from attribution.readers.timelines.trace_columns import Collector, Event, Events
from attribution.readers.timelines.trace_events import Spans, stream_events
from attribution.records.messages import Message
from attribution.records.profile import OUTSIDE, Profile, covered

FORMAT = "torch-trace"
OPENING = re.compile(rb'"traceEvents"\s*:\s*\[')
MARK, HOST_COLLECTIVE = "ProfilerStep", "gloo:"


class _Device(msgspec.Struct):
    id: int = 0
    name: str | None = None


class _Distributed(msgspec.Struct):
    world_size: int | None = None
    rank: int | None = None


class _Trace(msgspec.Struct, rename="camel"):
    trace_events: list[Event]
    device_properties: list[_Device] = []
    distributed_info: _Distributed | None = None
    cuda_runtime: Any = msgspec.field(name="cuda_runtime_version", default=None)


def read(source: Source, options: ReadOptions) -> Profile:
    collector = Collector()
    trace = stream_events(source, OPENING, Event, collector.add, _Trace)
    collector.add(trace.trace_events)
    kernels, operators, annotations = map(collector.events, ("kernel", "operator", "annotation"))
    marks = _marks(annotations, operators)
    if len(kernels):
        profile = _device_profile(source, kernels, operators, marks, collector)
        profile = replace(profile, device=_device_name(kernels, trace.device_properties))
    elif len(collector.events("counter")):
        profile = _launches(source, [], np.zeros(0), notes=[Message("read.counter_mode")])
    else:
        profile = _host_profile(source, operators, annotations, marks)
    peak, distributed = collector.peak_bytes[profile.on_host], trace.distributed_info or _Distributed()
    memory = {"memory_mb": peak / 2**20} if peak else {}
    profile = replace(profile, toolchain=_cuda_version(trace.cuda_runtime))
    return replace(profile, world_size=distributed.world_size, rank=distributed.rank, readings=memory)


def _cuda_version(coded: object) -> dict[str, str]:
    """CUDA writes 12.8 as 12080."""
    return {"CUDA": f"{coded // 1000}.{coded % 1000 // 10}"} if isinstance(coded, int) and coded > 0 else {}


def _launches(source: Source, names: list[str], time_us: NDArray[np.float64], **fields: Any) -> Profile:
    return Profile(FORMAT, source.name, names, time_us, np.ones(len(names), dtype=np.int64), **fields)


def _device_profile(source: Source, kernels: Events, operators: Events, marks: Spans, collector: Collector) -> Profile:
    copies, calls = collector.events("copy"), collector.events("launch")
    origins, launched_at = _origins(kernels, calls)
    marks = _used(marks, launched_at)
    profile = replace(
        _activity(source, kernels),
        communication=kernels.by_name(is_collective, bool),
        notes=[Message("read.several_devices")] if len({device for _, device, _ in kernels.labels}) > 1 else [],
        **torch_operators.of_launches(operators, origins),
    )
    if not len(marks):
        return replace(profile, copies=_activity(source, copies))
    iteration_of = marks.period_of(launched_at)
    return replace(
        profile,
        copies=replace(_activity(source, copies), iteration_of=marks.period_of(_origins(copies, calls)[1])),
        iterations=len(marks),
        iteration_of=iteration_of,
        iteration_us=_iteration_times(marks, kernels.spans, iteration_of),
    )


def _activity(source: Source, events: Events) -> Profile:
    """What ran on the device. Each device numbers its own streams."""
    several = len({device for _, device, _ in events.labels}) > 1
    streams = np.array([f"{device}/" * several + str(stream) for _, device, stream in events.labels], dtype=object)
    spans = events.spans
    return _launches(source, events.names, spans.duration, start_us=spans.start, streams=streams[events.codes].tolist())


def _device_name(kernels: Events, devices: list[_Device]) -> str | None:
    launches: Counter[object] = Counter()
    for (_, device, _), times in zip(kernels.labels, np.bincount(kernels.codes).tolist(), strict=True):
        launches[device] += times
    busiest = launches.most_common(1)[0][0]
    return next((device.name for device in devices if device.id == busiest or len(devices) == 1), None)


def _origins(events: Events, calls: Events) -> tuple[Spans, NDArray[np.float64]]:
    """The host's call that started each event, and its moment. An event whose call is lost stands for it.

    Work that was queued before the recording began runs during the first step, but is not that step's.
    """
    order = np.argsort(calls.correlation, kind="stable")[np.count_nonzero(calls.correlation <= 0) :]
    if not len(order):
        return events.spans, events.spans.middle
    known = calls.correlation[order]
    place = (np.searchsorted(known, events.correlation, side="right") - 1).clip(min=0)
    origins = calls.spans.take(order[place]).where(known[place] == events.correlation, events.spans)
    return origins, np.where((events.correlation > 0) & (events.correlation < known[0]), -np.inf, origins.middle)


def _marks(*kinds: Events) -> Spans:
    """The first of each name: a mark may be written as an operator too."""
    first: dict[str, tuple[float, float]] = {}
    for events in kinds:
        for row in np.flatnonzero(events.by_name(_is_mark, bool)).tolist():
            first.setdefault(events.labels[events.codes[row]][0], (events.spans.start[row], events.spans.duration[row]))
    return Spans.in_turn(first.values())


def _is_mark(name: str) -> bool:
    return name.startswith(MARK)


def _used(marks: Spans, work_at: NDArray[np.float64]) -> Spans:
    """The iterations that did work: a profiler that stops often leaves a last one with little or nothing in it."""
    launches = np.bincount(marks.period_of(work_at) + 1)[1:]
    used = np.flatnonzero(launches)
    is_stub = len(used) > 2 and 2 * launches[used[-1]] < launches[used[:-1]].min()
    marks = marks.take(used[:-1] if is_stub else used)
    return marks if (marks.period_of(work_at) != OUTSIDE).any() else marks.take(used[:0])


def _iteration_times(marks: Spans, kernels: Spans, iteration_of: NDArray[np.int64]) -> list[float]:
    """An iteration ends when both its mark and its kernels have: a host that only queues work runs ahead."""
    inside = iteration_of != OUTSIDE
    ends = marks.end
    np.maximum.at(ends, iteration_of[inside], kernels.end[inside])
    ends = np.maximum.accumulate(ends)
    # A device that was behind when the recording began was still at earlier work.
    behind = min(kernels.start[inside].min() - marks.start[0], ends[0] - marks.end[0])
    return (ends - np.maximum(marks.start, np.r_[marks.start[0] + behind, ends[:-1]])).tolist()


def _host_profile(source: Source, operators: Events, annotations: Events, marks: Spans) -> Profile:
    """A collective runs on a thread of its own, so it counts only while no operator runs."""
    operators = operators.take(~operators.by_name(_is_mark, bool))
    if not len(operators):
        raise source.error(Message("trace.empty"))
    collectives = annotations.take(annotations.by_name(lambda name: name.startswith(HOST_COLLECTIVE), bool))
    spans, marks = operators.spans, _used(marks, operators.spans.start)
    called = torch_operators.of_launches(operators, spans, whole=True, unowned=len(collectives))
    return _launches(
        source,
        operators.names + collectives.names,
        np.r_[spans.self_times(), _uncovered(collectives.spans, spans)],
        communication=np.repeat([False, True], [len(spans), len(collectives)]) if len(collectives) else None,
        iterations=len(marks) or None,
        iteration_of=marks.period_of(np.r_[spans.start, collectives.spans.start]) if len(marks) else None,
        iteration_us=marks.duration.tolist(),
        counts_launches=False,
        on_host=True,
        notes=[Message("read.cpu_only")],
        **called,
    )


def _uncovered(spans: Spans, others: Spans) -> NDArray[np.float64]:
    """Of each span, the time that neither an earlier one nor any of `others` covers."""
    if not (len(spans) and others.duration.any()):
        return spans.duration
    own, theirs = covered(spans.start, spans.duration), covered(others.start, others.duration)
    order = np.flatnonzero(theirs > 0)
    order = order[np.argsort(others.end[order])]
    moments = np.column_stack([others.end[order] - theirs[order], others.end[order]]).ravel()
    so_far = np.r_[0, theirs[order].cumsum().repeat(2)][:-1]
    return (own - np.interp(spans.end, moments, so_far) + np.interp(spans.end - own, moments, so_far)).clip(min=0)
