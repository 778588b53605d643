"""CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain

from attribution.records.messages import Message, Text
from attribution.records.values import Value, show_value

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
BYTE_ORDER_MARK = "\ufeff"
_OTHER_SCRIPT = re.compile("[^\x00-\x7f\xa0µ×·±→–−…≈]")  # English files have always held these signs, and no mark


def to_csv(header: Sequence[Text], rows: Iterable[Sequence[Value]]) -> str:
    return _written(map(_cell, row) for row in chain([header], rows))


def csv_lines(columns: Iterable[list[Value]]) -> str:
    """The rows of a long table. Most columns hold only whole numbers, which need no look at each cell."""
    cells = (column if set(map(type, column)) == {int} else map(_cell, column) for column in columns)
    return _written(zip(*cells, strict=True))


def _written(rows: Iterable[Iterable[Value]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def mark_for(text: str) -> str:
    """What a saved file must start with for Excel to read this text as UTF-8. A file in English starts with nothing."""
    return BYTE_ORDER_MARK if not text.isascii() and _OTHER_SCRIPT.search(text) else ""


def as_saved(name: str, text: str) -> str:
    """The content of a file of that name, whether it is downloaded or written by a command."""
    return mark_for(text) + text if name.lower().endswith(".csv") else text


def _cell(value: Value) -> Value:
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) else value
    if isinstance(value, Message):
        return _cell(str(value))
    return show_value(value) if isinstance(value, bool | tuple | list) else value
