"""The device and the number format that a kernel is judged against."""

from dataclasses import dataclass

from attribution.hardware.launches import Counters
from attribution.records.messages import Message
from attribution.records.roofline import Roofs, device_roofs
from hwmodel.devices import ANY_PRECISION, Device
from hwmodel.precisions import ELEMENT_BYTES, precision_of
from hwmodel.roofline import compute_peak, roof_name

_BLAS_PRECISIONS = {"sgemm": "fp32", "dgemm": "fp64", "hgemm": "fp16"}
_PROFILED_PEAKS = {"DRAM": "peak_dram_gb_per_s", "L2": "peak_l2_gb_per_s", "L1": "peak_l1_gb_per_s"}


@dataclass(frozen=True)
class Machine:
    device: Device | None
    precision: str | None  # None where the dtype is one that the model does not know
    assumed: bool = False  # nothing gave the precision

    @property
    def element_bytes(self) -> int | None:
        return ELEMENT_BYTES.get(self.precision or "")

    @property
    def assumed_dtype(self) -> str | None:
        """A figure that rests on it says so."""
        return (self.precision or "").upper() if self.assumed else None

    @property
    def core_kind(self) -> str:
        return {"nvidia": "sm", "amd": "compute_unit"}.get(self.device.family if self.device else "", "core")

    def peak(self, matrix: bool, gflops: float | None = None) -> tuple[str, float | None]:
        """The compute roof's name and height. FP32 work that outruns the FP32 units ran as TF32."""
        precision = self.precision or ""
        peak = compute_peak(self.device, precision, matrix)
        if matrix and precision == "fp32" and peak and (gflops or 0) > peak and self._has("tf32"):
            return "TF32", compute_peak(self.device, "tf32")
        held = self.device.gflops if self.device else {}
        name = precision if held.get(precision) == peak else next((key for key in held if held[key] == peak), "vector")
        return roof_name(name if held else precision or ANY_PRECISION), peak

    def roofs(self, name: str, peak: float | None, counters: Counters) -> Roofs:
        """The device's roofs, and those that only the profile knows."""
        known = device_roofs(self.device)
        profiled = {level: counters[peak] for level, peak in _PROFILED_PEAKS.items() if counters[peak] > 0}
        added = [level for level in profiled if level not in known.gb_per_s]
        source = known.source or Message("roofs.profiled")
        if added and known.source:
            source = Message("roofs.partly_profiled", source=source, levels=added)
        return Roofs(known.gflops | ({name: peak} if peak else {}), profiled | known.gb_per_s, source, name)

    def _has(self, precision: str) -> bool:
        return self.device is not None and precision in self.device.gflops


def machine_for(device: Device | None, dtype: str | None, operator: str | None, counted: str | None = None) -> Machine:
    """`counted` is the precision of the FLOPs that a profiler counted."""
    if dtype:
        return Machine(device, precision_of(dtype))
    named = next((value for word, value in _BLAS_PRECISIONS.items() if word in (operator or "").lower()), None)
    if known := named or precision_of(operator) or precision_of(counted):
        return Machine(device, known)
    return Machine(device, "fp16" if device is None or "fp16" in device.gflops else "fp32", assumed=True)
