"""Where, when and how well each trial ran, from columns that are neither inputs nor the time."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from attribution.readers.mapping.names import says
from attribution.readers.parsing.cells import Cells, Table, setup_column
from attribution.readers.source import Source
from attribution.records.trials import Floats, Role
from attribution.records.words import words_of

CONDITIONS = {
    "memory_clock_mhz": re.compile(r"\b(mem\w*|dram|hbm) (clock|clk|freq\w*)|\bmclk\b"),
    "clock_mhz": re.compile(
        r"\b(sm|gpu|core|cpu|graphics|npu|ai ?core) (clock|clk|freq\w*)|^(clock|clk|freq\w*)$|\b([mg]hz|sclk)\b"
    ),
    "temperature_c": re.compile(r"\btemp(erature)?\b|\b(celsius|t ?junction)\b"),
}
ERROR = re.compile(
    r"(?!.*\b(std|standard|time|score|ms|us|ns)\b)"
    r".*\b(err|error|diff|mismatch\w*|mse|rmse|mae|ulps?|residual|max deviation|atol seen)\b"
)
MAY_BE_SETUP = ("unknown", "choice", "param", "device")  # once the user has said that it is a label
STAMP = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?[ T]\d\d?:\d\d")


def is_error(name: str) -> bool:
    """Of a result, and not of its time."""
    return ERROR.match(words_of(name)) is not None


def circumstances(
    source: Source, table: Table, roles: dict[str, Role], hints: dict[str, str], stated: Collection[str]
) -> dict[str, Any]:
    """As keywords of `assemble`."""
    labels = {name: table[name] for name, role in roles.items() if role == "label"}
    results = {name: table[name] for name, role in roles.items() if role in ("outcome", "counter")}
    starts = {name: start for name, cells in labels.items() if (start := _seconds(name, cells)) is not None}
    counts = [cells.numbers for name, cells in labels.items() if hints[name] == "count" and "seed" not in name.lower()]
    kinds = {
        name: next((kind for kind in CONDITIONS if CONDITIONS[kind].search(words_of(name))), None) for name in results
    }
    setups = [name for name in labels if hints[name] == "setup" or (name in stated and hints[name] in MAY_BE_SETUP)]
    return {
        "setup": {name: setup_column(name, labels[name]) for name in setups if name not in starts},
        "sequence": next((count for count in counts if _numbers_rows(source, count)), None),
        "started_s": next(iter(starts.values()), None),
        "conditions": {kind: results[name].numbers for name, kind in reversed(kinds.items()) if kind},
        # A cell that says "nan" is as wrong as can be, and an empty one was not checked.
        "errors": {
            name: np.where(cells.filled & np.isnan(cells.numbers), np.inf, cells.numbers)
            for name, cells in results.items()
            if is_error(name)
        },
    }


def _numbers_rows(source: Source, count: Floats) -> bool:
    files = np.split(count, source.file_starts)
    return bool(np.isfinite(count).all()) and all(len(pd.unique(own)) == len(own) for own in files)


def _seconds(name: str, cells: Cells) -> Floats | None:
    """Since 1970."""
    if cells.is_numeric:
        return cells.numbers if says(name, "clock") and 1e9 < np.fmin.reduce(cells.numbers) < 4e9 else None
    if not len(cells.sample) or not STAMP.match(str(cells.sample.values[0])):
        return None
    stamps = pd.to_datetime(cells.values, errors="coerce", utc=True, format="ISO8601")
    return np.asarray((stamps - pd.Timestamp(0, tz="UTC")).total_seconds())
