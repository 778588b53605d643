"""Rooflines: the roofs of a machine, and where a kernel stands under them."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from hwmodel.devices import ANY_PRECISION, Device

Bottleneck = Literal["matrix", "vector", "scalar", "transfer", "dram", "l2", "l1", "parallelism", "latency"]
PointBasis = Literal["measured", "modelled"]


class Level(msgspec.Struct, frozen=True):
    """A kernel against one level of memory."""

    name: str
    intensity: float
    gflops: float


class Point(msgspec.Struct, frozen=True):
    label: str
    intensity: float | None  # FLOP per byte of main memory
    gflops: float | None
    attainable_gflops: float | None = None
    bound: Literal["memory", "compute"] | None = None
    basis: PointBasis = "measured"
    bottleneck: Bottleneck | None = None
    share_of_roof: float | None = None
    time_us: float | None = None  # of one call
    caches: list[Level] = []
    note: str | None = None  # what a figure rests on, or why one is missing

    @property
    def placed(self) -> bool:
        return bool(self.intensity and self.gflops)


class Roofs(msgspec.Struct, frozen=True):
    gflops: dict[str, float] = {}  # by precision or instruction
    gb_per_s: dict[str, float] = {}  # by memory level
    source: str = ""
    in_use: str | None = None  # the compute roof that the points fall under

    @property
    def main_memory(self) -> str | None:
        """Level names are free text, so main memory is the slowest."""
        return min(self.gb_per_s, key=self.gb_per_s.__getitem__, default=None)


def device_roofs(device: Device | None) -> Roofs:
    if device is None:
        return Roofs()
    gflops = {roof_name(precision): peak for precision, peak in device.gflops.items()}
    return Roofs(gflops, device.gb_per_s, f"{device.name}, {device.basis}")


def roof_name(precision: str) -> str:
    return precision.upper().replace("VECTOR", "Vector").replace("_", " ").replace(ANY_PRECISION.upper(), "Peak")


def compute_peak(device: Device | None, precision: str | None, matrix: bool = True) -> float | None:
    """The roof for this work. Work that cannot use a matrix unit has the vector unit's, where that is known."""
    if device is None:
        return None
    if matrix or precision == "fp64":
        return device.peak_gflops(precision)
    if device.family == "ascend":  # its FP32 peak is the matrix unit's
        vector = device.gflops.get("vector_fp16")
        return vector / 2 if vector and precision == "fp32" else vector
    return (device.gflops.get("vector_fp16") if precision != "fp32" else None) or device.peak_gflops("fp32")


def place(
    label: str,
    intensity: float | None,
    gflops: float | None,
    peak_gflops: float | None,
    peak_gb_per_s: float | None,
    *,
    basis: PointBasis,
    bottleneck: Bottleneck | None = None,
    time_us: float | None = None,
    caches: Sequence[Level] = (),
    note: str | None = None,
) -> Point:
    """With either roof unknown, nothing is said about what is attainable."""
    attainable, share = None, None
    bound: Literal["memory", "compute"] | None = None
    if intensity and peak_gflops and peak_gb_per_s:
        attainable = min(peak_gflops, intensity * peak_gb_per_s)
        bound = "memory" if attainable < peak_gflops else "compute"
        share = gflops / attainable if gflops else None
    return Point(label, intensity, gflops, attainable, bound, basis, bottleneck, share, time_us, list(caches), note)
