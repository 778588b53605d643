"""The CSV files of launches: a row for each launch, or for each of its counters."""

import re
from decimal import Decimal

import pandas as pd

from attribution.readers.counters import amd_table_format
from attribution.readers.counters.amd.launches import FIELDS, is_used, profile_of
from attribution.readers.options import ReadOptions
from attribution.readers.parsing.delimited import find_header, has_columns, read_frame
from attribution.readers.source import Source
from attribution.records.messages import Message
from attribution.records.profile import Profile

STAMPS = ("queued", "start", "end")
_GROUPED = re.compile(r"\d{1,3}([,.\s']\d{3}){3,8}([.,]\d{1,2})?")  # every timestamp is that long


def read_launches(source: Source, options: ReadOptions) -> Profile:
    kernel = "kernel_name" if has_columns(source, "kernel_name") else "kernelname"
    header, format_name = find_header(source, [kernel]), amd_table_format(source)
    if not (header and format_name):
        raise source.error(Message("amd.no_launches"))
    if cell := next((cell for row in header.rows for cell in row if _GROUPED.fullmatch(cell)), None):
        raise source.error(Message("amd.grouped", cell=cell))
    names = [name for name in dict.fromkeys(map(str.lower, header.names)) if is_used(name)]
    repeating = dict.fromkeys({kernel, "counter_name"} & set(names), "category")
    table = read_frame(source, [kernel], names, usecols=names, dtype=repeating)
    # One odd cell makes floats of a column, and nanoseconds since 1970 do not fit a float.
    if stamps := [name for name in names if FIELDS.get(name) in STAMPS and table[name].dtype != "int64"]:
        table = read_frame(source, [kernel], names, usecols=names, dtype=repeating | dict.fromkeys(stamps, "object"))
        table = table.assign(**{name: pd.array(list(map(_whole, table[name])), dtype="Int64") for name in stamps})
    return profile_of(format_name, source, table, options, None)


def _whole(cell: object) -> int | None:
    try:
        return int(number) if 0 <= (number := Decimal(str(cell))) < 2**63 else None
    except ArithmeticError:
        return None
