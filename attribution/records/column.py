"""A column as integer codes plus typed levels, since real columns mix 64, "auto", None, True and lists."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from attribution.records.values import Value, canonical, identity

ABSENT = -1  # the row has no such column, as when one log holds several operators


@dataclass(frozen=True)
class Column:
    codes: NDArray[np.int32]
    levels: tuple[Value, ...]  # canonical and distinct; numbers ascending, so row order never shows

    @classmethod
    def from_codes(cls, codes: NDArray[Any], levels: Iterable[Value]) -> Self:
        """Accepts levels in any order, with duplicates."""
        given = [canonical(level) for level in levels]
        ordered = sorted({identity(level): level for level in given}.values(), key=_rank)
        position = {identity(level): code for code, level in enumerate(ordered)}
        recode = np.array([*(position[identity(level)] for level in given), ABSENT], dtype=np.int32)
        return cls(recode[codes], tuple(ordered))

    @classmethod
    def of(cls, values: Iterable[Value]) -> Self:
        seen: dict[tuple[type, Value], int] = {}
        codes = [seen.setdefault((type(value), canonical(value)), len(seen)) for value in values]
        return cls.from_codes(np.array(codes, dtype=np.int32), [value for _, value in seen])

    @classmethod
    def constant(cls, value: Value, rows: int) -> Self:
        return cls(np.zeros(rows, dtype=np.int32), (canonical(value),))

    def value(self, row: int) -> Value:
        code = self.codes[row]
        return None if code == ABSENT else self.levels[code]

    def code_of(self, value: Value) -> int | None:
        wanted = identity(value)
        return next((code for code, level in enumerate(self.levels) if identity(level) == wanted), None)

    def take(self, rows: NDArray[Any]) -> "Column":
        return Column(self.codes[rows], self.levels)


def _rank(level: Value) -> tuple[int, float, str]:
    if isinstance(level, int | float):
        return (0, level, identity(level))
    return (1, 0, identity(level))
