"""Devices: the catalogue, and finding one by name without ever guessing."""

import csv
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from hwmodel.architectures import Architecture, Family, architectures, target_in
from hwmodel.device_names import maker_in, models_in, name_key, share_a_model

CATALOGUE_FILE = Path(__file__).parent / "data" / "devices.csv"
ANY_PRECISION = "any"  # a measured peak that does not say which precision it ran
LEVELS = ("DRAM", "L3", "L2", "L1")
BUFFERS = ("shared", "L1", "UB", "L0A", "L0B", "L0C")

ComputeUnit = Literal["matrix", "vector"]


class PeakKind(NamedTuple):
    title: str
    precision: str
    unit: ComputeUnit
    accumulator: str = "fp32"  # or wider


# The keys of `Device.gflops`. Teams' stored devices hold them, so a key keeps its meaning.
PEAK_KINDS = {
    "fp64": PeakKind("FP64", "fp64", "vector"),
    "matrix_fp64": PeakKind("Matrix FP64", "fp64", "matrix"),
    "fp32": PeakKind("FP32", "fp32", "vector"),
    "matrix_fp32": PeakKind("Matrix FP32", "fp32", "matrix"),
    "tf32": PeakKind("TF32", "tf32", "matrix"),
    "fp16": PeakKind("FP16", "fp16", "matrix"),
    "fp16_acc16": PeakKind("FP16, FP16 accumulate", "fp16", "matrix", "fp16"),
    "bf16": PeakKind("BF16", "bf16", "matrix"),
    "fp8": PeakKind("FP8", "fp8", "matrix"),
    "fp8_acc16": PeakKind("FP8, FP16 accumulate", "fp8", "matrix", "fp16"),
    "int8": PeakKind("INT8", "int8", "matrix"),
    "fp4": PeakKind("FP4", "fp4", "matrix"),
    "vector_fp16": PeakKind("Vector FP16", "fp16", "vector"),
}
PRECISIONS = (*PEAK_KINDS, ANY_PRECISION)


class Peak(NamedTuple):
    title: str
    gflops: float


class Device(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    aliases: list[str] = []
    family: Family = "other"
    cores: int | None = None  # SMs, compute units or AI cores
    clock_mhz: float | None = None
    gflops: dict[str, float] = {}  # dense peaks, by the keys of PEAK_KINDS
    gb_per_s: dict[str, float] = {}  # by memory level
    l2_mib: float | None = None
    buffers_kib: dict[str, float] = {}  # what one block or core may use
    matrix_tile: list[int] = []  # m, n and, where known, k of one FP16 matrix instruction
    tdp_w: float | None = None
    basis: Literal["datasheet", "measured", "partly measured", "stated"] = "stated"
    source: str = ""
    architecture: str = ""

    def peak(self, precision: str, unit: ComputeUnit, accumulator: str | None = None) -> Peak | None:
        """None where it is not known; no other unit's stands in. With no accumulator named, the highest."""
        held = [
            Peak(kind.title, gflops)
            for kind, gflops in self._peaks()
            if (kind.precision, kind.unit) == (precision, unit)
            and (accumulator or "fp16") in ("fp16", kind.accumulator)
        ]
        if not held and precision == "bf16" and (half := self.peak("fp16", unit, "fp32")):
            return half  # unless a device says otherwise, BF16 runs on the FP16 units
        return max(held, key=lambda peak: peak.gflops, default=None)

    def _peaks(self) -> list[tuple[PeakKind, float]]:
        peaks = {name: gflops for name, gflops in self.gflops.items() if name in PEAK_KINDS}
        if self.family == "ascend":  # its FP32 figure is the cube's, and its vector unit has half as many FP32 lanes
            cube = {"matrix_fp32": peaks.pop("fp32")} if "fp32" in peaks else {}
            peaks = cube | peaks | ({"fp32": peaks["vector_fp16"] / 2} if "vector_fp16" in peaks else {})
        return [(PEAK_KINDS[name], gflops) for name, gflops in peaks.items()]


@cache
def catalogue() -> tuple[Device, ...]:
    with CATALOGUE_FILE.open(encoding="utf-8", newline="") as rows:
        return tuple(_device(row) for row in csv.DictReader(rows))


def find_device(name: str | None, team_devices: Sequence[Device] = ()) -> Device | None:
    """By name or alias, whatever the case, spacing or brand. A team's own entry wins. "A100" alone finds nothing."""
    if not name:
        return None
    key = name_key(name)
    return next((device for device in team_devices if key in _keys(device)), None) or _index().get(key)


def similar_devices(name: str, team_devices: Sequence[Device] = ()) -> list[Device]:
    """What an unknown name could mean, to offer to the user: the devices of its model, or of its gfx target."""
    target = _gfx_target(name)

    def fits(device: Device) -> bool:
        if target and not models_in(name):
            return device.architecture == target
        return share_a_model(name, device.name if models_in(device.name) else " ".join(device.aliases))

    return list(filter(fits, (*team_devices, *catalogue())))


def architecture_of(device: Device | str | None) -> Architecture | None:
    """A team's entry that states none has that of the catalogue's devices of its model."""
    if not device:
        return None
    name, stated = (device, None) if isinstance(device, str) else (device.name, device.architecture)
    targets = {target} if (target := stated or target_in(name)) else {d.architecture for d in similar_devices(name)}
    return architectures().get(targets.pop()) if len(targets) == 1 else None


def surely_differ(first: str, second: str) -> bool:
    """Whether the two names cannot be of one device. A name that says nothing, such as "gpu0", may be of any."""
    one, other = find_device(first), find_device(second)
    if one and other:
        return one != other
    names = (one.name if one else first, other.name if other else second)
    if all(map(models_in, names)) and not share_a_model(*names):
        return True
    return any(len(set(facts) - {None}) > 1 for facts in zip(*map(_maker_and_target, names), strict=True))


def surely_same(first: str, second: str, team_devices: Sequence[Device] = ()) -> bool:
    """Two spellings of one device, or a bare model such as "A100" and a device of that model."""
    one, other = find_device(first, team_devices), find_device(second, team_devices)
    if name_key(first) == name_key(second) or (one and one == other):
        return True
    return any(map(_is_bare_model, (first, second))) and share_a_model(first, second) and not (one and other)


def settled_name(stated: str | None, logged: str | None) -> str | None:
    """What the user calls a device wins, unless the file names another, or names this one more exactly."""
    if not (stated and logged):
        return stated or logged
    more_exact = _is_bare_model(stated) and find_device(logged) and not find_device(stated)
    return logged if more_exact or surely_differ(stated, logged) else stated


def _is_bare_model(name: str) -> bool:
    return name_key(name).removeprefix("ascend") in models_in(name)


def _maker_and_target(name: str) -> tuple[str | None, str | None]:
    architecture = architecture_of(find_device(name) or name)
    family, target = (architecture.family, architecture.name) if architecture else (None, name)
    return maker_in(name) or family, _gfx_target(target)


def _gfx_target(name: str) -> str | None:
    """Code for an sm target also runs on later chips, so only a gfx target says what ran it."""
    target = target_in(name)
    return target if target and target.startswith("gfx") else None


@cache
def _index() -> dict[str, Device]:
    return {key: device for device in catalogue() for key in _keys(device)}


def _keys(device: Device) -> set[str]:
    return {name_key(name) for name in (device.name, *device.aliases)}


def _device(row: dict[str, str]) -> Device:
    def figures(names: Sequence[str], suffix: str, scale: float = 1) -> dict[str, float]:
        cells = {name: row.get(f"{name.lower()}_{suffix}") for name in names}
        return {name: round(float(cell) * scale, 3) for name, cell in cells.items() if cell}

    architecture = architectures().get(row["architecture"])
    fields = {
        **{name: cell for name, cell in row.items() if cell},
        "aliases": [alias for alias in row["aliases"].split("|") if alias],
        "gflops": figures(PRECISIONS, "tflops", 1000),
        "gb_per_s": figures(LEVELS, "gb_per_s"),
        "buffers_kib": figures(BUFFERS, "kib") | ({"shared": architecture.shared_kib} if architecture else {}),
        "matrix_tile": re.findall(r"\d+", row["matrix_tile"]),
    }
    return msgspec.convert(fields, Device, strict=False)
