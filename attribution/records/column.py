"""A column as integer codes plus typed levels, since real columns mix 64, "auto", None, True and lists."""

from bisect import bisect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from attribution.records.values import Value, canonical, identity, is_continuous, parse_value, show_value
from attribution.text.strings import folded

ABSENT = -1  # the row has no such column, as when one log holds several operators
KEPT_DIGITS = range(5, 17)  # by a page, up to by a CSV parser
_LARGEST_KEY = 2**62


@dataclass(frozen=True)
class Column:
    codes: NDArray[np.int32]
    levels: tuple[Value, ...]  # canonical and distinct; numbers ascending, so row order never shows

    @classmethod
    def from_codes(cls, codes: NDArray[Any], levels: Iterable[Value]) -> Self:
        """Accepts levels in any order, with duplicates."""
        given = [canonical(level) for level in levels]
        ranks = [_rank(level) for level in given]
        distinct = dict(sorted(dict(zip(ranks, given, strict=True)).items()))
        position = {rank: code for code, rank in enumerate(distinct)}
        recode = np.array([*(position[rank] for rank in ranks), ABSENT], dtype=np.int32)
        return cls(recode.take(codes), tuple(distinct.values()))

    @classmethod
    def of(cls, values: Iterable[Value]) -> Self:
        seen: dict[tuple[type, Value], int] = {}
        hashable = (canonical(value) if isinstance(value, (list, tuple)) else value for value in values)
        codes = [seen.setdefault((type(value), value), len(seen)) for value in hashable]
        return cls.from_codes(np.array(codes, dtype=np.int32), [value for _, value in seen])

    @classmethod
    def constant(cls, value: Value, rows: int) -> Self:
        return cls(np.zeros(rows, dtype=np.int32), (canonical(value),))

    def value(self, row: int) -> Value:
        code = self.codes[row]
        return None if code == ABSENT else self.levels[code]

    def code_of(self, value: Value) -> int | None:
        return self._code_by_rank.get(_rank(canonical(value)))

    @cached_property
    def _code_by_rank(self) -> dict[tuple[int, float, str], int]:
        return {_rank(level): code for code, level in enumerate(self.levels)}

    def level_called(self, typed: Value) -> Value:
        """The level that someone means: "Row" for row, true for 1. A value that is none of them comes back as it is."""
        value = canonical(parse_value(typed) if isinstance(typed, str) else typed)
        flag = (int(value) if isinstance(value, bool) else bool(value)) if value in (0, 1) else value
        codes = (self.code_of(typed), self.code_of(value), self._code_by_word.get(folded(show_value(value))))
        return next(
            (self.levels[code] for code in (*codes, self.code_of(flag)) if code is not None), self.unrounded(value)
        )

    def unrounded(self, value: Value) -> Value:
        """The draw of a continuous parameter that a page or a spreadsheet cut down to this value, else the value."""
        if not (isinstance(value, float) and self._draws):
            return value
        place = bisect(self._draws, value)
        nearest = min(self._draws[max(place - 1, 0) : place + 1], key=lambda level: abs(level - value))
        return nearest if any(float(f"{nearest:.{digits}g}") == value for digits in KEPT_DIGITS) else value

    @cached_property
    def _draws(self) -> list[float]:
        return [level for level in self.levels if isinstance(level, float)] if is_continuous(self.levels) else []

    @cached_property
    def _code_by_word(self) -> dict[str, int]:
        return {folded(level): code for code, level in enumerate(self.levels) if isinstance(level, str)}

    def take(self, rows: NDArray[Any]) -> "Column":
        return Column(self.codes[rows], self.levels)

    def where(self, test: Callable[[Value], bool]) -> NDArray[np.bool_]:
        """The rows whose value passes `test`, which runs once per level. An absent cell never passes."""
        return np.array([*map(test, self.levels), False], dtype=np.bool_).take(self.codes)

    def mapped(self, change: Callable[[Value], Value]) -> "Column":
        return Column.from_codes(self.codes, map(change, self.levels))

    def overlaid(self, rows: NDArray[np.bool_], value: Value) -> "Column":
        """With `value` in the marked rows."""
        if not rows.any():
            return self
        return Column.from_codes(np.where(rows, len(self.levels), self.codes), [*self.levels, value]).compacted()

    def compacted(self) -> "Column":
        """Without the levels that no row has."""
        used = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:] > 0
        recode = np.append(np.cumsum(used) - 1, ABSENT).astype(np.int32)
        return Column(recode.take(self.codes), tuple(compress(self.levels, used)))


def joint_key(columns: Iterable[Column], rows: int, prefix: NDArray[np.int64] | None = None) -> NDArray[np.int64]:
    """One integer per row that sorts and compares as `prefix` and the columns do together."""
    key = np.zeros(rows, dtype=np.int64) if prefix is None else prefix.copy()
    span = int(key.max(initial=0)) + 1
    for column in columns:
        radix = len(column.levels) + 1
        if span * radix > _LARGEST_KEY:
            distinct, key = np.unique(key, return_inverse=True)
            span = len(distinct)
        key *= radix
        key += column.codes + 1
        span *= radix
    return key


def group_ids(columns: Iterable[Column], rows: int) -> NDArray[np.int64]:
    """`joint_key`, numbered from 0 up."""
    key = joint_key(columns, rows)
    if key.max(initial=0) > 4 * rows:
        return np.unique(key, return_inverse=True)[1]
    return (np.cumsum(np.bincount(key, minlength=1) > 0) - 1).take(key)


def _rank(level: Value) -> tuple[int, float, str]:
    """Sorts levels, and is equal only for the same value."""
    if isinstance(level, int | float) and level == level:
        return (0, level, "flag" if isinstance(level, bool) else "")
    return (1, 0, f'"{level}"' if isinstance(level, str) else identity(level))
