"""Cells of counter files as numbers."""

import math
from collections.abc import Iterable
from functools import reduce

import numpy as np

from attribution.readers.parsing.delimited import find_header, read_dicts
from attribution.readers.source import Source
from attribution.records.trials import Floats
from attribution.text.strings import folded

SMALLEST, LARGEST = 1e-12, 1e30


class Columns(dict[str, Floats]):
    """A column per counter. One that was not collected reads as NaN."""

    def __init__(self, columns: dict[str, Floats], launches: int) -> None:
        super().__init__(columns)
        self.unknown = np.full(launches, np.nan)

    def __missing__(self, name: str) -> Floats:
        return self.unknown


def first_known(*choices: Floats) -> Floats:
    return reduce(lambda held, other: np.where(np.isnan(held), other, held), choices)


def sum_of_known(*parts: Floats) -> Floats:
    """NaN only where every part is."""
    return np.where(np.isnan(parts).all(axis=0), np.nan, np.nansum(parts, axis=0))


def number(cell: str | None) -> float:
    """NaN for a gap, and for what no counter can be: negative or beyond all measure."""
    try:
        value = float(cell or "")
    except ValueError:
        return math.nan
    return value if value == 0 or SMALLEST < value < LARGEST else math.nan


def lower_case_rows(source: Source, required: list[str]) -> list[dict[str, str]]:
    header = find_header(source, required)
    return read_dicts(source, required, [folded(name) for name in header.names] if header else [])


def column(rows: Iterable[dict[str, str]], name: str) -> Floats:
    """Ascend's tools never group thousands, so a comma is a spreadsheet's decimal mark."""
    return np.array([number(row.get(name, "").replace(",", ".")) for row in rows], dtype=float)


def with_values(counters: dict[str, Floats]) -> dict[str, Floats]:
    """Without the counters that no launch has."""
    finite = {name: np.where(np.isfinite(values), values, np.nan) for name, values in counters.items()}
    return {name: values for name, values in finite.items() if not np.isnan(values).all()}
