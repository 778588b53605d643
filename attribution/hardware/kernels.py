"""Every kernel of some profiles on one roofline, with its bottleneck and findings."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attribution.hardware.alerts import kernel_findings
from attribution.hardware.bottleneck import verdict_of
from attribution.hardware.devices import choose_device
from attribution.hardware.launches import Counters, counters_of, rows_by_kernel
from attribution.hardware.machine import machine_for
from attribution.hardware.points import point_of
from attribution.hardware.why import Diagnosis
from attribution.readers.options import ReadOptions
from attribution.records.ceilings import Ceilings
from attribution.records.findings import Finding
from attribution.records.messages import Message
from attribution.records.profile import Profile
from attribution.records.roofline import Point
from attribution.text.strings import clipped
from hwmodel.devices import settled_name
from hwmodel.operators import cost_of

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
        element_bytes = machine_for(device, options.dtype, name, counters.labels.get("precision")).element_bytes
        described = place == 0 and options.set and element_bytes
        cost = cost_of(options.operator or name, options.set, element_bytes or 0) if described else None
        label = Message.literal(f"{name} [{shapes}]" if shapes else name)
        if not cost and 2 * assists[rows].sum() > len(rows):
            point = Point(label, None, None, time_us=counters.time_us, note=Message("roofs.assists"))
        else:
            point = point_of(profile, rows, label, device, options.dtype, cost)
        yield kernel(profile.source, point, counters)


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
