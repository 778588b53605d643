"""Every field of a text log, at the speed of NumPy.

A log has many lines and few patterns. A line's pattern is what is left without its digits and points, so one
line of each pattern is parsed, and the same places are cut out of all the others.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from attribution.readers import limits
from attribution.readers.source import Source
from attribution.readers.tables.cells import Cells
from attribution.readers.tables.text_fields import Field, Line, parse_line
from attribution.readers.tables.units import Unit

Indices = NDArray[np.intp]
DIGITS = b"0123456789."
LONGEST_LINE, LONGEST_VALUE = 2000, 200
CHUNK_BYTES = 1 << 21
# Spares the parser the bulk of a long log: it finds nothing on a line whose pattern has none of these.
MAY_HOLD_FIELDS = re.compile(
    rb"(?i)=|--|: ?(?:[ ,;x(\[]|$)|^\s*(?:e-?|inf|nan)?\s*$|(?<![a-z])(?:[mun]?s|sec\w*|fps|oom|ok|cycles)\b|flop|/s|seconds"
    rb"|fail|err|out ?of|pass|skip|best|top|correct|match|timeout|device|gpu|op|type|status|kernel|[\x80-\xff]"
)
NUMBERED_NAME = re.compile(rb"\b[A-Za-z_]+\d\w*+ ?[=:]")
MARK = bytes.maketrans(b"0123456789", bytes(range(16, 26)))
UNMARK = {16 + digit: str(digit) for digit in range(10)}
NOTHING = Line([], False, False)


@dataclass(frozen=True)
class Found:
    """One field, on every line that has it."""

    lines: Indices
    cells: Cells


@dataclass(frozen=True)
class Scan:
    patterns: list[Line]
    pattern_of: Indices  # for each line
    fields: dict[str, Found]
    units: dict[str, Unit]

    def lines_where(self, flags: list[bool]) -> NDArray[np.bool_]:
        return np.array(flags, dtype=np.bool_)[self.pattern_of]


class _Patterns:
    """The patterns met so far, each parsed once, with its fields placed by count of bytes that are not digits."""

    def __init__(self) -> None:
        self.numbers: dict[bytes, int] = {}
        self.lines: list[Line] = []
        self.places: list[list[tuple[str, int, int, Unit | None]]] = []

    def number_of(self, skeleton: bytes, line: bytes) -> int:
        if skeleton not in self.numbers:
            worth_it = len(line) < LONGEST_LINE and MAY_HOLD_FIELDS.search(skeleton)
            text = line.decode(errors="surrogateescape") if worth_it else ""
            parsed = parse_line(text.translate(UNMARK)) if worth_it else NOTHING
            self.numbers[skeleton] = len(self.lines)
            self.lines.append(parsed)
            self.places.append([_place(text, field) for field in parsed.fields])
        return self.numbers[skeleton]


def _place(text: str, field: Field) -> tuple[str, int, int, Unit | None]:
    start, end = (
        len(text[:at].encode(errors="surrogateescape").translate(None, DIGITS)) for at in (field.start, field.end)
    )
    return field.name, start, end, field.unit


def scan(source: Source) -> Scan:
    data = source.utf8 if b"\r" not in source.utf8 and b"\x1b" not in source.utf8 else _plain(source.text)
    limits.check_table(source.name, data.count(b"\n"), 1)
    patterns, units = _Patterns(), {}  # type: (_Patterns, dict[str, Unit])
    pieces: dict[str, list[tuple[Indices, NDArray]]] = defaultdict(list)
    pattern_of, first_line = [], 0
    for chunk in _chunks(_marked(data)):
        numbers = _pattern_numbers(chunk, patterns)
        for name, lines, values in _cut_fields(chunk, numbers, patterns, units):
            pieces[name].append((lines + first_line, values))
        pattern_of.append(numbers)
        first_line += len(numbers)
    return Scan(
        patterns.lines, np.concatenate(pattern_of), {name: _joined(parts) for name, parts in pieces.items()}, units
    )


def _plain(text: str) -> bytes:
    return re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text).encode()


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
    firsts = np.empty(len(distinct), dtype=np.intp)
    firsts[codes[::-1]] = np.arange(len(codes))[::-1]
    spans = zip(distinct, (ends[firsts] + 1).tolist(), ends[firsts + 1].tolist(), strict=True)
    return np.array([patterns.number_of(skeleton, chunk[start:end]) for skeleton, start, end in spans])[codes]


def _cut_fields(
    chunk: bytes, numbers: Indices, patterns: _Patterns, units: dict[str, Unit]
) -> Iterator[tuple[str, Indices, NDArray]]:
    present, local = np.unique(numbers, return_inverse=True)
    places: dict[str, list[tuple[int, int, int, float]]] = defaultdict(list)
    for pattern, number in enumerate(present.tolist()):
        for name, start, end, unit in patterns.places[number]:
            first = units.setdefault(name, unit) if unit else None
            places[name].append((pattern, start, end, unit.scale / first.scale if unit and first else 1))
    if not places:
        return
    buffer = np.frombuffer(chunk + bytes(LONGEST_VALUE), dtype=np.uint8)
    kept = np.flatnonzero((buffer - ord("0") > 9) & (buffer != ord(".")))
    line_starts = np.flatnonzero(buffer[kept] == ord("\n"))
    for name in sorted(places, key=lambda name: -len(places[name]))[: limits.COLUMNS // 10]:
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
        codes, keys = pd.factorize(grid.view("<u8").ravel() & _MASKS[lengths])
        texts = keys.astype("<u8").view("S8")
    else:
        grid *= np.arange(width) < lengths[:, None]
        codes, texts = pd.factorize(grid.view(f"S{width}").ravel().astype(object))
    try:
        return np.array(list(map(float, texts.tolist())))[codes] * scale
    except ValueError:
        words = Cells(
            np.array([text.decode(errors="replace").translate(UNMARK) for text in texts.tolist()], dtype=object)
        ).take(codes)
        return (
            words.values
            if (scale == 1).all()
            else np.where(np.isnan(words.numbers), words.values, words.numbers * scale)
        )


_MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], dtype=np.uint64)


def _joined(parts: list[tuple[Indices, NDArray]]) -> Found:
    return Found(np.concatenate([lines for lines, _ in parts]), Cells(np.concatenate([values for _, values in parts])))
