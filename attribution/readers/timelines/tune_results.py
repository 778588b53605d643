"""Operators before and after Ascend's tuners: Auto Tune, and its successor AOE."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from attribution.readers.options import ReadOptions
from attribution.readers.parsing.json_text import decode_as
from attribution.readers.source import Source
from attribution.readers.timelines.before_after import Pair, steps_of
from attribution.readers.timelines.rows import amount
from attribution.records.messages import Message
from attribution.records.steps import Steps

BEFORE, AFTER = "performance_before_tune(us)", "performance_after_tune(us)"
MODEL_TIMES = ("model_baseline_performance(ms)", "model_result_performance(ms)")


class _Times(msgspec.Struct):
    before_tune: float | None = None
    after_tune: float | None = None


class _Tuned(msgspec.Struct):
    result_data: _Times | None = None


def read_auto_tune(source: Source, options: ReadOptions) -> Steps:
    pairs, untimed = [], 0
    for key, entry in decode_as(source, source.utf8, dict[str, _Tuned]).items():
        times = entry.result_data or _Times()
        untimed += times.before_tune is None
        before = times.before_tune or 0
        pairs.append(Pair(_node_name(key), before, before if times.after_tune is None else times.after_tune))
    notes = [Message("read.auto_tune_counts")]
    notes += [Message("read.untimed_operators", count=untimed)] if untimed else []
    return steps_of(source, "auto_tune_result", pairs, notes=notes, resolution_us=1)


def read_aoe(source: Source, options: ReadOptions) -> Steps:
    tasks = decode_as(source, source.utf8, dict[str, list[dict[str, dict[str, Any]]]]).values()
    reports = [part["OPAT"] for task in tasks for part in task if "OPAT" in part]
    pairs = [
        _aoe_pair(source, item) for report in reports for item in _operators(report.get("repo_modified_operators"))
    ]
    if not pairs:
        raise source.error(Message("profile.aoe_empty"))
    timed = len(reports) == 1 and all(key in reports[0] for key in MODEL_TIMES)
    latencies = [amount(source, reports[0][key], key) for key in MODEL_TIMES] if timed else []
    return steps_of(source, "aoe_result", pairs, latencies, notes=[Message("read.aoe_changed_only")])


def _node_name(key: str) -> str:
    """A fused node is a Python list of lists of names."""
    return " + ".join(re.findall(r"'([^']+)'", key)) or key.strip("[]")


def _operators(listed: Any) -> Iterator[dict[str, Any]]:
    """CANN 6 keeps an object of lists, CANN 8 one list."""
    groups = listed.values() if isinstance(listed, dict) else [listed]
    return (item for group in groups if isinstance(group, list) for item in group if isinstance(item, dict))


def _aoe_pair(source: Source, item: dict[str, Any]) -> Pair:
    """Kinds of tuning follow one another, so the operator went from the slowest time before to the fastest after."""
    name, kinds = str(item.get("op_name")), item.get("tune_performance")
    stages = [stage for stage in kinds.values() if isinstance(stage, dict)] if isinstance(kinds, dict) else []
    before, after = (
        [amount(source, stage.get(key), key, name) for stage in stages or [item]] for key in (BEFORE, AFTER)
    )
    return Pair(name, max(before), min(after))
