"""The roofs of a machine, and the kinds of thing that hold a kernel below them."""

from typing import Literal

from hwmodel.devices import ANY_PRECISION, PEAK_KINDS, Device

Bottleneck = Literal["matrix", "vector", "scalar", "transfer", "dram", "l2", "l1", "parallelism", "latency"]


def roof_name(precision: str) -> str:
    if precision in PEAK_KINDS:
        return PEAK_KINDS[precision].title
    return "Peak" if precision == ANY_PRECISION else precision.upper().replace("VECTOR", "Vector")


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
