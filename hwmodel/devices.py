"""Devices: the catalogue, and finding one by name without ever guessing."""

import csv
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

import msgspec

CATALOGUE_FILE = Path(__file__).parent / "data" / "devices.csv"
ANY_PRECISION = "any"  # a measured peak that does not say which precision it ran
PRECISIONS = ("fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8", "vector_fp16", ANY_PRECISION)
LEVELS = ("DRAM", "L3", "L2", "L1")
BUFFERS = ("shared", "L1", "UB", "L0A", "L0B", "L0C")
_BRANDS = {"nvidia", "tesla", "geforce", "amd", "instinct", "huawei", "arm"}

Family = Literal["nvidia", "amd", "ascend", "other"]


class Device(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    aliases: list[str] = []
    family: Family = "other"
    cores: int | None = None  # SMs, compute units or AI cores
    clock_mhz: float | None = None
    gflops: dict[str, float] = {}  # dense peaks by precision; fp16 and narrower are the matrix unit's
    gb_per_s: dict[str, float] = {}  # by memory level
    l2_mib: float | None = None
    buffers_kib: dict[str, float] = {}  # what one block or core may use
    matrix_tile: list[int] = []  # m, n and, where known, k of one FP16 matrix instruction
    tdp_w: float | None = None
    basis: Literal["datasheet", "measured", "partly measured", "stated"] = "stated"
    source: str = ""

    def peak_gflops(self, precision: str | None) -> float | None:
        # Wherever both exist, BF16 runs on the FP16 units.
        names = (precision or "", "fp16" if precision == "bf16" else "", ANY_PRECISION)
        return next((self.gflops[name] for name in names if name in self.gflops), None)


@cache
def catalogue() -> tuple[Device, ...]:
    with CATALOGUE_FILE.open(encoding="utf-8", newline="") as rows:
        return tuple(_device(row) for row in csv.DictReader(rows))


def find_device(name: str | None, team_devices: Sequence[Device] = ()) -> Device | None:
    """By name or alias, whatever the case, spacing or brand. A team's own entry wins. "A100" alone finds nothing."""
    if not name:
        return None
    key = _key(name)
    return next((device for device in team_devices if key in _keys(device)), None) or _index().get(key)


def similar_devices(name: str, team_devices: Sequence[Device] = ()) -> list[Device]:
    """What an unknown name could mean, to offer to the user: the devices that share its model number."""
    model = next((word for word in _words(name) if re.search(r"\d", word) and len(word) > 2), _key(name))

    def shares_model(device: Device) -> bool:
        return any(word.startswith(model) for word in _words(" ".join([device.name, *device.aliases])))

    return [device for device in (*team_devices, *catalogue()) if model and shares_model(device)]


@cache
def _index() -> dict[str, Device]:
    return {key: device for device in catalogue() for key in _keys(device)}


def _keys(device: Device) -> set[str]:
    return {_key(name) for name in (device.name, *device.aliases)}


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    return "".join(_words(name))


def _words(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+", name.lower())
    return [word for word in words if word not in _BRANDS] or words


def _device(row: dict[str, str]) -> Device:
    def figures(names: Sequence[str], suffix: str, scale: float = 1) -> dict[str, float]:
        cells = {name: row.get(f"{name.lower()}_{suffix}") for name in names}
        return {name: round(float(cell) * scale, 3) for name, cell in cells.items() if cell}

    fields = {
        **{name: cell for name, cell in row.items() if cell},
        "aliases": [alias for alias in row["aliases"].split("|") if alias],
        "gflops": figures(PRECISIONS, "tflops", 1000),
        "gb_per_s": figures(LEVELS, "gb_per_s"),
        "buffers_kib": figures(BUFFERS, "kib"),
        "matrix_tile": re.findall(r"\d+", row["matrix_tile"]),
    }
    return msgspec.convert(fields, Device, strict=False)
