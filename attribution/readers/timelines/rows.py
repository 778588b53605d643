"""What the small readers share: amounts in cells, typed JSON, and a profile from rows."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from attribution.readers.source import Source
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


def amount(source: Source, cell: Any, what: str) -> float:
    """A time or a count."""
    try:
        value = float(cell)
    except (TypeError, ValueError, OverflowError):
        value = math.nan
    if not 0 <= value < LARGEST:
        raise source.error(f"{what[:80]} is {str(cell)[:40]!r}, where a number that is not negative belongs")
    return value


def is_collective(kernel: str) -> bool:
    start = kernel[:64].lower()
    return any(word in start for word in COLLECTIVES)


def profile_of(source: Source, format_name: str, rows: Sequence[LaunchRow], **fields: Any) -> Profile:
    if not rows:
        raise source.error("it lists no kernels or layers that ran")
    names, times, calls, operators = map(list, zip(*rows, strict=True))
    time_us = np.array([amount(source, time, f"the time of {name}") for name, time in zip(names, times, strict=True)])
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
