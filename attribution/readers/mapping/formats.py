"""Each kind of home-made log: its parser, then the one way of reading a table."""

from collections.abc import Sequence

from attribution.readers.layout import Layout
from attribution.readers.mapping.choosing import one_table
from attribution.readers.mapping.circumstances import is_error
from attribution.readers.mapping.log_rows import log_tables
from attribution.readers.mapping.names import is_measure
from attribution.readers.mapping.read import read_table
from attribution.readers.options import ReadOptions
from attribution.readers.parsing.found import Found
from attribution.readers.parsing.json_tables import json_lines_tables, json_tables
from attribution.readers.parsing.text_tables import aligned_tables, delimited_tables, markdown_tables
from attribution.readers.source import Source
from attribution.records.messages import Message
from attribution.records.trials import Trials


def read_json(source: Source, options: ReadOptions) -> Trials:
    return _read(source, options, "json", *json_tables(source))


def read_json_lines(source: Source, options: ReadOptions) -> Trials:
    return _read(source, options, "jsonl", *json_lines_tables(source))


def read_markdown(source: Source, options: ReadOptions) -> Trials:
    return _read(source, options, "markdown", markdown_tables(source, is_error))


def read_aligned(source: Source, options: ReadOptions) -> Trials:
    """A few words above a few numbers may be part of a text log."""
    found = aligned_tables(source, is_error)
    is_timed = options.time or any(is_measure(name) for part in found for name in part.table)
    if not is_timed and (lines := log_tables(source, options)):
        return _read(source, options, "text", lines)
    return _read(source, options, "aligned", found)


def read_text(source: Source, options: ReadOptions) -> Trials:
    return _read(source, options, "text", log_tables(source, options))


def read_csv(source: Source, options: ReadOptions) -> Trials:
    """Times that were appended under another name may be in another unit, and would be misread or lost."""
    found = delimited_tables(source, is_error)
    first, *later = [list(filter(is_measure, part.table)) for part in found] or [[]]
    if other := next((names for names in later if first and names and not set(first) & set(names)), None):
        raise source.error(Message("table.time_renamed", first=first[0], second=other[0]))
    return _read(source, options, "csv", found)


def _read(source: Source, options: ReadOptions, kind: str, found: list[Found], notes: Sequence[Message] = ()) -> Trials:
    table, made_up, left_out = one_table(source, found, options, "operator" if kind == "markdown" else "case")
    doubts = dict.fromkeys(made_up | ({"label", "config"} if kind == "text" else set()), Message("doubt.from_titles"))
    doubts |= dict.fromkeys(filter(is_measure, table) if left_out else (), Message("doubt.other_tables"))
    notes = [*notes, *[Message("table.left_out", count=left_out)] * bool(left_out)]
    return read_table(source, options, Layout(f"homemade-{kind}"), table, notes, doubts)
