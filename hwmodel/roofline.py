"""The roofs of a machine, and the kinds of thing that hold a kernel below them."""

from typing import Literal

from hwmodel.devices import ANY_PRECISION, PEAK_KINDS, Device, Peak, architecture_of
from hwmodel.dtypes import Dtypes

Bottleneck = Literal["matrix", "vector", "scalar", "transfer", "dram", "l2", "l1", "parallelism", "latency"]
FIRST_WITH_TF32 = 80  # NVIDIA's compute capability


def roof_name(precision: str) -> str:
    if precision in PEAK_KINDS:
        return PEAK_KINDS[precision].title
    return "Peak" if precision == ANY_PRECISION else precision.upper().replace("VECTOR", "Vector")


def compute_roof(device: Device | None, dtypes: Dtypes, matrix: bool = True) -> Peak | None:
    """The highest peak that this work may use. `matrix` is whether it can run on a matrix unit."""
    if device is None:
        return None
    if not dtypes.precisions and len(device.gflops) == 1:
        ((name, gflops),) = device.gflops.items()
        return Peak(roof_name(name), gflops)
    find = _highest if matrix else _on_vector_unit
    peaks = [find(device, precision, dtypes) for precision in dtypes.precisions]
    if ANY_PRECISION in device.gflops and dtypes.precisions and not any(peaks):
        return Peak(roof_name(ANY_PRECISION), device.gflops[ANY_PRECISION])
    return _tallest(peaks)


def compute_capability(device: Device | None) -> int | None:
    """90 for sm_90; None for other makers' devices."""
    architecture = architecture_of(device)
    return int(architecture.name.removeprefix("sm_")) if architecture and architecture.family == "nvidia" else None


def _highest(device: Device, precision: str, dtypes: Dtypes) -> Peak | None:
    """None where the device has a faster unit whose peak is not known: the slower one's would be no bound."""
    if precision == "tf32" or (precision == "fp32" and not dtypes.ieee):
        if tf32 := device.peak("tf32", "matrix"):
            return _tallest([tf32, device.peak("fp32", "vector")] if precision == "fp32" else [tf32])
        if (compute_capability(device) or 0) >= FIRST_WITH_TF32:
            return None
        precision = "fp32"
    on_matrix = device.peak(precision, "matrix", dtypes.accumulator)
    if device.matrix_tile and precision not in ("fp32", "fp64"):
        return on_matrix
    return _tallest([on_matrix, device.peak(precision, "vector")])


def _on_vector_unit(device: Device, precision: str, dtypes: Dtypes) -> Peak | None:
    """Where the vector unit's peak is not known, the matrix unit's still bounds it."""
    return device.peak("fp32" if precision == "tf32" else precision, "vector") or _highest(device, precision, dtypes)


def _tallest(peaks: list[Peak | None]) -> Peak | None:
    return max(filter(None, peaks), key=lambda peak: peak.gflops, default=None)
