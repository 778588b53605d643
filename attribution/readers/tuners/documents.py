"""A tuner's file, checked against the structure that its reader expects."""

import re
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
import pandas as pd

from attribution.readers.parsing import json_text
from attribution.readers.source import Source
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.values import Config

T = TypeVar("T")
TOTAL = re.compile(r"(?i)total|合计|总计")
LINE_OF_ITS_OWN = re.compile(r'^\{"', re.MULTILINE)


def expect(source: Source, value: Any, structure: type[T]) -> T:
    try:
        return msgspec.convert(value, structure, strict=False)
    except (msgspec.ValidationError, OverflowError) as error:
        raise _unexpected(source, error) from error


def embedded(source: Source, text: str | bytes, structure: type[T]) -> T:
    """JSON inside a string."""
    try:
        return msgspec.json.decode(text, type=structure)
    except (ValueError, RecursionError) as error:
        raise _unexpected(source, error) from error


def document(source: Source, structure: type[T]) -> tuple[T, list[Message]]:
    """The file's one value, and notes that say so if it was cut short."""
    value, notes = json_text.load_tolerant(source)
    return expect(source, value, structure), notes


def entries(source: Source, values: Sequence[Any], structure: type[T], notes: list[Message]) -> list[T]:
    """Where the file was cut short, its last entry is left out unless it is whole."""
    listed: Any = list[structure]  # type: ignore[valid-type]
    try:
        return msgspec.convert(values, listed)
    except (msgspec.ValidationError, OverflowError):
        return expect(source, values[:-1] if notes else values, listed)


def lines(source: Source, structure: type[T]) -> tuple[list[T], list[Message]]:
    try:
        return msgspec.json.Decoder(structure).decode_lines(source.utf8), []
    except (ValueError, RecursionError):
        values, notes = json_text.load_lines(source)
        return entries(source, values, structure, notes), notes


def records(source: Source, always: str) -> tuple[list[Config], list[Message]]:
    """Objects with the key `always`: in a list, one alone, or one on each line."""
    if LINE_OF_ITS_OWN.search(source.head) and not source.head.lstrip().startswith("["):
        values, notes = json_text.load_lines(source)
    else:
        value, notes = json_text.load_tolerant(source)
        values = (value if isinstance(value, list) else [value])[: -1 if notes else None]
    return [value for value in values if isinstance(value, dict) and always in value], notes


def trial_rows(source: Source, frame: pd.DataFrame, always_filled: str) -> pd.DataFrame:
    """Without remarks or a total under the table, or a half-written row, which may hold half of a time."""
    unfinished = not source.utf8[-80:].rstrip(b" ").endswith((b"\n", b",", b";"))
    if unfinished and len(frame) and pd.isna(frame.iloc[-1, -1]):
        frame = frame.iloc[:-1]
    remarks = frame[always_filled].isna()
    if len(frame) and TOTAL.fullmatch(str(frame.iloc[-1, 0])):
        remarks.iloc[-1] = True
    return frame[~remarks] if remarks.any() else frame


def _unexpected(source: Source, error: Exception) -> InputError:
    return source.error(Message("tuner.unexpected", detail=str(error)))
