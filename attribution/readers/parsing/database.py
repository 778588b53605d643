"""An SQLite file from a stranger: a copy in memory, of which only stored rows are read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from typing import Any

from attribution.readers import limits
from attribution.readers.source import Source
from attribution.records.messages import Message

STEPS_PER_CHECK = 10_000
# An honest file is read in far less. Damaged pages can lead back to each other, and a default can fill every row.
STEPS_PER_BYTE, TEXT_PER_BYTE = 20, 4
READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_PRAGMA)


class Database:
    def __init__(self, connection: sqlite3.Connection, size: int) -> None:
        self._connection, self._text_left = connection, TEXT_PER_BYTE * size
        # Views and virtual tables have no pages: they are programs.
        stored = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
        self.tables = {name for (name,) in stored}

    def columns(self, table: str) -> set[str]:
        """The stored ones; none where there is no such table."""
        described = self._connection.execute(f'PRAGMA table_xinfo("{table}")') if table in self.tables else []
        return {name for _, name, *_, generated in described if not generated}

    def rows(self, table: str, *names: str) -> list[tuple[Any, ...]]:
        """In the order that they were added, with None for a missing column. The names are ours, not a user's."""
        if not (present := self.columns(table)):
            return []
        listed = ", ".join(f'"{name}"' if name in present else "NULL" for name in names)
        return list(map(self._counted, self._connection.execute(f'SELECT {listed} FROM "{table}" NOT INDEXED')))

    def _counted(self, row: tuple[Any, ...]) -> tuple[Any, ...]:
        self._text_left -= sum([len(cell) for cell in row if isinstance(cell, str | bytes)])
        if self._text_left < 0:
            raise sqlite3.DataError("its rows hold more than the file does")
        return row


@contextmanager
def opened(source: Source) -> Iterator[Database]:
    limits.check_text(source.name, source.size)
    checks, most = count(), len(source.data) * STEPS_PER_BYTE // STEPS_PER_CHECK
    try:
        with closing(sqlite3.connect(":memory:")) as connection:
            # Bytes 18 and 19 may ask for a write-ahead log, which a copy in memory cannot have.
            connection.deserialize(b"".join([source.data[:18], b"\1\1", memoryview(source.data)[20:]]))
            connection.set_progress_handler(lambda: next(checks) > most, STEPS_PER_CHECK)
            connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; PRAGMA query_only = ON")
            connection.set_authorizer(_authorise)
            yield Database(connection, len(source.data))
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise source.error(Message("file.damaged_database", detail=ascii(str(error))[1:-1][:200])) from error


def _authorise(action: int, *details: str | None) -> int:
    inside_a_view_or_trigger = details[-1] is not None
    return sqlite3.SQLITE_OK if action in READING and not inside_a_view_or_trigger else sqlite3.SQLITE_DENY
