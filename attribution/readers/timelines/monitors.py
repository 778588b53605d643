"""Power and memory from nvidia-smi and npu-smi."""

import re
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from attribution.readers.options import ReadOptions
from attribution.readers.parsing.delimited import read_dicts
from attribution.readers.source import Source
from attribution.records.messages import Message
from attribution.records.readings import Readings

GPU_COLUMN = re.compile(r"power\.draw[\w.]* \[w\]|memory\.used \[mib\]", re.IGNORECASE)
GPU_IDS = ("index", "uuid", "pci.bus_id", "serial")
BUSY, MEMORY = "utilization.gpu [%]", "memory.used [MiB]"
NPU_CHIP = re.compile(  # possessive, or a damaged line takes minutes
    r"^[ \t]*+\|\s*+(?P<id>\d++)\s++(?P<name>[^\s|]++)\s*+\|\s*+[A-Za-z]++\s*+\|\s*+(?P<power>\S++).*+\n\s*+"
    r"\|\s*+(?P<chip>\d++)[^|\n]*+\|[^|\n]*+\|\s*+(?P<busy>\S++)(?P<memory>.*)",
    re.MULTILINE,
)


class _Sample(NamedTuple):
    device: str
    name: str | None
    busy: float | None
    power_w: float | None
    memory_mb: float | None


def read_nvidia_smi(source: Source, options: ReadOptions) -> Readings:
    columns = GPU_COLUMN.findall(source.head[:8192])
    power = next((column for column in columns if column.casefold().startswith("power")), "")
    samples = [
        _Sample(
            next((row[key] for key in GPU_IDS if key in row), ""),
            row.get("name"),
            *(_leading_number(row.get(column, "")) for column in (BUSY, power, MEMORY)),
        )
        for row in read_dicts(source, columns[:1], [power, BUSY, MEMORY, "name", *GPU_IDS])
    ]
    return _readings(source, "nvidia-smi", samples)


def read_npu_smi(source: Source, options: ReadOptions) -> Readings:
    """A card with two chips gives its power once, beside the first."""
    chips, samples, card_power = list(NPU_CHIP.finditer(source.text)), [], {}
    has_two = any(chip["chip"] != "0" for chip in chips)
    for chip in chips:
        if chip["chip"] == "0" or _leading_number(chip["power"]) is not None:
            card_power[chip["id"]] = _leading_number(chip["power"])
        name = chip["name"].removeprefix("Ascend")
        # A 910C calls itself Ascend910, as the first 910 did. Only it has two dies, and so lists physical IDs.
        name = "910C" if name == "910" and (has_two or "Phy-ID" in source.head) else name
        memory = max(map(float, re.findall(r"(\d{1,12})\s*/", chip["memory"])), default=None)  # DDR or HBM
        busy, power = _leading_number(chip["busy"]), card_power.get(chip["id"])
        samples.append(_Sample(f"{chip['id']}/{chip['chip']}", f"Ascend {name}", busy, power, memory))
    readings = _readings(source, "npu_smi_info", samples)
    is_shared = has_two and "power_w" in readings.values
    return replace(readings, notes=[*readings.notes, Message("read.card_power")]) if is_shared else readings


def _leading_number(cell: str) -> float | None:
    number = re.match(r"\d{1,12}([.,]\d+)?", cell)
    return float(number[0].replace(",", ".")) if number else None


def _readings(source: Source, format_name: str, samples: list[_Sample]) -> Readings:
    """Of the busiest device, since the others did not run the model."""
    devices = defaultdict(list)
    for sample in samples:
        devices[sample.device].append(sample)
    own = max(
        devices.values(),
        key=lambda held: (sum(s.busy or 0 for s in held), sum(s.power_w or 0 for s in held)),
        default=[],
    )
    powered = [(sample.power_w, sample.busy) for sample in own if sample.power_w is not None]
    working = [power for power, busy in powered if busy]
    memories = [sample.memory_mb for sample in own if sample.memory_mb is not None]
    values = {"memory_mb": max(memories)} if memories else {}
    notes = [Message("read.busiest_device", count=len(devices))] if len(devices) > 1 else []
    if powered:
        values |= {
            "power_w": fmean(working or [power for power, _ in powered]),
            "peak_power_w": max(p for p, _ in powered),
        }
    if not values:
        raise source.error(Message("profile.no_reading"))
    if all(sample.busy == 0 for sample in own):
        notes.append(Message("read.idle_device"))
    return Readings(format_name, source.name, values, len(samples), own[0].name, notes=notes)
