"""Nsight Compute's two CSV layouts: a row per metric (details), and a row per launch (raw)."""

import csv
import io
from dataclasses import replace

from attribution.readers import limits
from attribution.readers.counters import NSIGHT_HEADER
from attribution.readers.counters.cells import number
from attribution.readers.counters.nsight_launch import Launch, grouped_number, has_decimal_commas
from attribution.readers.counters.nsight_metrics import is_used, to_profile
from attribution.readers.options import ReadOptions
from attribution.readers.parsing.delimited import with_long_cells
from attribution.readers.source import Source
from attribution.records.messages import Message
from attribution.records.profile import Profile

Row = dict[str, str]
DEVICE_NAME = "device__attribute_display_name"
MOST_CALLS = 1e12


def read_details(source: Source, options: ReadOptions) -> Profile:
    rows = [row for row in _rows(source) if row.get("kernel name") and {"metric name", "metric unit"} <= row.keys()]
    values = [row.get("metric value") or row.get("average", "") for row in rows]
    commas = has_decimal_commas(values)
    launches: dict[tuple[str | None, ...], Launch] = {}
    device = None
    for row, value in zip(rows, values, strict=True):
        key = tuple(row.get(name) for name in ("id", "process id", "kernel name", "grid size", "block size", "device"))
        launch = launches.get(key) or launches.setdefault(key, _launch(row, commas))
        if row["metric name"] == DEVICE_NAME:
            device = value
        elif row["metric name"]:
            launch.add(row["metric name"], row["metric unit"], grouped_number(value, commas))
        elif row.get("rule description"):
            launch.add_advice(row["rule description"])
    return replace(to_profile("ncu-csv", source, list(launches.values())), device=device)


def read_raw(source: Source, options: ReadOptions) -> Profile:
    rows = _rows(source)
    units = rows[0] if rows and not rows[0].get("kernel name") else {}
    rows = [row for row in rows if row.get("kernel name")]
    used = [name for name in (rows[0] if rows else ()) if is_used(name)]
    if "gpu__time_duration.sum" in used and not units.get("gpu__time_duration.sum"):
        raise source.error(Message("profile.no_unit_row"))
    commas = has_decimal_commas(row.get(name, "") for row in rows[:20] for name in used)
    launches = [_launch(row, commas) for row in rows]
    for launch, row in zip(launches, rows, strict=True):
        for name in used:
            launch.add(name, units.get(name, ""), grouped_number(row.get(name, ""), commas))
    return replace(to_profile("ncu-raw", source, launches), device=rows[0].get(DEVICE_NAME) or None)


def _launch(row: Row, commas: bool) -> Launch:
    calls = number(row.get("invocations", "1").replace("." if commas else ",", "").replace(",", "."))
    return Launch(row["kernel name"], row.get("id"), int(calls) if 1 <= calls < MOST_CALLS else 1)


def _rows(source: Source) -> list[Row]:
    """With lower-case names. Of a raw page's thousands of metrics, only those that are used."""
    found = NSIGHT_HEADER.search(source.text)
    if found is None:
        raise source.error(Message("table.no_header"))
    separator = max(",;\t", key=found.group().count)
    limits.check_table(source.name, source.text.count("\n"), 1)
    lines = io.StringIO(source.text[found.start() :])
    table = with_long_cells(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    header = [name.strip().lower() for name in next(table)]
    kept = [(at, name) for at, name in enumerate(header) if "__" not in name or name == DEVICE_NAME or is_used(name)]
    return [
        {name: row[at].strip() for at, name in kept if at < len(row)}
        for row in table
        if len(row) > 4 and any(row) and row[0].strip().lower() != header[0] and not row[0].startswith("==")
    ]
