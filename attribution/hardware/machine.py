"""The device and the number format that a kernel is judged against."""

from dataclasses import dataclass
from functools import cached_property

from attribution.hardware.launches import Counters
from attribution.records.messages import Message
from attribution.records.roofline import Roofs, device_roofs
from hwmodel.devices import Device, Peak
from hwmodel.dtypes import BIT_COUNTS, Dtypes, dtypes_of, stated_formats
from hwmodel.operators import ROUTED, Kind, is_product
from hwmodel.roofline import compute_capability, compute_roof
from hwmodel.work import Problem, Shape

_PROFILED_PEAKS = {"DRAM": "peak_dram_gb_per_s", "L2": "peak_l2_gb_per_s", "L1": "peak_l1_gb_per_s"}


@dataclass(frozen=True)
class Machine:
    device: Device | None
    dtypes: Dtypes

    @property
    def core_kind(self) -> str:
        return {"nvidia": "sm", "amd": "compute_unit"}.get(self.device.family if self.device else "", "core")

    @cached_property
    def capability(self) -> int | None:
        return compute_capability(self.device)

    def peak(self, matrix: bool) -> Peak | None:
        return self._peaks[matrix]

    @cached_property
    def _peaks(self) -> dict[bool, Peak | None]:
        return {matrix: compute_roof(self.device, self.dtypes, matrix) for matrix in (False, True)}

    @cached_property
    def lower_roofs(self) -> dict[str, Peak]:
        """The matrix roof under each fact that could still be stated, by the code of the sentence that says how."""
        stricter = {
            "hardware.may_be_tf32": self.dtypes._replace(ieee=True),
            "hardware.may_sum_in_fp16": self.dtypes._replace(accumulator="fp32"),
            "hardware.may_be_narrow": self.dtypes._replace(precisions=self.dtypes.precisions[:1]),
        }
        return {code: roof for code, dtypes in stricter.items() if (roof := compute_roof(self.device, dtypes))}

    def roofs(self, peak: Peak | None, counters: Counters) -> Roofs:
        """The device's roofs, and those that only the profile knows."""
        known = device_roofs(self.device)
        profiled = {level: counters[name] for level, name in _PROFILED_PEAKS.items() if counters[name] > 0}
        added = [level for level in profiled if level not in known.gb_per_s]
        source = known.source or Message("roofs.profiled")
        if added and known.source:
            source = Message("roofs.partly_profiled", source=source, levels=added)
        in_use = {peak.title: peak.gflops} if peak else {}
        return Roofs(known.gflops | in_use, profiled | known.gb_per_s, source, peak.title if peak else None)


def matrix_precision(counters: Counters) -> str | None:
    """The vector units' precision says nothing about how the data is stored."""
    counted = counters.labels.get("precision")
    return None if not counted or counted.startswith("vector") else counted


def dtypes_for(dtype: str | None, operator: str | None, kind: Kind | None, shape: Shape) -> Dtypes:
    """A shape may say how each operand is stored, and how many bits a weight has."""
    listed = "/".join(filter(None, [dtype, *stated_formats(shape)]))
    dtypes = dtypes_of(listed, operator or "", is_product(kind), kind in ROUTED)
    if not is_product(kind):
        return dtypes
    bits = Problem(operator, shape).get(BIT_COUNTS)
    return dtypes._replace(widths=dtypes.widths._replace(weights=bits / 8)) if 0 < bits <= 64 else dtypes
