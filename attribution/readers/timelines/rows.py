"""What the small readers share: amounts in cells, typed JSON, and a profile from rows."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from attribution.readers.source import Source
from attribution.records.messages import Message
from attribution.records.profile import Profile

TOTAL = re.compile(r"((grand )?totals?|sum|总计|合计):?", re.IGNORECASE)  # the row that a spreadsheet adds
KERNEL_DESCRIPTOR = re.compile(r"(\.kd| \[clone \.kd\]| \(\.kd\))$")  # what rocprof adds to a name
LARGEST = 1e18
COLLECTIVES = ("nccl", "rccl", "msccl", "hcom_", "hccl")


class LaunchRow(NamedTuple):
    name: str
    time_us: float
    calls: float = 1
    operator: str | None = None


def amount(source: Source, cell: Any, column: str | None, row: str = "") -> float:
    """A time or a count. Without a `column`, it is the time of `row`."""
    try:
        value = float(cell)
    except (TypeError, ValueError, OverflowError):
        value = math.nan
    if not 0 <= value < LARGEST:
        code = "profile.bad_time" if column is None else "profile.bad_cell" if row else "profile.bad_value"
        raise source.error(Message(code, column=(column or "")[:80], row=row[:80], cell=str(cell)[:40]))
    return value


def is_collective(kernel: str) -> bool:
    start = kernel[:64].lower()
    return any(word in start for word in COLLECTIVES)


def profile_of(source: Source, format_name: str, rows: Sequence[LaunchRow], **fields: Any) -> Profile:
    if not rows:
        raise source.error(Message("profile.nothing_ran"))
    names, times, calls, operators = map(list, zip(*rows, strict=True))
    time_us = np.array([amount(source, time, None, str(name)) for name, time in zip(names, times, strict=True)])
    return Profile(
        format_name,
        source.name,
        names,
        time_us,
        np.array(calls, dtype=np.int64),
        operators=operators if any(operators) else None,
        communication=np.array([is_collective(name) for name in names]),
        **fields,
    )
