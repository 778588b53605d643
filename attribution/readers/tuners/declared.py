"""Tools that say what each of their columns is. Such a tool is a `Tool`, and some way to get its table."""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Literal

import msgspec
import numpy as np

from attribution.readers.layout import ROW, Layout
from attribution.readers.mapping.read import read_table
from attribution.readers.options import ReadOptions
from attribution.readers.parsing.cells import Cells, Table, row_count, setup_column
from attribution.readers.source import Source
from attribution.readers.tuners.measures import epoch_seconds
from attribution.records.messages import Message
from attribution.records.trials import Role, Trials

# An input is a size or a parameter, and the tool does not say which.
ToolRole = Role | Literal["input", "setup", "started"]
AS_ROLE = {"setup": "label", "started": "ignored"}


@dataclass(frozen=True)
class Tool:
    format: str
    # Patterns (`*` and `?`, any case) to roles; the first match wins. Other columns are judged as in any table.
    roles: Mapping[str, ToolRole]
    unit: str | None = None  # of the time, where neither its name nor its cells say
    strip: tuple[str, ...] = ()  # prefixes to take off names
    needs_direction: bool = False

    def named(self, name: str) -> "Tool":
        """The same tool's file in another format."""
        return replace(self, format=name)

    def in_unit(self, unit: str) -> "Tool":
        return replace(self, unit=unit)

    def knowing(self, columns: Mapping[str, ToolRole], *, last: bool = False) -> "Tool":
        """With the roles of some columns that only the file names. They come before the tool's own, or `last`."""
        own, given = dict(self.roles), {glob.escape(name): role for name, role in columns.items()}
        first, second = (own, given) if last else (given, own)
        return replace(self, roles=first | {name: role for name, role in second.items() if name not in first})

    def layout(self, table: Table) -> Layout:
        found = {name: self._role_of(name) for name in table}
        roles: dict[str, Any] = {ROW: "outcome"}
        roles |= {name: AS_ROLE.get(role, role) for name, role in found.items() if role and role != "input"}
        inputs = tuple(name for name, role in found.items() if role == "input")
        return Layout(self.format, roles, strip=self.strip, inputs=inputs, needs_direction=self.needs_direction)

    def columns(self, table: Table, role: ToolRole) -> list[str]:
        return [name for name in table if self._role_of(name) == role]

    def _role_of(self, name: str) -> ToolRole | None:
        return next((role for key, role in self.roles.items() if fnmatchcase(name.casefold(), key.casefold())), None)


def read_declared(
    source: Source, options: ReadOptions, tool: Tool, table: Table, notes: Sequence[Message] = (), **per_row: Any
) -> Trials:
    """The rows come in the order that they ran. `per_row` are more fields of Trials, with a value for each."""
    if not row_count(table):
        raise source.error(Message("tuner.no_record"))
    times = tool.columns(table, "time")
    if tool.unit and options.time in (None, *times):
        options = msgspec.structs.replace(options, unit=tool.unit, direction=None)
    table = {name: cells for name, cells in table.items() if name in (options.time, *times) or cells.filled.any()}
    numbered = table | {ROW: Cells(np.arange(row_count(table)))}
    trials = read_table(source, options, tool.layout(table), numbered, notes)
    rows = trials.outcomes.pop(ROW).astype(np.intp)
    started = [epoch_seconds(table[name].values) for name in tool.columns(table, "started")]
    fields: dict[str, Any] = {
        "sequence": np.arange(row_count(table), dtype=float),
        "started_s": next(iter(started), None),
    } | per_row
    setup = {_short(name, tool): setup_column(name, table[name]).take(rows) for name in tool.columns(table, "setup")}
    setup = {name: column for name, column in setup.items() if column.levels and name not in trials.params}
    return replace(
        trials,
        setup=setup,
        **{name: values[rows] for name, values in fields.items() if values is not None},
    )


def _short(name: str, tool: Tool) -> str:
    return next((name[len(prefix) :] for prefix in tool.strip if name.startswith(prefix)), name)
