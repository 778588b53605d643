"""A table as named columns of cells, whatever it was read from."""

import ast
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from attribution.readers import limits
from attribution.readers.limits import OverLimit
from attribution.records.column import ABSENT, Column
from attribution.records.trials import Floats
from attribution.records.values import Value, canonical, parse_value, show_value

SAMPLE = 512
EMPTY = np.nan  # no cell at all, where None is a value
LEADING_NUMBER = re.compile(
    r"\s*([-+]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)?\.?\d*(?:[eE][-+]?\d+)?)\s*([^\d\s±(+][^\s±(]{0,11})?\s*(?:(?:±|\+/?-|\().*)?"
)


@dataclass(frozen=True)
class Cells:
    """One column. Each view is made on first use, so a column of times is never turned into levels."""

    values: NDArray[Any]  # numbers, flags or objects; NaN where a cell is empty

    @classmethod
    def of(cls, values: Sequence[Value]) -> Self:
        kinds = set(map(type, values))
        if kinds in ({int}, {float}, {int, float}, {bool}):
            return cls(np.array(values))
        return cls(np.fromiter(values, dtype=object, count=len(values)))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind in "iuf"

    @cached_property
    def column(self) -> Column:
        """Typed levels: "64" is 64 and "(1, 2)" a tuple. An empty cell is ABSENT."""
        values = self.values
        if values.dtype == object and not set(map(type, values)) <= {str, float}:
            # Python holds True equal to 1, and cannot hash a list.
            texts = [value if value != value else repr(value) for value in values]
            codes, _ = pd.factorize(np.array(texts, dtype=object))
            found, first = np.unique(codes, return_index=True)
            levels = values[first[found != ABSENT]]
        else:
            codes, levels = pd.factorize(values)
        return Column.from_codes(codes, map(typed, levels.tolist()))

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        return self.values == self.values

    @cached_property
    def numbers(self) -> Floats:
        """NaN where a cell is no number. A unit or a spread after the number is left off."""
        if self.values.dtype != object:
            return self.values.astype(np.float64, copy=False)
        return self.quantities[0]

    @cached_property
    def quantities(self) -> tuple[Floats, Column]:
        """Each cell's number, and the unit written after it."""
        try:
            return self.values.astype(np.float64), Column(np.full(len(self), ABSENT, dtype=np.int32), ())
        except (ValueError, TypeError, OverflowError):
            codes, texts = pd.factorize(self._hashable())
        split = [_quantity(text) for text in texts.tolist()] + [(np.nan, "")]
        unit_codes, units = pd.factorize(np.array([unit or None for _, unit in split], dtype=object))
        return np.array([number for number, _ in split])[codes], Column.from_codes(unit_codes[codes], units)

    @cached_property
    def sample(self) -> "Cells":
        """Filled cells from all over the column: enough to tell what kind it is."""
        rows = np.flatnonzero(self.filled)
        if len(rows) > SAMPLE:
            rows = rows[np.sort(np.random.default_rng(0).choice(len(rows), SAMPLE, replace=False))]
        return self.take(rows)

    def examples(self, most: int = 3) -> list[str]:
        shown = (show_value(typed(value))[:60] for value in self.sample.values[:20].tolist())
        return list(dict.fromkeys(shown))[:most]

    def take(self, rows: NDArray[Any]) -> "Cells":
        return Cells(self.values[rows])

    def retyped(self) -> "Cells":
        """As numbers, if only numbers are left now that some rows are gone."""
        try:
            is_text = self.values.dtype == object and set(map(type, self.values)) <= {str, float}
            return Cells(self.values.astype(np.float64)) if is_text else self
        except ValueError:
            return self

    def _hashable(self) -> NDArray[Any]:
        if {list, dict}.isdisjoint(map(type, self.values)):
            return self.values
        return np.array([None if type(value) in (list, dict) else value for value in self.values], dtype=object)


Table = dict[str, Cells]


def table_of(rows: "pd.DataFrame | Sequence[Mapping[str, Value]]", name: str = "The table") -> Table:
    """From a frame, or from dicts: a nested dict gives columns named `outer.inner`, and a missing key an empty cell."""
    if isinstance(rows, pd.DataFrame):
        return {str(label): Cells(np.asarray(series)) for label, series in rows.items()}
    return _flattened(rows, name, "", 0)


def _flattened(rows: Sequence[Mapping[str, Value]], name: str, prefix: str, depth: int) -> Table:
    keys = dict.fromkeys(chain.from_iterable(dict.fromkeys(map(tuple, rows))))
    limits.check_table(name, len(rows), len(keys))
    if depth > limits.JSON_DEPTH:
        raise OverLimit(name, limits.JSON_DEPTH, "levels of nesting")
    table = {}
    for key in keys:
        values = [row.get(key, EMPTY) for row in rows]
        cells = Cells.of(values)
        if cells.values.dtype == object and dict in set(map(type, values)):
            inner = [value if type(value) is dict else {} for value in values]
            table |= _flattened(inner, name, f"{prefix}{key}.", depth + 1)
            limits.check_table(name, len(rows), len(table))
            cells = Cells.of([EMPTY if type(value) is dict or value is None else value for value in values])
            if not cells.filled.any():
                continue
        table[f"{prefix}{key}"] = cells
    return table


def end_to_end(parts: Sequence[Cells]) -> Cells:
    kind = None if all(part.is_numeric for part in parts) else object
    return Cells(np.concatenate([part.values for part in parts], dtype=kind))


def row_count(table: Table) -> int:
    return len(next(iter(table.values()), ()))


def typed(value: Value) -> Value:
    if isinstance(value, list | tuple):
        return tuple(item if isinstance(item, str) else typed(item) for item in value)
    if isinstance(value, dict) or (isinstance(value, float) and not np.isfinite(value)):
        return str(value)
    if not isinstance(value, str):
        return canonical(value)
    text = value.strip()
    if text[:1] in ("(", "[") and isinstance(sequence := literal(text), list | tuple):
        return typed(sequence)
    return parse_value(text) if len(text) < 200 else text


def literal(text: str) -> Value:
    """A Python literal, or None. Nothing is evaluated."""
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(text) if len(text) < 10_000 else None
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    return value if _is_plain(value) else None


def _is_plain(value: Value) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_plain(item) for key, item in value.items())
    return (
        all(map(_is_plain, value)) if isinstance(value, list | tuple) else isinstance(value, str | int | float | None)
    )


def _quantity(cell: Value) -> tuple[float, str]:
    match = LEADING_NUMBER.fullmatch(str(cell))
    try:
        return (float(match[1].replace(",", "")), match[2] or "") if match else (np.nan, "")
    except ValueError:
        return np.nan, ""
