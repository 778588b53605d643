"""Home-made logs: tables, JSON and text."""

from attribution.readers.format import Format
from attribution.readers.tables import kinds

FORMATS: list[Format] = [
    Format("homemade-csv", "Table (CSV, TSV or Excel)", kinds.is_delimited, f"{__name__}.csv_table:read_csv"),
]
