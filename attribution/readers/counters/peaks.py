"""Peaks that a benchmark measured: ERT, clpeak, rocprofiler-compute, and a plain JSON of copy and matmul rates."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import msgspec

from attribution.readers.counters.cells import lower_case_rows, number
from attribution.readers.options import ReadOptions
from attribution.readers.parsing.json_text import load
from attribution.readers.source import Source
from attribution.records.ceilings import Ceilings
from attribution.records.messages import Message
from attribution.records.roofline import Roofs
from hwmodel.devices import surely_same
from hwmodel.precisions import precision_of

Peaks = Iterable[tuple[str, Any]]
ROCPROF_GFLOPS = {
    "FP64": "fp64flops",
    "Matrix FP64": "mfmaf64flops",
    "FP32": "fp32flops",
    "Matrix FP32": "mfmaf32flops",
    "FP16": "mfmaf16flops",
    "BF16": "mfmabf16flops",
    "FP8": "mfmaf8flops",
    "INT8": "mfmai8ops",
    "FP4": "mfmaf4flops",
}
ROCPROF_LEVELS = {"DRAM": "hbmbw", "L2": "l2bw", "L1": "l1bw"}
CLPEAK_GFLOPS = {"FP32": "single-precision", "FP16": "half-precision", "FP64": "double-precision"}


class _Series(msgspec.Struct):
    data: list[tuple[str, float]]


class _Measured(msgspec.Struct):
    gbytes: _Series
    gflops: _Series


class _Ert(msgspec.Struct):
    empirical: _Measured


def read_ert(source: Source, options: ReadOptions) -> Ceilings:
    try:
        measured = msgspec.convert(load(source), _Ert, strict=False).empirical
    except msgspec.ValidationError as error:
        raise source.error(Message("profile.ert_layout", detail=str(error))) from error
    return _ceilings("ert", source, measured.gflops.data, measured.gbytes.data)


def read_clpeak(source: Source, options: ReadOptions) -> Ceilings:
    """Of several devices, the one that --device names, or else the first."""
    blocks = [(block.partition("\n")[0].strip(), block) for block in re.split(r"Device: ", source.text)[1:]]
    measured = [(name, block) for name, block in blocks if _best(block, "global memory bandwidth")]
    if not measured:
        raise source.error(Message("profile.clpeak_empty"))
    name, block = next((pair for pair in measured if _is_called(pair[0], options.device or "")), measured[0])
    others = sorted({other for other, _ in measured} - {name})
    notes = [Message("read.peaks_of", name=name, others=others)] if others else []
    gflops = [(precision, _best(block, f"{heading} compute")) for precision, heading in CLPEAK_GFLOPS.items()]
    units = re.search(r"Compute units *: *(\d{1,6})", block)
    bandwidth = [("DRAM", _best(block, "global memory bandwidth"))]
    peaks = _ceilings("clpeak", source, gflops, bandwidth)
    return replace(peaks, device=name, cores=int(units[1]) if units else None, vector_only=True, notes=notes)


def read_rocprof(source: Source, options: ReadOptions) -> Ceilings:
    rows = lower_case_rows(source, ["hbmbw", "fp32flops"]) or [{}]
    gflops = [(precision, rows[0].get(name)) for precision, name in ROCPROF_GFLOPS.items()]
    levels = [(level, rows[0].get(name)) for level, name in ROCPROF_LEVELS.items()]
    notes = [Message("read.first_peaks", count=len(rows))] if len(rows) > 1 else []
    return replace(_ceilings("rocprof-roofline", source, gflops, levels), maker="AMD", notes=notes)


def read_measured_peaks(source: Source, options: ReadOptions) -> Ceilings:
    fields = load(source)
    if not isinstance(fields, dict):
        raise source.error(Message("profile.peaks_layout"))
    rates = {precision_of(name): value for name, value in fields.items() if name.endswith("TFLOP_per_s")}
    gflops = [((precision or "peak").upper(), 1000 * number(str(value))) for precision, value in rates.items()]
    device = str(fields["device"]) if fields.get("device") else None
    notes = [Message("peaks.measured_with", count=fields["threads"])] if type(fields.get("threads")) is int else []
    ceilings = _ceilings("ceilings", source, gflops, [("DRAM", fields.get("copy_GB_per_s"))])
    return replace(ceilings, device=device, notes=notes)


def _is_called(name: str, wanted: str) -> bool:
    return surely_same(name, wanted) or bool(re.search(rf"(?i)(?<![a-z0-9]){re.escape(wanted)}(?![a-z0-9])", name))


def _best(block: str, heading: str) -> float | None:
    """Over the vector widths listed under a heading."""
    found = re.search(rf"{heading} \(.*\n((?:\s*(?:float|half|double)\d* *:.*\n?)+)", block, re.IGNORECASE)
    rates = [number(rate.replace(",", ".")) for rate in re.findall(r": *(\S+)", found[1])] if found else []
    return max((rate for rate in rates if rate > 0), default=None)


def _ceilings(format_name: str, source: Source, gflops: Peaks, gb_per_s: Peaks) -> Ceilings:
    roofs = Roofs(_positive(gflops), _positive(gb_per_s), Message("roofs.measured", source=source.name))
    if not (roofs.gflops or roofs.gb_per_s):
        raise source.error(Message("profile.no_peak"))
    return Ceilings(format_name, source.name, roofs)


def _positive(peaks: Peaks) -> dict[str, float]:
    return {name: number(str(value)) for name, value in peaks if number(str(value)) > 0}
