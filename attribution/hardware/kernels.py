"""Every kernel of some profiles on one roofline, with its bottleneck and findings."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from attribution.hardware.alerts import kernel_findings
from attribution.hardware.bottleneck import verdict_of
from attribution.hardware.devices import choose_device
from attribution.hardware.launches import Counters, counters_of, rows_by_kernel
from attribution.hardware.machine import dtypes_for, matrix_precision
from attribution.hardware.points import point_of
from attribution.hardware.why import Diagnosis
from attribution.readers.options import ReadOptions
from attribution.records.ceilings import Ceilings
from attribution.records.findings import Finding
from attribution.records.messages import Message, paragraph
from attribution.records.profile import Profile
from attribution.records.roofline import Point
from attribution.text.strings import clipped
from hwmodel.devices import settled_name
from hwmodel.operators import Cost, cost_of, kind_of
from hwmodel.work import UnknownWork

_MOVES_DATA = re.compile(r"(?i)nchwtonhwc|nhwctonchw|transpose|copy|padding|workspace|fill")


class PlacedKernel(NamedTuple):
    source: str
    point: Point
    verdict: Diagnosis | None
    findings: list[Finding]


def kernels_of(profile: Profile, options: ReadOptions, ceilings: Sequence[Ceilings] = ()) -> Iterator[PlacedKernel]:
    """One per name and input shape, longest first. --operator and --set describe the longest."""
    device = choose_device(settled_name(options.device, profile.device), (), ceilings)
    assists = _assisting(profile)
    for place, ((name, shapes), rows) in enumerate(rows_by_kernel(profile, shapes=True).items()):
        counters = counters_of(profile, rows)
        cost, question = _described(name, options, counters) if place == 0 and options.set else (None, None)
        label = Message.literal(f"{name} [{shapes}]" if shapes else name)
        if not cost and 2 * assists[rows].sum() > len(rows):
            point = Point(label, None, None, time_us=counters.time_us, note=Message("roofs.assists"))
        else:
            point = point_of(profile, rows, label, device, options.dtype, cost)
        yield kernel(profile.source, replace(point, note=paragraph([point.note, question]) or None), counters)


def _described(name: str, options: ReadOptions, counters: Counters) -> tuple[Cost | None, Message | None]:
    """The cost that the options give a kernel, or else what they lack."""
    operator = options.operator or name
    dtypes = dtypes_for(options.dtype or matrix_precision(counters), None, kind_of(operator, options.set), options.set)
    try:
        return cost_of(operator, options.set, dtypes.widths), None
    except UnknownWork as unknown:
        return None, Message(f"fact.{unknown.fact}_step")


def _assisting(profile: Profile) -> NDArray[np.bool_]:
    """The launches that are not the main one of their operator's call, whose work must be credited only once."""
    assists = np.zeros(len(profile), dtype=bool)
    if profile.operator_calls is not None and profile.shapes:
        moves = {name: bool(_MOVES_DATA.search(name)) for name in set(profile.names)}
        is_move = np.array([moves[name] for name in profile.names])
        order = np.lexsort((-profile.time_us, is_move, profile.operator_calls))
        calls = profile.operator_calls[order]
        assists[order[1:]] = (calls[1:] == calls[:-1]) & (calls[1:] >= 0)
    return assists


def kernel(source: str, point: Point, counters: Counters | None = None) -> PlacedKernel:
    counters = counters or Counters()
    return PlacedKernel(
        source, point, verdict_of(counters), list(kernel_findings(clipped(str(point.label)), counters, point))
    )
