"""Tables that people type: steps with their readings, latencies alone, and operators before and after."""

import re
from collections import defaultdict
from statistics import median

from attribution.errors import AmbiguousInput
from attribution.readers.delimited import MISSING, NUMBER, read_dicts, read_rows, with_decimal_point
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.timelines import table_shapes
from attribution.readers.timelines.before_after import Pair, steps_of
from attribution.readers.timelines.rows import amount
from attribution.records.metrics import LATENCY, METRICS, US_PER, metric_of, split_unit
from attribution.records.readings import Readings
from attribution.records.steps import Steps, TableStep

TOTAL = re.compile(r"(grand )?total.*|sum|all|overall|(whole )?model|end.to.end|e2e|总计|合计|总耗时", re.IGNORECASE)
QUANTITY = re.compile(r"[~≈]?\s*([-+]?[\d.,]+(?:[eE][-+]?\d+)?)\s*([^\d\s]*)")
THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
BLANK = {*MISSING, "–", "—", "?"}


def read_steps(source: Source, options: ReadOptions) -> Steps:
    header = table_shapes.small_header(source)
    names, label = (header.names, table_shapes.step_column(header) or "") if header else ([], "")
    note = table_shapes.named(names, table_shapes.NOTE) or ""
    rows = defaultdict(list)
    for row in read_dicts(source, [label]):
        rows[row.pop(label)].append(row)
    steps = [
        TableStep(name, readings=readings, note=repeats[0].get(note, ""))
        for name, repeats in rows.items()
        if (readings := _readings(source, options, "step-table", name, repeats)).values and name
    ]
    return _steps(source, "step-table", steps)


def read_latencies(source: Source, options: ReadOptions) -> Steps:
    """Milliseconds. A name that comes again, or a further number on its row, is a repeated measurement."""
    if table_shapes.is_step_table(source):
        return read_steps(source, options)
    rows = [row for row in read_rows(source) if any(row[1:])]
    column = LATENCY
    if rows and not QUANTITY.fullmatch(rows[0][1]):
        column, rows = f"latency {split_unit(rows[0][1])[1] or 'ms'}", [row[:2] for row in rows[1:]]
    repeats: dict[str, list[dict[str, str]]] = defaultdict(list)
    for name, *cells in rows:
        repeats[name] += [{column: cell} for cell in cells]
    steps = [
        TableStep(name, readings=_readings(source, options, "latency-list", name, cells))
        for name, cells in repeats.items()
    ]
    return _steps(source, "latency-list", steps)


def read_operators(source: Source, options: ReadOptions) -> Steps:
    name, *sides = table_shapes.operator_columns(source) or ("", "", "")
    units = [split_unit(side)[1] for side in sides]
    columns = [f"time {unit or max(units)}" for unit in units]
    pairs, totals = [], []
    for row in read_dicts(source, [name, *sides]):
        times = [
            _value(source, options, column, row[side], row[name]) for column, side in zip(columns, sides, strict=True)
        ]
        if TOTAL.fullmatch(row[name]):
            totals = [time for time in times if time]
        else:
            pairs.append(Pair(row[name], *(None if time is None else time * US_PER["ms"] for time in times)))
    return steps_of(source, "operator-table", pairs, totals if len(totals) == len(sides) else ())


def _steps(source: Source, format_name: str, steps: list[TableStep]) -> Steps:
    if not steps:
        raise source.error("it lists no steps. Each row needs a step's name and its latency in milliseconds.")
    return Steps(format_name, source.name, steps)


def _readings(
    source: Source, options: ReadOptions, format_name: str, step: str, rows: list[dict[str, str]]
) -> Readings:
    found: dict[str, list[float]] = defaultdict(list)
    for column, cell in (item for row in rows for item in row.items()):
        metric = metric_of(column)[0]
        if metric in METRICS or (NUMBER.fullmatch(cell) and not table_shapes.named([column], table_shapes.STEP)):
            found[metric] += [value] if (value := _value(source, options, column, cell, step)) is not None else []
    latencies = found[LATENCY] = found[LATENCY] or [1000 / rate for rate in found["fps"] if rate]
    if not all(latencies):
        raise source.error(f"the latency of {step} is 0")
    values = {metric: median(held) for metric, held in found.items() if held}
    return Readings(format_name, source.name, values, len(rows), latencies_ms=latencies)


def _value(source: Source, options: ReadOptions, column: str, cell: str, row: str) -> float | None:
    """In the unit of the column's metric. A unit in the cell wins over the column's."""
    if cell in BLANK:
        return None
    quantity = QUANTITY.fullmatch(cell)
    digits, unit = quantity.groups() if quantity else (cell, "")
    digits = digits.replace(",", "") if THOUSANDS.fullmatch(digits) else with_decimal_point(digits)
    metric, scale = metric_of(column)
    if metric not in METRICS:
        return amount(source, digits.lstrip("-"), f"{column} of {row}") * (-1 if digits.startswith("-") else 1)
    value, scales = amount(source, digits, f"{column} of {row}"), METRICS[metric].scales
    unit = split_unit(unit or (options.unit or "" if metric == LATENCY else ""))[1]
    scale = scales.get(unit, scale) if unit else scale
    if scale is None and metric == LATENCY:
        raise AmbiguousInput(f"{source.name}: in what unit are its times?", "unit", ["ms", "us", "s"])
    if scale is None:
        raise source.error(f"the column {column} has no unit. Name it as in {metric}.")
    return value * scale
