"""Kernel Tuner's cache file, finished or not."""

from typing import Any

import msgspec
import numpy as np

from attribution.readers.options import ReadOptions
from attribution.readers.parsing import json_text
from attribution.readers.parsing.cells import Cells, typed
from attribution.readers.source import Source
from attribution.readers.tuners.build import build
from attribution.readers.tuners.documents import document
from attribution.readers.tuners.fields import Columns
from attribution.readers.tuners.measures import epoch_seconds, numbers, repeats, split_measures
from attribution.readers.tuners.sweeps import marked_if_swept
from attribution.records.messages import Message
from attribution.records.trials import Provenance, Trials
from attribution.records.units import US_PER_MS
from attribution.records.values import Config

OLD_FAILURE_MS = 1e19  # early versions wrote 1e20
ERROR = "__error__"
OVERHEADS_MS = ("compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time")
OBSERVED = {"core_freq": "clock_mhz", "mem_freq": "memory_clock_mhz", "temperature": "temperature_c"}
FAILURES = {
    "InvalidConfig": "invalid configuration",
    "CompilationFailedConfig": "failed to compile",
    "RuntimeFailedConfig": "failed to run",
}


class KernelTunerCache(msgspec.Struct):
    tune_params_keys: list[str]
    tune_params: dict[str, list[Any]] = {}
    cache: dict[str, dict[str, Any]] = {}
    device_name: str | None = None
    kernel_name: str | None = None
    problem_size: Any = None
    objective: Any = "time"


def read(source: Source, options: ReadOptions) -> Trials:
    cache, notes = _load(source)
    entries = list(cache.cache.values())
    if notes and entries and entries[-1].keys().isdisjoint(["time", ERROR]):
        entries.pop()
    time_ms = numbers([entry.get("time") for entry in entries])
    ran = (
        (time_ms > 0) & (time_ms < OLD_FAILURE_MS) & np.array([ERROR not in entry for entry in entries], dtype=np.bool_)
    )
    params = {name: Cells.of([entry.get(name) for entry in entries]).column for name in cache.tune_params_keys}
    sample = entries[int(ran.argmax())] if entries else {}
    measured = [
        name for name, value in sample.items() if isinstance(value, int | float) and name not in (*params, "time")
    ]
    measures = {name: numbers([entry.get(name) for entry in entries]) for name in measured}
    overheads = [measures.pop(name) for name in OVERHEADS_MS if name in measures]
    if cache.objective not in ("time", ["time"], None):
        notes.append(Message("read.other_objective", objective=cache.objective))
    provenance = Provenance("kernel-tuner", unit="ms", notes=notes)
    return build(
        source,
        options,
        marked_if_swept(provenance, params) if _spans(cache, params) else provenance,
        time_us=np.where(ran, time_ms, np.nan) * US_PER_MS,
        params=params,
        shape={name: [size] * len(entries) for name, size in _shape(cache.problem_size).items()},
        failure=[None if fine else _reason(entry) for fine, entry in zip(ran.tolist(), entries, strict=True)],
        operator=cache.kernel_name,
        device=cache.device_name,
        repeats_us=repeats(source, [entry.get("times") for entry in entries]) * US_PER_MS,
        cost_s=np.nansum(overheads, axis=0) / 1000 if overheads else None,
        sequence=np.arange(len(entries)),
        started_s=epoch_seconds([entry.get("timestamp") for entry in entries]) if "timestamp" in sample else None,
        conditions={name: measures[key] for key, name in OBSERVED.items() if key in measures},
        **split_measures(measures),
    )


def _load(source: Source) -> tuple[KernelTunerCache, list[Message]]:
    """Kernel Tuner appends each entry and a comma, and closes the braces only when it is done."""
    if not source.utf8[-200:].rstrip().endswith(b"},"):
        return document(source, KernelTunerCache)
    closed = Source(source.name, source.utf8.rstrip()[:-1] + b"}}")
    return document(closed, KernelTunerCache)[0], [json_text.CUT_SHORT]


def _spans(cache: KernelTunerCache, params: Columns) -> bool:
    """A sweep stopped by its budget has not reached the last value of its outer loop."""
    changing = {name: column for name, column in params.items() if len(column.levels) > 1}
    outer = min(changing, key=lambda name: np.count_nonzero(np.diff(changing[name].codes)), default=None)
    unvaried = [name for name in params if name not in changing and len(cache.tune_params.get(name, ())) > 1]
    return outer is not None and not unvaried and len(changing[outer].levels) == len(cache.tune_params.get(outer, ()))


def _shape(problem_size: Any) -> Config:
    sizes = list(map(typed, problem_size if isinstance(problem_size, list) else [problem_size]))
    if not all(isinstance(size, int | float) for size in sizes):  # absent, or a formula over the parameters
        return {}
    return {"size": sizes[0]} if len(sizes) == 1 else dict(zip(["size_x", "size_y", "size_z"], sizes, strict=False))


def _reason(entry: dict[str, Any]) -> str | None:
    """It has a key of its own, or in older versions stands in place of the objective."""
    return next((FAILURES[value] for value in entry.values() if isinstance(value, str) and value in FAILURES), None)
