"""Ascend's table of launches, which msprof calls op_summary and torch_npu kernel_details."""

import re
from collections.abc import Sequence

import numpy as np

from attribution.readers.counters.ascend_pipes import MOST_BUSY, pipe_of
from attribution.readers.counters.cells import column, lower_case_rows, with_values
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.records.messages import Message
from attribution.records.profile import OUTSIDE, Profile
from attribution.records.trials import Floats

Rows = list[dict[str, str]]
TOTAL = re.compile(r"(grand |sub)?total|sum|合计|总计|", re.IGNORECASE)  # a row that a spreadsheet's user added
COMMUNICATION_CORES = {"HCCL", "COMMUNICATION"}
CORE_TIMES = {"aic": "aicore_time(us)", "aiv": "aiv_time(us)"}
LONGEST_CORE_TIME = 2.5  # times the task's duration; the tool assumes a clock, which can be off by as much


def read_op_summary(source: Source, options: ReadOptions) -> Profile:
    return _read("op_summary", source, ["op name", "task type", "task duration(us)"], "op type")


def read_kernel_details(source: Source, options: ReadOptions) -> Profile:
    return _read("kernel_details", source, ["name", "accelerator core", "duration(us)"], "type")


def _read(format_name: str, source: Source, required: list[str], type_column: str) -> Profile:
    name, core, duration = required
    table = [row for row in lower_case_rows(source, required) if row[core] or not TOTAL.fullmatch(row[name])]
    timed = np.isfinite(column(table, duration))
    rows = [row for row, has_time in zip(table, timed.tolist(), strict=True) if has_time]
    if not rows:
        raise source.error(Message("profile.ascend_empty"))
    time_us, cores = column(rows, duration), [row[core].upper() for row in rows]
    names = [given or kind or "unnamed" for given, kind in zip(_texts(rows, name), cores, strict=True)]
    steps = _steps(rows)
    marked = np.unique(steps[np.isfinite(steps)])
    notes = [Message("read.untimed_rows", count=len(table) - len(rows))] if len(rows) < len(table) else []
    if set(cores) == {"PLACE_HOLDER_SQE"}:
        notes.append(Message("read.placeholders"))
    return Profile(
        format_name,
        source.name,
        names,
        time_us,
        np.ones(len(rows), dtype=np.int64),
        operators=_texts(rows, type_column),
        shapes=_texts(rows, "input shapes"),
        output_shapes=_texts(rows, "output shapes"),
        dtypes=_texts(rows, "input data types"),
        start_us=column(rows, _present(rows, ["task start time(us)", "start time(us)"])),
        streams=[stream or "" for stream in _texts(rows, "stream id")] if "stream id" in rows[0] else None,
        communication=np.array(
            [kind in COMMUNICATION_CORES or label.startswith("hcom_") for kind, label in zip(cores, names, strict=True)]
        ),
        counters=_counters(rows, time_us),
        iterations=len(marked) or None,
        iteration_of=np.where(np.isfinite(steps), np.searchsorted(marked, steps), OUTSIDE) if len(marked) else None,
        notes=notes,
    )


def _steps(rows: Rows) -> Floats:
    """Each model numbers its own inferences, so those mark steps only where one model ran."""
    inferences = column(rows, "infer id")
    models = {row.get("model id") for row, numbered in zip(rows, np.isfinite(inferences), strict=True) if numbered}
    return inferences if len(models) == 1 and "step id" not in rows[0] else column(rows, "step id")


def _present(rows: Rows, spellings: Sequence[str]) -> str:
    return next((name for name in spellings if name in rows[0]), spellings[0])


def _texts(rows: Rows, name: str) -> list[str | None]:
    cells = (row.get(name, "").strip('"') for row in rows)
    return [None if cell in ("", "N/A") else cell for cell in cells]


def _counters(rows: Rows, time_us: Floats) -> dict[str, Floats]:
    ran = {kind: _ran(rows, kind, time_us) for kind in CORE_TIMES}
    counters: dict[str, Floats] = {}
    for name in rows[0]:
        if found := pipe_of(name):
            kind, counter = found
            ratios = column(rows, name)
            counters[counter] = np.fmax(
                counters.get(counter, np.nan), np.where(ran[kind] & (ratios <= MOST_BUSY), ratios, np.nan)
            )
    counted = [column(rows, name) for name in rows[0] if name.endswith(("cube_fops", "vector_fops"))]
    if counted:
        counters["flops"] = np.where(ran["aic"] | ran["aiv"], np.nansum(counted, axis=0), np.nan)
    blocks = column(rows, _present(rows, ["block dim", "block num"]))
    return with_values(counters | {"blocks": np.where(blocks > 0, blocks, np.nan)})


def _ran(rows: Rows, kind: str, time_us: Floats) -> np.ndarray:
    """A core that took no part has zeros, and one that outlasts its task has garbage."""
    cycles = column(rows, _present(rows, [f"{kind}_total_cycles", "total_cycles"]))
    return (cycles != 0) & ~(column(rows, CORE_TIMES[kind]) > LONGEST_CORE_TIME * time_us)
