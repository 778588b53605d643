"""Every kernel of some profiles on one roofline, with its bottleneck and findings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attribution.findings import Finding
from attribution.hardware.alerts import kernel_findings
from attribution.hardware.bottleneck import verdict_of
from attribution.hardware.display import short_name
from attribution.hardware.launches import Counters, counters_of, rows_by_kernel
from attribution.hardware.machine import choose_device, machine_for
from attribution.hardware.points import point_of
from attribution.hardware.results import Verdict
from attribution.readers.options import ReadOptions
from attribution.records.ceilings import Ceilings
from attribution.records.profile import Profile
from hwmodel.operators import cost_of
from hwmodel.roofline import Point


class Kernel(NamedTuple):
    source: str
    point: Point
    verdict: Verdict | None
    findings: list[Finding]


def kernels_of(profile: Profile, options: ReadOptions, ceilings: Sequence[Ceilings] = ()) -> Iterator[Kernel]:
    """One per name and input shape, longest first. --operator and --set describe the longest."""
    device = choose_device(options.device or profile.device, (), ceilings)
    for place, ((name, shapes), rows) in enumerate(rows_by_kernel(profile, shapes=True).items()):
        counters = counters_of(profile, rows)
        element_bytes = machine_for(device, options.dtype, name, counters.labels.get("precision")).element_bytes
        described = place == 0 and options.set and element_bytes
        cost = cost_of(options.operator or name, options.set, element_bytes or 0) if described else None
        point = point_of(profile, rows, f"{name} [{shapes}]" if shapes else name, device, options.dtype, cost)
        yield kernel(profile.source, point, counters)


def kernel(source: str, point: Point, counters: Counters | None = None) -> Kernel:
    counters = counters or Counters()
    return Kernel(source, point, verdict_of(counters), list(kernel_findings(short_name(point.label), counters, point)))
