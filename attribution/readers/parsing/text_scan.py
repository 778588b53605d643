"""Every field of many lines of text, at the speed of NumPy.

A log has many lines and few patterns. A line's pattern is what is left without its digits and points, so one
line of each pattern is parsed, and the same places are cut out of all the others.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from attribution.readers import limits
from attribution.readers.limits import OverLimit
from attribution.readers.parsing.cells import EMPTY, Cells
from attribution.readers.parsing.found import Indices
from attribution.records.units import Unit

DIGITS = b"0123456789."
LONGEST_LINE, LONGEST_VALUE, LONGEST_NUMBER = 20_000, 1000, 64
CHUNK_BYTES = 1 << 21
NUMBERED_NAME = re.compile(rb"\b[A-Za-z_]+\d\w*+ ?[=:]")
MARK = bytes.maketrans(b"0123456789", bytes(range(16, 26)))
MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], dtype=np.uint64)
UNMARK = {16 + digit: str(digit) for digit in range(10)}


class Field(NamedTuple):
    name: str
    start: int  # of the value, in characters
    end: int
    unit: Unit | None = None


class LogLine(NamedTuple):
    fields: list[Field]
    is_summary: bool = False  # "best config: ..."
    is_baseline: bool = False


NOTHING = LogLine([])


class Occurrences(NamedTuple):
    """One field, on every line that has it."""

    lines: Indices
    cells: Cells
    unit: Unit | None

    def at(self, lines: Indices) -> Cells:
        """Empty for a line that lacks it."""
        places = np.minimum(np.searchsorted(self.lines, lines), len(self.lines) - 1)
        return Cells(np.where(self.lines[places] == lines, self.cells.values[places], EMPTY))


class Scan(NamedTuple):
    patterns: list[LogLine]
    pattern_of: Indices  # for each line
    fields: dict[str, Occurrences]

    def lines_where(self, test: Callable[[LogLine], bool]) -> NDArray[np.bool_]:
        return np.array(list(map(test, self.patterns)), dtype=np.bool_)[self.pattern_of]

    def lines_with(self, names: Iterable[str]) -> NDArray[np.bool_]:
        lines = np.zeros(len(self.pattern_of), dtype=np.bool_)
        for name in names:
            lines[self.fields[name].lines] = True
        return lines


class _Patterns:
    """The patterns met so far, each parsed once, with its fields placed by count of bytes that are not digits."""

    def __init__(self, name: str, parse: Callable[[str], LogLine]) -> None:
        self.name, self.parse = name, parse
        self.numbers: dict[bytes, int] = {}
        self.lines = [NOTHING]
        self.units: dict[str, Unit] = {}  # each field's first, to which its later ones are scaled

    def number_of(self, skeleton: bytes, line: bytes) -> int:
        if skeleton in self.numbers:
            return self.numbers[skeleton]
        text = line.decode(errors="surrogateescape") if len(line) < LONGEST_LINE else ""
        parsed = self.parse(text.translate(UNMARK))
        if parsed == NOTHING:
            return 0
        if len(self.lines) > limits.LINE_PATTERNS:
            raise OverLimit(self.name, limits.LINE_PATTERNS, "lines")
        fields = [one._replace(start=_kept(text[: one.start]), end=_kept(text[: one.end])) for one in parsed.fields]
        self.lines.append(parsed._replace(fields=fields))
        return self.numbers.setdefault(skeleton, len(self.lines) - 1)


def _kept(text: str) -> int:
    return len(text.encode(errors="surrogateescape").translate(None, DIGITS))


def scan(name: str, data: bytes, parse: Callable[[str], LogLine]) -> Scan:
    patterns = _Patterns(name, parse)
    pieces: dict[str, list[tuple[Indices, NDArray]]] = defaultdict(list)
    pattern_of, first_line = [], 0
    for chunk in _chunks(_marked(data)):
        numbers = _pattern_numbers(chunk, patterns)
        for field, lines, values in _cut_fields(chunk, numbers, patterns):
            pieces[field].append((lines + first_line, values))
        limits.check_table(name, 0, len(pieces))
        pattern_of.append(numbers)
        first_line += len(numbers)
    joined = {name: list(map(np.concatenate, zip(*parts, strict=True))) for name, parts in pieces.items()}
    fields = {name: Occurrences(at, Cells(values), patterns.units.get(name)) for name, (at, values) in joined.items()}
    return Scan(patterns.lines, np.concatenate(pattern_of), fields)


def _marked(data: bytes) -> bytes:
    """Names that differ only by a digit, such as tile1 and tile2, get control codes for digits, to keep them apart."""
    names = set(NUMBERED_NAME.findall(data, 0, 16_384))
    stems = Counter(name.translate(None, DIGITS) for name in names)
    for name in sorted(name for name in names if 1 < stems[name.translate(None, DIGITS)] <= 32):
        data = data.replace(name, name.translate(MARK))
    return data


def _chunks(data: bytes) -> Iterator[bytes]:
    """Whole lines, with a line end before the first and after the last."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + CHUNK_BYTES) + 1 or len(data)
        yield b"\n" + data[start:end].removesuffix(b"\n") + b"\n"
        start = end


def _pattern_numbers(chunk: bytes, patterns: _Patterns) -> Indices:
    ends = np.flatnonzero(np.frombuffer(chunk, dtype=np.uint8) == ord("\n"))
    skeletons = np.array(chunk.translate(None, DIGITS).split(b"\n")[1:-1], dtype=object)
    skeletons[np.diff(ends) == 1] = b"\n"  # an empty line is not a bare number
    codes, distinct = pd.factorize(skeletons)
    firsts = np.unique(codes, return_index=True)[1]
    spans = zip(distinct, (ends[firsts] + 1).tolist(), ends[firsts + 1].tolist(), strict=True)
    return np.array([patterns.number_of(skeleton, chunk[start:end]) for skeleton, start, end in spans])[codes]


def _cut_fields(chunk: bytes, numbers: Indices, patterns: _Patterns) -> Iterator[tuple[str, Indices, NDArray]]:
    present, local = np.unique(numbers, return_inverse=True)
    places: dict[str, list[tuple[int, int, int, float]]] = defaultdict(list)
    for pattern, number in enumerate(present.tolist()):
        for name, start, end, unit in patterns.lines[number].fields:
            first = patterns.units.setdefault(name, unit) if unit else None
            places[name].append((pattern, start, end, unit.scale / first.scale if unit and first else 1))
    if not places:
        return
    buffer = np.frombuffer(chunk + bytes(LONGEST_VALUE), dtype=np.uint8)
    kept = np.flatnonzero((buffer - ord("0") > 9) & (buffer != ord(".")))
    line_starts = np.flatnonzero(buffer[kept] == ord("\n"))
    limits.check_table(patterns.name, 0, len(places))
    for name in places:
        table = np.full((3, len(present)), -1.0)
        rows = np.array(places[name]).T
        table[:, rows[0].astype(np.intp)] = rows[1:]
        lines = np.flatnonzero((table[0] >= 0)[local])
        start, end = (line_starts[lines] + table[row].astype(np.intp)[local[lines]] for row in (0, 1))
        yield name, lines, _values(buffer, kept[start] + 1, kept[end + 1], table[2][local[lines]])


def _values(buffer: NDArray[np.uint8], start: Indices, end: Indices, scale: NDArray[np.float64]) -> NDArray:
    lengths = np.minimum(end - start, LONGEST_VALUE)
    width = max(8, int(lengths.max()))
    grid = sliding_window_view(buffer, width)[start]
    if width == 8:
        codes, keys = pd.factorize(grid.view("<u8").ravel() & MASKS[lengths])
        texts = keys.astype("<u8").view("S8")
    else:
        grid *= np.arange(width) < lengths[:, None]
        codes, texts = pd.factorize(grid.view(f"S{width}").ravel().astype(object))
    with suppress(ValueError):
        if width <= LONGEST_NUMBER:
            return np.array(list(map(float, texts.tolist())))[codes] * scale
    decoded = [text.decode(errors="replace").translate(UNMARK) for text in texts.tolist()]
    words = Cells(np.array(decoded, dtype=object)).take(codes)
    if (scale == 1).all():
        return words.values
    return np.where(np.isnan(words.numbers), words.values, words.numbers * scale)
