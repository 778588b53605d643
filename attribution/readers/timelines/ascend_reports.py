"""Ascend's small reports, as readings: step_trace_time, fusion_result and precision comparisons."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from attribution.readers.options import ReadOptions
from attribution.readers.parsing import json_text
from attribution.readers.parsing.delimited import read_dicts
from attribution.readers.source import Source
from attribution.readers.timelines.rows import amount
from attribution.readers.timelines.table_shapes import precision_columns
from attribution.records.messages import Message
from attribution.records.readings import Breakdown, Readings

STEP_COLUMNS = ("Computing", "Communication(Not Overlapped)", "Overlapped", "Free")
COSINE = re.compile(r"[-+]?\d*\.?\d+(e[-+]?\d+)?", re.IGNORECASE)


def read_step_trace(source: Source, options: ReadOptions) -> Readings:
    """One device's, or a cluster's, which also sums each pipeline stage in rows of their own."""
    table = read_dicts(source, STEP_COLUMNS, ["Step", "Device_id", "Type", "Index"])
    rows = [row for row in table if row.get("Type") != "stage"]
    if not rows:
        raise source.error(Message("trace.no_steps"))
    devices: dict[int, list[Breakdown]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for row in sorted(rows, key=lambda row: row.get("Step", "").zfill(20)):  # "10" follows "9"
        step, device = row.get("Step"), row.get("Index") or row.get("Device_id")
        number = int(amount(source, device, "Device_id")) if device else seen[step or ""]  # devices repeat a step
        seen.update([step] if step else [])
        devices[number].append(Breakdown(*(amount(source, row[column], column) for column in STEP_COLUMNS)))
    return Readings("step_trace_time", source.name, {}, len(rows), breakdowns=dict(devices))


def read_fusion(source: Source, options: ReadOptions) -> Readings:
    graphs = re.sub(r"\}\s*\{", "},{", source.text)  # the compiler may write its objects back to back
    passes = list(_passes(json_text.load(Source(source.name, f"[{graphs}]".encode()))))
    effects: Counter[str] = Counter()
    for name, counts in passes:
        effects[name] += int(amount(source, counts.get("effect_times"), "effect_times", name))
    applied = dict((+effects).most_common())
    return Readings("fusion_result", source.name, {"fusions": effects.total()}, len(passes), fusion_passes=applied)


def read_precision(source: Source, options: ReadOptions) -> Readings:
    """A model is as accurate as its worst tensor."""
    name, cosine = precision_columns(source) or ("", "")
    rows = read_dicts(source, (name, cosine))
    scored = [(float(row[cosine]), row[name]) for row in rows if COSINE.fullmatch(row[cosine])]
    if not scored or not all(math.isfinite(score) for score, _ in scored):
        raise source.error(Message("profile.no_cosine"))
    lowest, tensor = min(scored)
    notes = [Message("read.lowest_cosine", count=len(scored), tensor=tensor)]
    notes += [Message("read.no_cosine", count=len(rows) - len(scored))] if len(scored) < len(rows) else []
    return Readings("precision_compare", source.name, {"cosine": lowest}, len(rows), notes=notes)


def _passes(value: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Whatever the layout, a pass is an object with match_times."""
    waiting: list[tuple[str, Any]] = [("", value)]
    while waiting:
        name, held = waiting.pop()
        if isinstance(held, list):
            waiting += [(name, item) for item in held]
        elif isinstance(held, dict) and "match_times" in held:
            yield name, held
        elif isinstance(held, dict):
            waiting += held.items()
