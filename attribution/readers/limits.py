"""How much one upload or command may hold. Each limit is well above what people really bring."""

from attribution.errors import InputError

GB = 1_000_000_000

FILE_BYTES = 2 * GB  # a large trace is 1 GB
UNPACKED_BYTES = 2 * GB  # everything that one archive or folder unpacks to
MEMBERS = 10_000
NESTING = 4  # archives inside archives
ROWS = 10_000_000  # a large sweep is 2.4 million trials
COLUMNS = 5_000  # a raw Nsight Compute export has about 2,000
CELLS = 100_000_000  # rows times columns
SHEET_CELLS = 20_000_000  # a worksheet is held whole, empty cells included
JSON_DEPTH = 64


class OverLimit(InputError):
    """Nothing more is read of an upload that passes a limit."""

    def __init__(self, name: str, limit: int, what: str) -> None:
        amount = f"{limit / GB:g} GB" if limit >= GB else f"{limit:,}"
        super().__init__(f"{name}: it is over the limit of {amount} {what}. Split it, or leave part of it out.")


def check_table(name: str, rows: int, columns: int) -> None:
    for amount, limit, what in [(rows, ROWS, "rows"), (columns, COLUMNS, "columns"), (rows * columns, CELLS, "cells")]:
        if amount > limit:
            raise OverLimit(name, limit, what)
