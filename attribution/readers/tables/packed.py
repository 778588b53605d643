"""Several values packed into one cell: dict literals, `Config(a=1)`, `256x256x64`, `BM64_BN32`."""

import re
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from attribution.readers import limits
from attribution.readers.tables.cells import EMPTY, Cells, Table, row_count, table_of
from attribution.readers.tables.hints import hint_of, split_name
from attribution.readers.tables.text_scan import Field, Line, scan
from attribution.readers.tables.words import words_of
from attribution.records.column import Column
from attribution.records.values import Config, Value

NESTED = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]|\((?:[^()]|\([^()]*\))*\)"
PAIR = re.compile(
    rf"""(?<![\w.])(?:-D)?([^\W\d]\w*)["']?\s*[=:]\s*({NESTED}|'[^']*'|"[^"]*"|[^\s,;|/=:(){{}}]++(?![=:(]))"""
)
DIMENSIONS = re.compile(r"[(\[]?\s*\d++(?>\s*[x×X*,_ ]\s*\d+)++\s*[)\]]?")
TAG = re.compile(r"([A-Za-z]+)[=_-]?(\d+(?:x\d+)*)")
POWER = re.compile(r"\d+\^\d+ = (\d+)")
GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
LEVELS_TRIED = 40


def unpacked(source: str, table: Table, declared: Mapping[str, str]) -> Table:
    """Each packed column gives way to its parts, named `column.part`. `declared` holds the roles known already."""
    hints = {name: declared.get(name) or hint_of(name) for name in table}
    has_params = any(hint == "param" and table[name].is_numeric for name, hint in hints.items())
    result: Table = {}
    for name, cells in table.items():
        hint = hints[name]
        packable = hint in ("param", "config", "shape", "case", "unknown") or (hint == "name" and not has_params)
        if cells.values.dtype != object or not packable:
            result[name] = cells
        else:
            parts = _parts(source, name, cells, hint, has_params, name in declared)
            result |= {f"{name}.{part}": inner for part, inner in parts.items()} or {name: _plain_numbers(cells)}
            if parts and hint == "name":
                result[name] = cells
    limits.check_table(source, row_count(result), len(result))
    return result


def _pairs(text: str) -> Line:
    """From `{'a': 1}`, `Config(a=1, b=[2, 3])` or `a: 1, b: 2`."""
    fields = {}
    for found in PAIR.finditer(text):
        quoted = found[2][0] in "'\""
        fields[found[1]] = Field(found[1], found.start(2) + quoted, found.end(2) - quoted)
    return Line(list(fields.values()))


def _pair_parts(source: str, cells: Cells) -> Table:
    codes, texts = pd.factorize(cells.values)
    lines = "\0".join(map(str, texts)).replace("\n", " ").replace("\0", "\n")
    parts, fields = {}, scan(source, lines.encode(errors="replace") + b"\n", _pairs).fields
    limits.check_table(source, len(cells), len(fields))
    for name, found in fields.items():
        values = np.full(len(texts) + 1, EMPTY, dtype=found.cells.values.dtype)  # the last is for empty cells
        values[found.lines[found.lines < len(texts)]] = found.cells.values[found.lines < len(texts)]
        parts[name] = Cells(values[codes])
    return parts


def dimensions_in(value: Value) -> tuple[Value, ...] | None:
    if isinstance(value, tuple):
        return value if value and all(isinstance(item, int) for item in value) else None
    if isinstance(value, str) and len(value) < 200 and DIMENSIONS.fullmatch(value):
        return tuple(map(int, re.findall(r"\d+", value)))
    return None


def _parts(source: str, name: str, cells: Cells, hint: str, has_params: bool, declared: bool) -> Table:
    some = cells.sample.take(np.arange(len(cells.sample))[:: 1 + len(cells.sample) // LEVELS_TRIED])
    sample = [level for level in some.column.levels if level is not None]
    texts = [level for level in sample if isinstance(level, str)]
    paired = sum(len(_pairs(text).fields) > (hint == "unknown" and "=" not in text) for text in texts[:8])
    if 2 * paired > min(len(sample), 8) and list not in map(type, cells.values):
        return _pair_parts(source, cells)
    if declared or not sample:
        return {}
    if all(dimensions_in(level) for level in sample):
        return _dimension_parts(name, cells.column, hint)
    tagged = hint in ("config", "name", "shape", "case") and (not has_params or hint in ("shape", "case"))
    if tagged and len(texts) == len(sample) and _share_tags(texts):
        return _spread(cells.column, lambda level: _tags(str(level)))
    return {}


def _spread(column: Column, split: Callable[[Value], Config]) -> Table:
    """Splits each distinct cell once. An absent cell takes the empty entry at the end."""
    parts = table_of([split(level) for level in column.levels])
    filled = bool((column.codes >= 0).all())
    return {name: (cells if filled else _with_empty(cells)).take(column.codes) for name, cells in parts.items()}


def _with_empty(cells: Cells) -> Cells:
    return Cells.of([*cells.values.tolist(), EMPTY])


def _dimension_parts(name: str, column: Column, hint: str) -> Table:
    lengths = {len(dimensions_in(level) or ()) for level in column.levels if level is not None}
    axes = _axes(name, lengths.pop(), hint, len(column.levels) > 1) if len(lengths) == 1 else []
    return _spread(column, lambda level: dict(zip(axes, dimensions_in(level) or (), strict=False))) if axes else {}


def _axes(name: str, count: int, hint: str, varies: bool) -> list[str]:
    """Names for the parts of `256x256x64`; none where the cell is better left whole."""
    leaf = split_name(name)[1]
    spelled = re.search(r"(?i)(?<![a-z])(?:[mnk][x×,_ ]*){2,3}(?![a-z])|\b(nchw|nhwc)\b", leaf)
    letters = re.findall(r"(?i)[mnkchw]", spelled[0]) if spelled else []
    if len(set(letters)) == count and hint != "param":
        return [letter.upper() for letter in letters]
    if not varies or count < 2 or count > 8:
        return []
    words, stem = words_of(leaf), re.sub(r"\W+", "_", leaf).strip("_")
    if hint == "param" and count <= 3 and re.search(r"tile|cta|threadblock|thread block|warp|mma|cluster", words):
        return [f"{stem}_{axis}" for axis in "mnk"[:count]]
    return [f"{stem}_{place}" for place in range(1, count + 1)]


def _tags(text: str) -> Config:
    tags: Config = {}
    for tag, digits in TAG.findall(text):
        sizes = digits.split("x")
        tags |= {tag if len(sizes) == 1 else f"{tag}_{place}": int(size[:18]) for place, size in enumerate(sizes, 1)}
    if words := TAG.sub("", text).strip("_- "):
        tags["kind"] = re.sub(r"[_\- ]{2,}", "_", words)
    return tags


def _share_tags(texts: list[str]) -> bool:
    """Most labels carry the same two or more numbers."""
    names = [frozenset(_tags(text)) - {"kind"} for text in texts]
    usual = max(names, key=names.count)
    return len(usual) >= 2 and 4 * names.count(usual) >= 3 * len(names) and len(texts) > 1


def _plain_numbers(cells: Cells) -> Cells:
    """ "2^10 = 1024" and "1,024" are 1024, and 1×3 is 1x3."""
    if not any(isinstance(level, str) and _as_number(level) is not level for level in cells.sample.column.levels):
        return cells
    column = cells.column
    return Cells.of([*map(_as_number, column.levels), *([EMPTY] if (column.codes < 0).any() else [])]).take(
        np.asarray(column.codes)
    )


def _as_number(level: Value) -> Value:
    if not isinstance(level, str) or len(level) > 40:
        return level
    if "×" in level and DIMENSIONS.fullmatch(level):
        return re.sub(r"\s*×\s*", "x", level)
    if power := POWER.fullmatch(level):
        return int(power[1])
    return int(level.replace(",", "")) if GROUPED.fullmatch(level) else level
