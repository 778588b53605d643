"""Tables that people type: steps with their readings, latencies alone, and operators before and after."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median
from unicodedata import normalize

from msgspec.structs import replace

from attribution.readers.options import ReadOptions
from attribution.readers.parsing.delimited import MISSING, NUMBER, read_dicts, read_rows, with_decimal_point
from attribution.readers.source import Source
from attribution.readers.timelines import table_shapes
from attribution.readers.timelines.before_after import SIDES, Pair, steps_of
from attribution.readers.timelines.rows import TOTAL, amount
from attribution.records.errors import AmbiguousInput, about_file
from attribution.records.messages import Message
from attribution.records.metrics import LATENCY, METRICS, metric_label, metric_of
from attribution.records.names import keyword
from attribution.records.readings import Readings
from attribution.records.steps import Steps, TableStep
from attribution.records.units import US_PER_MS, split_unit

LATENCY_UNIT = "ms"
WHOLE = re.compile(
    r"(total|overall|end.to.end|e2e)( .*)?|(all|((whole|full|entire) )?(model|network|pipeline))( (time|latency))?"
    r"|(总|整网|整体|端到端|模型)(体|总?耗时|时延|延迟|时间)?",
    re.IGNORECASE,
)
ROUNDING = 0.002
RULE = re.compile(r":?-{2,}[-:]*")
WRITTEN_UNIT = re.compile(r"[\s_]*[(\[（]?[^\W_]+[)\]）]?$")
SPREAD = re.compile(r"\s*(±|\+/?-)\s*[\d.,]+%?")
QUANTITY = re.compile(r"[~≈]?\s*([-+]?[\d.,]+(?:[eE][-+]?\d+)?)\s*([^\d\s]*)")
THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
BLANK = {*MISSING, "–", "—", "?", "tbd", "todo", "待测", "fused", "removed", "已融合"}


def read_steps(source: Source, options: ReadOptions) -> Steps:
    header = table_shapes.small_header(source)
    return _read_steps(source, options, (header and table_shapes.step_column(header)) or "")


def _read_steps(source: Source, options: ReadOptions, label: str) -> Steps:
    table = _rows(source, [label])
    note = table_shapes.named([*table[0]] if table else [], table_shapes.NOTE) or ""
    rows = _by_step((row.pop(label), row) for row in table)
    steps = [
        TableStep(name, None, _readings(source, options, "step-table", name, repeats), repeats[0].get(note, ""))
        for name, repeats in rows.items()
    ]
    return _steps(source, "step-table", steps)


def read_latencies(source: Source, options: ReadOptions) -> Steps:
    """Milliseconds. A name that comes again, or a further number on its row, is a repeated measurement."""
    if table_shapes.may_hold_steps(source):
        try:
            return read_steps(source, options)
        except AmbiguousInput:
            return read_steps(source, replace(options, unit=LATENCY_UNIT))
    rows = [row for row in read_rows(source) if any(row[1:])]
    column = LATENCY
    if rows and not QUANTITY.fullmatch(rows[0][1]):
        column, rows = f"latency {split_unit(rows[0][1])[1] or LATENCY_UNIT}", [row[:2] for row in rows[1:]]
    steps = [
        TableStep(name, None, _readings(source, options, "latency-list", name, repeats))
        for name, repeats in _by_step((name, {column: cell}) for name, *cells in rows for cell in cells).items()
    ]
    return _steps(source, "latency-list", steps)


def read_operators(source: Source, options: ReadOptions) -> Steps:
    return _read_operators(source, options, table_shapes.operator_columns(source) or ("", "", ""), SIDES)


def read_as_steps(source: Source, options: ReadOptions) -> Steps | None:
    """A table that could as well be a tuner's log, once the user has said that it holds steps."""
    if table_shapes.may_hold_steps(source):
        return read_steps(source, options)
    if columns := table_shapes.two_times_of_operators(source):
        names = [WRITTEN_UNIT.sub("", side) for side in columns[1:]]
        return _read_operators(source, options, columns, names if len(set(names) - {""}) == 2 else SIDES)
    label = table_shapes.column_of_names(source)
    return _read_steps(source, options, label) if label else None


def _read_operators(source: Source, options: ReadOptions, header: Sequence[str], steps: Sequence[str]) -> Steps:
    name, *sides = header
    units = [split_unit(side)[1] for side in sides]
    columns = {side: f"time {unit or max(units)}".strip() for side, unit in zip(sides, units, strict=True)}
    listed = []
    for row in _rows(source, sides, [name]):
        times = [_value(source, options, column, row[side], row[name]) for side, column in columns.items()]
        if any(time is not None for time in times):
            listed.append(Pair(row[name], *(None if time is None else time * US_PER_MS for time in times)))
    wholes = [pair for pair in listed if _is_whole(pair, listed)]
    pairs = [pair._replace(name=pair.name or "unnamed") for pair in listed if pair not in wholes]
    wholes = [pair for pair in wholes if not _is_sum(pair, listed)] or wholes  # such a sum counts a total again
    totals = max(([pair.before_us, pair.after_us] for pair in wholes if pair.before_us and pair.after_us), default=[])
    for pair in pairs:
        if any((time or 0) > total for time, total in zip(pair[1:], totals, strict=False)):
            raise source.error(Message("profile.over_total", name=pair.name))
    return steps_of(source, "operator-table", pairs, [total / US_PER_MS for total in totals], names=steps)


def _is_whole(pair: Pair, listed: list[Pair]) -> bool:
    return bool(WHOLE.fullmatch(pair.name) or TOTAL.fullmatch(pair.name)) or (not pair.name and _is_sum(pair, listed))


def _is_sum(pair: Pair, listed: list[Pair]) -> bool:
    """The last row, as the sum of those above."""
    if pair is not listed[-1] or len(listed) < 2:
        return False
    sums = [sum(time or 0 for time in side) for side in zip(*(other[1:] for other in listed[:-1]), strict=True)]
    return all(math.isclose(own or 0, total, rel_tol=ROUNDING) for own, total in zip(pair[1:], sums, strict=True))


def _rows(source: Source, required: Sequence[str], known: Sequence[str] = ()) -> list[dict[str, str]]:
    """Without a Markdown table's rule and emphasis."""
    rows = [row for row in read_dicts(source, required, known) if not RULE.fullmatch("".join(row.values()))]
    if missing := [name for name in known if rows and name not in rows[0]]:
        raise source.error(Message("profile.no_column", name=missing[0]))
    return [{column: cell.strip("*`") for column, cell in row.items()} for row in rows]


def _by_step(rows: Iterable[tuple[str, dict[str, str]]]) -> dict[str, list[dict[str, str]]]:
    """Under the first spelling of each name. A spreadsheet's total is no step."""
    spellings: dict[str, str] = {}
    steps: dict[str, list[dict[str, str]]] = defaultdict(list)
    for name, row in rows:
        if not TOTAL.fullmatch(name) and (name or any(map(QUANTITY.fullmatch, row.values()))):
            key = keyword(name)
            steps[spellings.setdefault(key, name) or f"step {len(steps) + 1}"].append(row)
    return steps


def _steps(source: Source, format_name: str, steps: list[TableStep]) -> Steps:
    if not steps:
        raise source.error(Message("profile.no_steps"))
    return Steps(format_name, source.name, steps)


def _readings(
    source: Source, options: ReadOptions, format_name: str, step: str, rows: list[dict[str, str]]
) -> Readings:
    found: dict[str, list[float]] = defaultdict(list)
    for metric, column, cell in ((metric, column, row[column]) for row in rows for metric, column in _columns(row)):
        if metric in METRICS or (NUMBER.fullmatch(cell) and not table_shapes.named([column], table_shapes.STEP)):
            found[metric] += [value] if (value := _value(source, options, column, cell, step)) is not None else []
    latencies = found[LATENCY] = found[LATENCY] or [1000 / rate for rate in found["fps"] if rate]
    if not all(latencies):
        raise source.error(Message("profile.zero_latency", step=step))
    values = {metric: median(held) for metric, held in found.items() if held}
    return Readings(format_name, source.name, values, len(rows), latencies_ms=latencies)


def _columns(row: dict[str, str]) -> Iterable[tuple[str, str]]:
    """One for each metric, the first with a unit if any has one: a mean beside a median is no repeat of it."""
    chosen: dict[str, str] = {}
    for column in sorted(row, key=lambda column: metric_of(column)[1] is None):
        chosen.setdefault(metric_of(column)[0], column)
    return chosen.items()


def _value(source: Source, options: ReadOptions, column: str, cell: str, row: str) -> float | None:
    """In the unit of the column's metric. A unit in the cell wins over the column's."""
    if cell in BLANK or cell.casefold() in BLANK:
        return None
    quantity = QUANTITY.fullmatch(re.sub(r"(?<=\d) (?=\d{3})", "", SPREAD.sub("", normalize("NFKC", cell))))
    digits, unit = quantity.groups() if quantity else (cell, "")
    digits = digits.replace(",", "") if THOUSANDS.fullmatch(digits) else with_decimal_point(digits)
    metric, scale = metric_of(column)
    if metric not in METRICS:
        return amount(source, digits.lstrip("-"), column, row) * (-1 if digits.startswith("-") else 1)
    value = amount(source, digits, column, row)
    unit = unit.strip("%") or (options.unit if metric == LATENCY else None) or ""
    if unit and metric != "fps" and (scale := METRICS[metric].scale(split_unit(unit)[1] or unit)) is None:
        raise source.error(Message("file.wrong_unit", unit=unit, metric=metric_label(metric), cell=cell, row=row))
    if scale is None and metric == LATENCY:
        raise AmbiguousInput(about_file(source.name, Message("table.which_unit")), "unit", ["ms", "us", "s"])
    if scale is None:
        raise source.error(Message("profile.column_no_unit", column=column, example=metric))
    return value * scale
