"""Home-made JSON and JSON Lines: find the trials wherever they sit, and carry down what their parents say."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from attribution.readers import json_text, limits
from attribution.readers.limits import OverLimit
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.tables.cells import EMPTY, Cells, Table, table_of, typed
from attribution.readers.tables.context import DESCRIBES
from attribution.readers.tables.hints import MEASURES, hint_of, is_statistic, split_name
from attribution.readers.tables.kinds import pasted_json
from attribution.readers.tables.layout import Layout
from attribution.readers.tables.read import read_table
from attribution.readers.tables.status import FAILED
from attribution.readers.tables.words import words_of
from attribution.records.trials import Trials
from attribution.records.values import dimensions_in

Row = dict[str, Any]
SUMMARY = re.compile(r"\b(best|top\w*|winners?|ranking|summary|optimal|fastest|space|candidates)\b")
PEEK = 30  # records that are looked at to tell what all are
MOST_KEYS = 200
TUNED = ("param", "config", "unknown", "name")


@dataclass(frozen=True)
class Block:
    """Records that sit together, the keys that lead to them, and the plain values beside those keys."""

    path: tuple[str, ...]
    context: Row
    rows: list[Row]
    keys: list[str] | None = None  # where the records are the values of an object

    @property
    def names(self) -> frozenset[str]:
        return frozenset(name for row in (*self.rows[:PEEK], self.rows[-1]) for name in _leaves(row))

    @property
    def says_failed(self) -> bool:
        return bool(self.path and FAILED.search(self.path[-1]))


def read_json(source: Source, options: ReadOptions) -> Trials:
    pasted = pasted_json(source)
    value, notes = json_text.load_tolerant(Source(source.name, pasted) if pasted else source)
    return read_table(source, options, Layout("homemade-json"), _table(source, value, options, bool(notes)), notes)


def read_json_lines(source: Source, options: ReadOptions) -> Trials:
    values, notes = json_text.load_lines(source)
    return read_table(source, options, Layout("homemade-jsonl"), _table(source, _with_headers(values), options), notes)


def _with_headers(lines: list[Any]) -> Any:
    """A first line that describes the run and holds no trial speaks for the lines below it."""
    if len(lines) > 2 and all(type(line) is dict for line in lines[:3]):
        first, second = (set(_leaves(line)) for line in lines[:2])
        if not _has_time(first) and 2 * len(first & second) < len(second) and not any(map(FAILED.search, first)):
            return lines[0] | {"": lines[1:]}
    return lines


def _table(source: Source, value: Any, options: ReadOptions, cut_short: bool = False) -> Table:
    try:
        blocks = _chosen(list(_blocks(value, (), {})), options)
    except RecursionError as error:
        raise OverLimit(source.name, limits.JSON_DEPTH, "levels of nesting") from error
    if not blocks:
        raise source.unknown("the JSON holds no list of trials")
    rows = blocks[0].rows if len(blocks) == 1 else [row for block in blocks for row in block.rows]
    table = table_of(rows, source.name)
    if not table:
        raise source.unknown("the JSON holds no list of trials")
    table = _context(blocks, table, source.name) | table
    table |= _baseline_marks(blocks, table)
    if cut_short and len(rows) > 1 and rows[-1].keys() < rows[-2].keys():
        return {name: cells.take(np.arange(len(rows) - 1)) for name, cells in table.items()}
    return table


def _blocks(node: Any, path: tuple[str, ...], context: Row) -> Iterator[Block]:
    if len(path) > limits.JSON_DEPTH:
        raise RecursionError
    if type(node) is list:
        yield from _list_blocks(node, path, context)
    elif type(node) is dict and node:
        yield from _dict_blocks(node, path, context)


def _list_blocks(items: list[Any], path: tuple[str, ...], context: Row) -> Iterator[Block]:
    if items and type(items[0]) is list:
        items = _from_lists(items, context.get("columns") or context.get("header"))
    rows = items if set(map(type, items)) == {dict} else [item for item in items if type(item) is dict]
    if any(_holds_records(row) for row in rows[:PEEK]):
        for row in rows:
            yield from _dict_blocks(row, (*path, ""), context)
    elif rows:
        yield Block(path, context, rows)


def _from_lists(items: list[Any], header: Any) -> list[Row]:
    """Rows under a header, or pairs of a configuration and its result."""
    lists = [item for item in items if type(item) is list]
    if not header and lists[0] and all(type(cell) is str for cell in lists[0]):
        header, *lists = lists
    if type(header) is list:
        return [dict(zip(map(str, header), cells, strict=False)) for cells in lists]
    pairs = [sorted(pair, key=lambda part: type(part) not in (dict, list)) for pair in lists if len(pair) == 2]
    return [
        {"config": config, **(result if type(result) is dict else {"time": result})}
        for config, result in pairs
        if type(config) in (dict, list)
    ]


def _dict_blocks(node: Row, path: tuple[str, ...], context: Row) -> Iterator[Block]:
    values = list(islice(node.values(), PEEK))
    if rows := _from_columns(node):
        yield Block(
            path, context | {name: value for name, value in node.items() if type(value) not in (list, dict)}, rows
        )
    elif _is_keyed(node) and all(type(value) not in (dict, list) or _is_numbers(value) for value in values):
        name = next((part for part in reversed(path) if hint_of(part) in MEASURES), "time")
        yield Block(path, context, [{name: value} for value in node.values()], list(node))
    elif _are_records(values):
        records = {key: value for key, value in node.items() if type(value) is dict}
        yield Block(path, context, list(records.values()), list(records))
    elif _has_time(_leaves(node)) and not _holds_records(node):
        yield Block(path, context, [node])
    else:
        inner = context | _plain_values(node)
        for key, value in node.items():
            yield from _blocks(value, (*path, key), inner)


def _from_columns(node: Row) -> list[Row]:
    """One list per column, or one object of row numbers per column as pandas writes by default."""
    columns = {name: column for name, value in islice(node.items(), MOST_KEYS) if (column := _as_column(value))}
    hints = set(map(hint_of, columns))
    is_table = len(set(map(len, columns.values()))) == 1 and not hints.isdisjoint(TUNED) and _has_time(columns)
    if not is_table or _is_keyed(node) or any(hint_of(name) in MEASURES for name in node.keys() - columns.keys()):
        return []
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _as_column(value: Any) -> list[Any]:
    cells = list(value.values()) if type(value) is dict and "0" in value else value
    is_column = type(cells) is list and cells and not (type(cells[0]) is dict and _has_time(_leaves(cells[0])))
    return cells if is_column else []


def _is_keyed(node: Row) -> bool:
    """Whether the keys are data, such as "64x64" or "block=32", and not names."""
    keys = list(islice(node, PEEK))
    return len(keys) > 1 and all(
        re.search(r"^\W*\d|[=:]|\d\D+\d", key) and hint_of(key) not in MEASURES for key in keys
    )


def _is_numbers(value: Any) -> bool:
    return type(value) is list and all(type(item) in (int, float) for item in value[:PEEK])


def _are_records(values: list[Any]) -> bool:
    if not all(type(value) is dict and not _holds_records(value) and not _is_keyed(value) for value in values):
        return False
    timed = sum(
        _has_time(_leaves(value)) and not all(type(item) is dict for item in value.values()) for value in values
    )
    alike = sum(not value.keys().isdisjoint(values[0]) for value in values)
    return 2 * timed >= len(values) and (len(values) == 1 or alike > 1)


def _holds_records(node: Row) -> bool:
    return any(map(_is_collection, islice(node.values(), MOST_KEYS)))


def _is_collection(value: Any) -> bool:
    if type(value) is dict:
        return _is_keyed(value) or _holds_records(value)
    if type(value) is not list or not value:
        return False
    return type(value[0]) is dict or (type(value[-1]) is list and float in map(type, value[-1]))


def _leaves(row: Row, prefix: str = "") -> Iterator[str]:
    for key, value in islice(row.items(), MOST_KEYS):
        if type(value) is dict and prefix.count(".") < 3:
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"


def _has_time(names: Iterable[str]) -> bool:
    return any(hint_of(name) in MEASURES or is_statistic(name) for name in names)


def _plain_values(node: Row, depth: int = 0, parent: str = "") -> Row:
    """What an object says beside its lists of trials, less its summaries of them."""
    plain: Row = {}
    for key, value in islice(node.items(), MOST_KEYS):
        if SUMMARY.search(words_of(key)):
            continue
        if type(value) is dict and depth < 2 and not _holds_records(value):
            plain |= _plain_values(value, depth + 1, key)
        elif type(value) is not dict and (
            type(value) is not list or (len(value) < MOST_KEYS and dict not in map(type, value))
        ):
            plain[f"{parent}.{key}" if _needs_parent(parent, key) else key] = value
    return plain


def _needs_parent(parent: str, key: str) -> bool:
    """ "device.name" and "baseline.BM" say something else without their parents. "config.M" does not."""
    return bool(parent) and (hint_of(parent) == "baseline" or hint_of(f"{parent}.{key}") not in (hint_of(key), "param"))


def _chosen(blocks: list[Block], options: ReadOptions) -> list[Block]:
    """The largest family of like records that have a time, with the failures that sit beside them."""
    families: dict[tuple[int, frozenset[str]], list[Block]] = {}
    for block in filter(lambda block: block.rows, blocks):
        families.setdefault((len(block.path), block.names), []).append(block)
    if not families:
        return []

    def merit(family: tuple[int, frozenset[str]]) -> tuple[bool, bool, int]:
        names, members = family[1], families[family]
        timed = _has_time(names) or options.time in {split_name(name)[1] for name in names}
        return timed, not all(map(_is_summary, members)), sum(len(block.rows) for block in members)

    main = max(families, key=merit)
    related = {family for family in families if family[0] == main[0] and _related(family[1], main[1])}
    kept = [block for family in families if family in related for block in families[family]]
    return [block for block in kept if not _is_summary(block)] or kept


def _is_summary(block: Block) -> bool:
    return any(SUMMARY.search(words_of(key)) and "candidates" not in key for key in block.path)


def _related(names: frozenset[str], main: frozenset[str]) -> bool:
    return 2 * len(names & main) >= min(len(names), len(main)) and (_has_time(names & main) or not _has_time(names))


def _context(blocks: list[Block], table: Table, name: str) -> Table:
    """Columns for what the parents say: the keys on the way, and values that describe the workload or vary."""
    sizes = [len(block.rows) for block in blocks]
    owner = np.repeat(np.arange(len(blocks)), sizes)
    said = table_of([block.context for block in blocks], name)
    own = {split_name(column)[1] for column in table}
    said = {key: cells for key, cells in said.items() if key not in own and _matters(key, cells)}
    if any(block.says_failed for block in blocks):
        said["failed"] = Cells.of([block.says_failed for block in blocks])
    limits.check_table(name, len(owner), len(said) + len(table))
    columns = {key: cells.take(owner) for key, cells in said.items()}
    for parent, keys in _varying_steps(blocks):
        columns[_key_title(parent, keys, columns | table)] = keys.take(owner)
    if any(block.keys for block in blocks):
        keys = Cells.of([key for block in blocks for key in block.keys or [EMPTY] * len(block.rows)])
        under_names = str(keys.values[0]).isdecimal() and "case" in columns  # {"BM16_BN32": {"512": 1.5}}
        has_config = under_names or any(hint_of(column) in TUNED for column in table)
        columns[_key_title("".join(blocks[0].path[-1:]), keys, columns | table, "" if has_config else "config")] = keys
    return columns


def _baseline_marks(blocks: list[Block], table: Table) -> Table:
    """Marks the rows that equal a configuration given beside them as "baseline" or "default"."""
    said = {
        split_name(name)[1]: value
        for name, value in blocks[0].context.items()
        if hint_of(split_name(name)[0]) == "baseline"
    }
    tuned = {split_name(name)[1]: cells for name, cells in table.items() if hint_of(name) == "param"}
    if not tuned or not tuned.keys() <= said.keys():
        return {}
    matches = [cells.column.codes == cells.column.code_of(typed(said[name])) for name, cells in tuned.items()]
    return {"is baseline": Cells(np.logical_and.reduce(matches))}


def _matters(name: str, cells: Cells) -> bool:
    hint = hint_of(name)
    if hint_of(split_name(name)[0]) == "baseline":
        return hint == "baseline time"
    if hint in (*DESCRIBES, "baseline time"):
        return not any(isinstance(level, tuple) and hint != "shape" for level in cells.column.levels) and not (
            hint == "shape" and _is_range(name, cells)
        )
    if hint == "name" and words_of(name) in ("kernel", "kernel name", "benchmark"):
        return True
    return hint in ("param", "config", "unknown", "name", "case", "backend", "size") and len(cells.column.levels) > 1


def _is_range(name: str, cells: Cells) -> bool:
    """`"sizes": [512, 1024]` lists what was swept; `"shape": [512, 1024]` is one shape."""
    return any(isinstance(level, tuple) for level in cells.column.levels) and not re.search(
        r"shape$|dims$|mnk|size$", name.lower()
    )


def _varying_steps(blocks: list[Block]) -> Iterator[tuple[str, Cells]]:
    """Each step of the path that holds data, with the name of the step above it."""
    ran = [block for block in blocks if not block.says_failed] or blocks
    path = ran[0].path
    for depth in range(len(path)):
        if len({block.path[depth] for block in ran}) > 1 or re.search(r"^\W*\d|=", path[depth]):
            yield (path[depth - 1] if depth else ""), Cells.of([block.path[depth] for block in blocks])


def _key_title(parent: str, keys: Cells, taken: Table, otherwise: str = "") -> str:
    """A name for a column of keys that suggests its role: the parent's own, if it says what the keys are."""
    first = str(keys.sample.values[0])
    hint = hint_of(parent) if parent.isidentifier() else None
    if hint in ("param", "dtype", "device", "operator") or (hint == "shape" and re.search(r"\d", first)):
        titles = [parent]
    elif otherwise:
        titles = [otherwise]
    else:
        titles = (
            ["size"] if first.isdecimal() else ["shape"] if dimensions_in(first) else ["case", "workload", "scenario"]
        )
    return next((title for title in titles if title not in taken), f"shape {len(taken)}")
