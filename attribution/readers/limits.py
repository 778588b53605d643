"""How much one upload or command may hold. Each limit is well above what people really bring."""

from collections.abc import Iterable
from itertools import accumulate

from attribution.records.errors import InputError
from attribution.records.messages import Message

GB = 1_000_000_000

FILE_BYTES = 2 * GB  # a large trace is 1 GB
UNPACKED_BYTES = 5 * GB // 2  # the archives of one upload, and all that they unpack to
TEXT_BYTES = GB // 2  # a table or a text log; a large sweep is 0.2 GB
MEMBERS = 10_000
NESTING = 4  # archives inside archives
ROWS = 10_000_000  # a large sweep is 2.4 million trials
COLUMNS = 5_000  # a raw Nsight Compute export has about 2,000
CELLS = 80_000_000  # rows times columns
SHEET_CELLS = 10_000_000  # a worksheet is held whole, empty cells included
JSON_VALUES = 40_000_000  # where the whole document becomes objects, which a trace does not
JSON_DEPTH = 64
LINE_PATTERNS = 50_000  # lines of a text log that hold fields and differ by more than their numbers


class OverLimit(InputError):
    """Nothing more is read of an upload that passes a limit."""

    def __init__(self, name: str, limit: int, kind: str) -> None:
        """`kind` is a key of sentences/limit.toml."""
        super().__init__(Message("limit.over", file=name, limit=Message(f"limit.{kind}", most=limit, gb=limit / GB)))


def check_text(name: str, size: int) -> None:
    if size > TEXT_BYTES:
        raise OverLimit(name, TEXT_BYTES, "text")


def check_json(name: str, pieces: Iterable[bytes], size: int) -> None:
    """An empty object is 2 bytes in a file and 64 in memory."""
    counts = (piece.count(mark) for piece in pieces for mark in (b",", b"{", b"["))
    if size > JSON_VALUES and any(count > JSON_VALUES for count in accumulate(counts)):
        raise OverLimit(name, JSON_VALUES, "values")


def check_lines(name: str, text: bytes, columns: int = 1) -> None:
    """Before parsing. Text too short to pass a limit is not even counted."""
    check_text(name, len(text))
    could_pass = len(text) > min(ROWS, CELLS // max(columns, 1))
    check_table(name, text.count(b"\n") if could_pass else 0, columns)


def check_table(name: str, rows: int, columns: int) -> None:
    for amount, limit, kind in [(rows, ROWS, "rows"), (columns, COLUMNS, "columns"), (rows * columns, CELLS, "cells")]:
        if amount > limit:
            raise OverLimit(name, limit, kind)
