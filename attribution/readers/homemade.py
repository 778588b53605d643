"""Home-made logs: tables, JSON and text. They come last, and accept whatever no tool's own format claims."""

import re
from collections.abc import Callable

from attribution.readers.format import Format
from attribution.readers.parsing import kinds
from attribution.readers.parsing.delimited import has_columns
from attribution.readers.source import Source
from attribution.records.sheet_columns import MARKER, STATUS

_ROWS: list[tuple[str, str, Callable[[Source], bool], str]] = [
    (
        "run-sheet",
        "Runs that Retrotune suggested",
        lambda source: has_columns(source, MARKER, STATUS),
        "run_sheet:read_run_sheet",
    ),
    ("homemade-jsonl", "JSON Lines", kinds.is_json_lines, "formats:read_json_lines"),
    ("homemade-json", "JSON", kinds.is_json, "formats:read_json"),
    ("homemade-markdown", "Markdown table", kinds.is_markdown, "formats:read_markdown"),
    ("homemade-csv", "Table (CSV, TSV or Excel)", lambda source: bool(kinds.table_header(source)), "formats:read_csv"),
    ("homemade-aligned", "Columns set apart by spaces", kinds.is_aligned, "formats:read_aligned"),
    ("homemade-text", "Text log", lambda source: bool(re.search(r"\d", source.head)), "formats:read_text"),
]
FORMATS = [Format(name, title, test, f"attribution.readers.mapping.{reader}") for name, title, test, reader in _ROWS]
