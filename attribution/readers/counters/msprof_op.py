"""An `msprof op` folder: one kernel, in several CSV files that only the folder links."""

import re
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from attribution.readers.counters import HIT_RATE_310P
from attribution.readers.counters.ascend_pipes import MOST_BUSY, pipe_of
from attribution.readers.counters.cells import column, lower_case_rows, with_values
from attribution.readers.options import ReadOptions
from attribution.readers.parsing.delimited import has_columns
from attribution.readers.source import Source
from attribution.readers.timelines.rows import TOTAL
from attribution.records.messages import Message
from attribution.records.profile import Profile
from attribution.records.trials import Floats
from hwmodel.thresholds import THRESHOLDS

Rows = list[dict[str, str]]
FORMAT = "msprof_op"
UNNAMED = "unnamed kernel"
FLOPS_PER_CUBE_STEP = 8192
ALONE = Message("read.msprof_alone")
CUBE_FLOPS = Message("read.cube_flops")


def read_part(source: Source, options: ReadOptions) -> Profile:
    return _basic_info(source) if has_columns(source, "Op Name") else _core_figures(source)


def joined(folder: str, parts: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    if len(parts) == 1:
        return parts
    named = [pair for pair in parts if pair[1].names != [UNNAMED]]
    if len(named) > 1:  # several captures in one folder: nothing says which files belong together
        return parts
    name, main = (named or parts)[0]
    counters = {counter: values for _, part in sorted(parts, key=_order) for counter, values in part.counters.items()}
    notes = {note for _, part in parts for note in part.notes} - ({ALONE} if named else set())
    return [
        (
            name,
            replace(
                main, source=folder or main.source, counters=counters, notes=sorted(notes, key=lambda note: note.code)
            ),
        )
    ]


def _order(pair: tuple[str, Profile]) -> tuple[bool, str]:
    """Several files repeat some ratios. The one with all the pipes has the last word."""
    return ("scalar_util" in pair[1].counters, pair[0])


def _basic_info(source: Source) -> Profile:
    rows = lower_case_rows(source, ["op name", "task duration(us)"])
    timed = np.isfinite(column(rows, "task duration(us)"))
    rows = [row for row in compress(rows, timed) if not TOTAL.fullmatch(row["op name"])]
    time_us = column(rows, "task duration(us)")
    if not rows:
        raise source.error(Message("profile.msprof_no_kernel"))
    counters = with_values({"blocks": column(rows, "block dim"), "clock_mhz": column(rows, "current freq")})
    names = [row["op name"] for row in rows]
    return Profile(FORMAT, source.name, names, time_us, np.ones(len(rows), dtype=np.int64), counters=counters)


def _core_figures(source: Source) -> Profile:
    """A row for each core or, on a 310P, one row for them all."""
    first = next((name for name in ("block_id", "aic_time(us)") if has_columns(source, name)), HIT_RATE_310P)
    rows = lower_case_rows(source, [first])
    if not rows:
        raise source.error(Message("profile.msprof_no_core"))
    times = {kind: np.nan_to_num(column(rows, f"{kind}_time(us)")) for kind in ("aic", "aiv")}
    flops, notes = _flops(rows)
    figures = _pipes(rows, times) | _cores(rows, np.maximum(*times.values())) | _memory(rows) | {"flops": flops}
    counters = with_values({name: np.array([value], dtype=float) for name, value in figures.items()})
    one = np.ones(1, dtype=np.int64)
    return Profile(FORMAT, source.name, [UNNAMED], np.array([np.nan]), one, counters=counters, notes=[ALONE, *notes])


def _pipes(rows: Rows, times: dict[str, Floats]) -> dict[str, float]:
    """Weighted by core time: a core that returns at once is all scalar work, and would sway a plain mean."""
    longest = max(time.max() for time in times.values())
    shares: dict[str, float] = {}
    for name in rows[0]:
        found = pipe_of(name)
        if found and times[found[0]].max() > THRESHOLDS["idle_core"] * longest:
            ratios = column(rows, name)
            weights = np.where(ratios <= MOST_BUSY, times[found[0]], 0)
            if weights.any():
                share = float(np.average(np.nan_to_num(ratios), weights=weights))
                shares[found[1]] = max(shares.get(found[1], 0), share)
    return shares


def _cores(rows: Rows, time_us: Floats) -> dict[str, float]:
    if "block_id" not in rows[0]:
        return {}
    working = time_us > THRESHOLDS["idle_core"] * time_us.max()
    active = {row["block_id"] for row, works in zip(rows, working.tolist(), strict=True) if works}
    return {"cores": len({row["block_id"] for row in rows}), "active_cores": len(active)} if active else {}


def _total(rows: Rows, pattern: str) -> float:
    cells = np.array([column(rows, name) for name in rows[0] if re.fullmatch(pattern, name)])
    return np.nan if np.isnan(cells).all() else float(np.nansum(cells))


def _memory(rows: Rows) -> dict[str, float]:
    hits, misses = _total(rows, r"ai[cv]_\w+_cache_hit"), _total(rows, r"ai[cv]_\w+_cache_miss_allocate")
    if "block_id" not in rows[0]:  # the 310P's GB/s are of 2**30 bytes
        rate, seconds = _total(rows, r"aic_main_mem_(read|write)_bw\(gb/s\)"), column(rows, "aic_time(us)")[0] / 1e6
        return {"global_bytes": rate * 2**30 * seconds, "l2_hit_rate": column(rows, HIT_RATE_310P)[0] / 100}
    return {
        "global_bytes": 1024 * _total(rows, r"(read|write)_main_memory_datas\(kb\)"),
        "l2_hit_rate": hits / (hits + misses) if hits + misses > 0 else np.nan,
    }


def _flops(rows: Rows) -> tuple[float, list[Message]]:
    cube = _total(rows, "aic_cube_fops")
    if cube > 0 and cube == FLOPS_PER_CUBE_STEP * _total(rows, "aic_cube_total_instr_number"):
        return np.nan, [CUBE_FLOPS]
    return _total(rows, "aic_cube_fops|ai[cv]_vec_fops"), []
