"""From a table of dispatches, whichever of AMD's tools wrote it, to a Profile."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from attribution.readers.counters.amd.metrics import with_counters
from attribution.readers.counters.cells import LARGEST, with_values
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.timelines.rows import KERNEL_DESCRIPTOR, is_collective
from attribution.records.messages import Message
from attribution.records.profile import Profile, RawCounters
from attribution.records.trials import Floats
from hwmodel.amd import Gpu, settled_gpu, used_counters, whole
from hwmodel.devices import find_device

# Each field, under the names that the tools have given it.
_SPELLINGS = {
    "id": "dispatch_id index",
    "name": "kernel_name kernelname",
    "agent": "agent_id gpu_id gpu-id",
    "stream": "stream_id queue_id queue-id",
    "queued": "dispatchns",
    "start": "start_timestamp beginns start",
    "end": "end_timestamp endns end",
    "shared": "lds_block_size lds_per_workgroup group_segment_size lds",
    "scratch": "scratch_size scratch_per_workitem private_segment_size scr",
    "vgprs": "vgpr_count arch_vgpr arch_vgpr_count vgpr",
    "agprs": "accum_vgpr_count accum_vgpr",
    "grid": "grid_size grd",
    "workgroup": "workgroup_size wgr",
    "counter": "counter_name",
    "value": "counter_value",
    **{f"{size}_{axis}": f"{size}_size_{axis}" for size in ("grid", "workgroup") for axis in "xyz"},
}
FIELDS = {spelling: field for field, spellings in _SPELLINGS.items() for spelling in spellings.split()}
LAUNCH = ["id", "name", "agent"]
ROUNDED_NS = 1e5  # timestamps that are all multiples of this have been through a spreadsheet
CLOCK_SKEW = 0.05  # of a launch's time


def is_used(column: str) -> bool:
    return column in FIELDS or column.removesuffix("_sum") in used_counters()


def profile_of(format_name: str, source: Source, table: pd.DataFrame, options: ReadOptions, gpu: Gpu | None) -> Profile:
    """`table` has lower-case names, and a row for each launch or for each of its counters."""
    named = {FIELDS[spelling]: table[spelling] for spelling in reversed(FIELDS) if spelling in table}
    rows = pd.DataFrame({"id": table.index, "agent": 0} | named, index=table.index).dropna(subset=["name"])
    if rows.empty:
        raise source.error(Message("amd.no_launches"))
    rows, counted = _pivoted(rows) if "counter" in rows else (rows, table.loc[rows.index])
    counters = _used(counted)
    time_us, trusted_us, notes = _times(rows)
    names = [KERNEL_DESCRIPTOR.sub("", name.strip()) for name in map(str, rows["name"])]
    stated = whole(card) if (card := find_device(options.device)) and card.family == "amd" else None
    gpu = settled_gpu(stated, gpu)
    profile = Profile(
        format_name,
        source.name,
        names,
        time_us,
        np.ones(len(rows), dtype=np.int64),
        launch_ids=[str(launch).removesuffix(".0") for launch in rows["id"]],
        communication=np.array([is_collective(name) for name in names]),
        device=gpu.name if gpu else None,
        raw=RawCounters(counters, _geometry(rows), trusted_us, _agents(rows), gpu, notes),
        **({} if counters or notes else _timeline(rows)),  # counting runs the kernels one at a time
    )
    return replace(with_counters(profile, []), notes=notes)  # what it lacks, another file may hold


def _pivoted(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A counter's rows within one run are its instances, and add up. A later start is another pass."""
    launch = rows.groupby(LAUNCH, sort=False, dropna=False, observed=True).ngroup()
    counts = rows.assign(launch=launch, run=rows.get("start", 0), value=_numbers(rows, "value"))
    runs = counts.groupby(["launch", "counter", "run"], sort=False, dropna=False, observed=True)
    sums = runs["value"].sum(min_count=1)
    counted = sums.groupby(level=["launch", "counter"], observed=True).first().unstack().rename(columns=_lower)
    first = ~launch.duplicated()
    return rows[first], counted.loc[:, ~counted.columns.duplicated()].reindex(launch[first])


def _lower(name: object) -> str:
    return str(name).strip().lower()


def _used(counted: pd.DataFrame) -> dict[str, Floats]:
    """A counter's total is called X_sum, or X where the tool adds up its instances itself."""
    columns = {name: column for name in used_counters() for column in (name, f"{name}_sum") if column in counted}
    return with_values({name: _numbers(counted, column) for name, column in sorted(columns.items())})


def _numbers(rows: pd.DataFrame, name: str) -> Floats:
    if name not in rows:
        return np.full(len(rows), np.nan)
    cells = rows[name].astype(str) if rows[name].dtype == object else rows[name]  # an integer may not fit a float
    values = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return np.where((values >= 0) & (values < LARGEST), values, np.nan)


def _between(rows: pd.DataFrame, earlier: str, later: str) -> Floats:
    """In microseconds. Subtracted as integers, since nanoseconds since 1970 do not fit a float."""
    if earlier in rows and later in rows and rows[earlier].dtype.kind == rows[later].dtype.kind == "i":
        return (rows[later] - rows[earlier]).to_numpy(dtype=float, na_value=np.nan) / 1e3
    return (_numbers(rows, later) - _numbers(rows, earlier)) / 1e3


def _times(rows: pd.DataFrame) -> tuple[Floats, Floats, list[Message]]:
    """As the file has them, and without those that cannot be a kernel's."""
    time_us, stamps = _between(rows, "start", "end"), np.r_[_numbers(rows, "start"), _numbers(rows, "end")]
    stamps, unknown = stamps[stamps > 0], np.full(len(rows), np.nan)
    if not len(stamps):
        return unknown, unknown, [Message("amd.no_times")]
    if not (stamps % ROUNDED_NS).any() and stamps.min() > ROUNDED_NS**2:
        return unknown, unknown, [Message("amd.rounded_times")]
    time_us = np.where(time_us > 0, time_us, np.nan)
    early = (_between(rows, "start", "queued") > CLOCK_SKEW * time_us) & (_between(rows, "queued", "end") > 0)
    faults = {"amd.early_starts": int(early.sum()), "amd.untimed": int(np.isnan(time_us).sum())}
    return time_us, np.where(early, np.nan, time_us), [Message(code, count=n) for code, n in faults.items() if n]


def _geometry(rows: pd.DataFrame) -> dict[str, Floats]:
    """Grids are given in threads, and the last block of a side may be partly filled."""
    sides = [f"_{axis}" for axis in "xyz"] if "grid_x" in rows else [""]
    grid, block = (np.array([_numbers(rows, size + side) for side in sides]) for size in ("grid", "workgroup"))
    return with_values(
        {
            "blocks": np.ceil(grid / block).prod(axis=0),
            "threads_per_block": block.prod(axis=0),
            "registers": _numbers(rows, "vgprs") + np.nan_to_num(_numbers(rows, "agprs")),
            "shared_bytes": _numbers(rows, "shared"),
            "scratch_bytes": _numbers(rows, "scratch"),
        }
    )


def _agents(rows: pd.DataFrame) -> list[int]:
    numbers = (str(agent).removeprefix("Agent ") for agent in rows["agent"].unique())
    return [int(number) for number in numbers if number.isdecimal() and len(number) < 10]


def _timeline(rows: pd.DataFrame) -> dict[str, Any]:
    streams = zip(rows["agent"], rows["stream"] if "stream" in rows else rows["agent"], strict=True)
    return {"start_us": _numbers(rows, "start") / 1e3, "streams": [f"{agent}/{stream}" for agent, stream in streams]}
