"""Home-made logs: tables, JSON and text."""

from attribution.readers.delimited import find_header
from attribution.readers.format import Format

FORMATS: list[Format] = [
    Format("homemade-csv", "Table", lambda source: find_header(source) is not None, f"{__name__}.read:read_delimited"),
]
