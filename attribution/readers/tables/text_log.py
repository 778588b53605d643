"""Text logs of `name=value ... time`, with a trial on one line or spread over several."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from attribution.readers import limits
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.tables.cells import EMPTY, Cells, Table
from attribution.readers.tables.context import DESCRIBES
from attribution.readers.tables.hints import MEASURES, Hint, hint_of, is_statistic
from attribution.readers.tables.layout import Layout
from attribution.readers.tables.read import read_table
from attribution.readers.tables.status import FAILED, WRONG
from attribution.readers.tables.text_scan import Found, Indices, Scan, scan
from attribution.readers.tables.units import unit_in
from attribution.records.column import group_ids
from attribution.records.trials import Trials

Flags = NDArray[np.bool_]
TUNED: tuple[Hint, ...] = ("param", "config", "name", "unknown", "derivable", "backend", "size")
VERDICTS: tuple[Hint, ...] = ("status", "passed", "error")
NO_LOG = "it is not a tuner log or a profile that Retrotune knows"


def read_text(source: Source, options: ReadOptions) -> Trials:
    log = _Log(scan(source), options.time)
    if not log.times or not log.inputs or not len(log.rows):
        raise source.unknown(NO_LOG)
    limits.check_table(source.name, len(log.rows), len(log.scan.fields))
    table = log.table()
    if len(log.rows) < 2 and not any(hint_of(name) == "param" for name in table):
        raise source.unknown(NO_LOG)
    return read_table(source, options, Layout("homemade-text"), table)


@dataclass
class _Log:
    """A line that sets an input opens a stretch, and the results in that stretch belong to it."""

    scan: Scan
    given_time: str | None

    def title(self, name: str) -> str:
        unit = self.scan.units.get(name)
        return f"{name} ({unit.name})" if unit and unit_in(name) != unit else name

    def hint(self, name: str) -> Hint:
        return "time" if name == self.given_time or is_statistic(name) else hint_of(self.title(name))

    @cached_property
    def times(self) -> list[str]:
        """The measure on most lines comes first."""
        names = [name for name in self.scan.fields if self.hint(name) in MEASURES]
        return sorted(names, key=lambda name: (-len(self.scan.fields[name].lines), self.scan.fields[name].lines[0]))

    @cached_property
    def inputs(self) -> list[str]:
        """A name that suggests nothing counts only among other inputs: logs are full of `word: word`."""
        wanted: set[str] = set()
        for line in self.scan.patterns:
            hints = {field.name: self.hint(field.name) for field in line.fields}
            tuned = [name for name, hint in hints.items() if hint in TUNED]
            vouched = len(tuned) > 1 or not {"param", "config", "name", "shape", *MEASURES}.isdisjoint(hints.values())
            if not line.is_summary:
                wanted.update(
                    tuned if vouched else (), (name for name, hint in hints.items() if hint in (*DESCRIBES, "case"))
                )
        most = max((len(self.scan.fields[name].lines) for name in wanted if name in self.scan.fields), default=0)
        common = [
            name
            for name, found in self.scan.fields.items()
            if self.hint(name) != "unknown" or 20 * len(found.lines) >= most
        ]
        return [name for name in common if name in wanted and not self._is_result(name)]

    def _is_result(self, name: str) -> bool:
        """An unknown name that is always printed after the time, on its line."""
        orders = [[field.name for field in line.fields] for line in self.scan.patterns if line.fields]
        shared = [names for names in orders if name in names] if self.hint(name) == "unknown" else []
        return bool(shared) and all(self.times[0] in names[:1] for names in shared) and self._has_params()

    def _has_params(self) -> bool:
        return any(self.hint(name) == "param" for name in self.scan.fields)

    def lines_with(self, names: list[str]) -> Flags:
        wanted = set(names)
        return self.scan.lines_where(
            [any(field.name in wanted for field in line.fields) for line in self.scan.patterns]
        )

    @cached_property
    def stretch(self) -> Indices:
        """For each line, the last line that set an input."""
        return _last_where(self.lines_with(self.inputs))

    @cached_property
    def rows(self) -> Indices:
        """Lines with a time, and the last line of each stretch that has no time but says it failed."""
        summary = self.scan.lines_where([line.is_summary and bool(line.fields) for line in self.scan.patterns])
        usable = (self.stretch >= 0) & ~summary & ~summary[self.stretch]
        timed = self.lines_with(self.times[:1]) & usable
        has_time = np.zeros(len(timed), dtype=np.bool_)
        has_time[self.stretch[timed]] = True
        tuned = self.lines_with([name for name in self.inputs if self.hint(name) in TUNED])
        failed = np.flatnonzero(self._failure_lines() & usable & ~has_time[self.stretch] & tuned[self.stretch])
        timed[failed[np.unique(self.stretch[failed], return_index=True)[1]]] = True
        return np.flatnonzero(timed & (_last_where(tuned) >= 0))

    def _failure_lines(self) -> Flags:
        lines = np.zeros(len(self.stretch), dtype=np.bool_)
        for name, found in self.scan.fields.items():
            if self.hint(name) in VERDICTS:
                bad = found.cells.column.where(
                    lambda word, name=name: (
                        self.hint(name) == "error" or word is False or bool(FAILED.search(str(word)))
                    )
                )  # type: ignore[misc]
                lines[found.lines[bad]] = True
        return lines

    def table(self) -> Table:
        names = sorted(self.scan.fields, key=lambda name: self.scan.fields[name].lines[0])
        picks = {name: self._input_picks(name) if name in self.inputs else self._result_picks(name) for name in names}
        table = {self.title(name): _picked(self.scan.fields[name], at) for name, at in picks.items() if (at >= 0).any()}
        marked = self.scan.lines_where([line.is_baseline for line in self.scan.patterns])
        if (marks := marked[self.rows] | marked[self.stretch[self.rows]]).any():
            table.setdefault("baseline", Cells(marks))
        repeated = self._quoted_again(table)
        return {name: cells.take(~repeated) for name, cells in table.items()} if repeated.any() else table

    def _input_picks(self, name: str) -> Indices:
        """A shape holds until it is set again. A parameter lapses when a line sets its companions without it."""
        found = self.scan.fields[name]
        picks = _last_at(found.lines, self.rows, len(self.stretch))
        if self.hint(name) in TUNED and not np.array_equal(found.lines, self.rows):
            beside = {
                f.name for line in self.scan.patterns if any(f.name == name for f in line.fields) for f in line.fields
            }
            companions = [other for other in self.inputs if other in beside and self.hint(other) in TUNED]
            picks[_last_where(self.lines_with(companions))[self.rows] != found.lines[picks]] = -1
        return picks

    def _result_picks(self, name: str) -> Indices:
        """On the row's own line, else after it and before the next row, else before it; always in its stretch."""
        found, rows = self.scan.fields[name], self.rows
        before = _last_at(found.lines, rows, len(self.stretch))
        own = (before >= 0) & (found.lines[before] == rows)
        after = np.minimum(before + 1, len(found.lines) - 1)
        follows = (found.lines[after] > rows) & (found.lines[after] < np.append(rows[1:], len(self.stretch)))
        follows &= self.stretch[found.lines[after]] == self.stretch[rows]
        precedes = (before >= 0) & (found.lines[before] >= self.stretch[rows])
        picks = np.where(own, before, np.where(follows, after, np.where(precedes, before, -1)))
        if self.hint(name) in ("status", "error"):
            # A warning printed near a timed trial does not fail it. A failed check does.
            damning = found.cells.column.where(lambda text: bool(WRONG.search(str(text))) or len(str(text)) < 12)
            picks[~own & ~damning[picks] & self.lines_with(self.times[:1])[rows]] = -1
        return picks

    def _quoted_again(self, table: Table) -> Flags:
        """Rows below a line such as "best config:" whose time an earlier row has."""
        marks = np.flatnonzero(self.scan.lines_where([line.is_summary for line in self.scan.patterns]))
        repeated = np.zeros(len(self.rows), dtype=np.bool_)
        if len(marks) and (late := self.rows > marks[0]).any() and (time := table.get(self.title(self.times[0]))):
            heading = marks[np.searchsorted(marks, self.rows) - 1]
            near = late & (np.arange(len(late)) - np.searchsorted(self.rows, heading) < 20) & time.filled
            keys = [
                table[title].column
                for name in self.inputs
                if self.hint(name) == "param" and (title := self.title(name)) in table and table[title].filled.all()
            ]
            ids = group_ids([time.column, *keys], len(late))
            first = np.unique(ids, return_index=True)[1][ids]
            repeated = near & (self.rows[first] < heading)
        return repeated


def _last_where(flags: Flags) -> Indices:
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))


def _last_at(lines: Indices, rows: Indices, line_count: int) -> Indices:
    """For each row, the place in `lines` of the last one at or above it, or -1."""
    places = np.full(line_count, -1)
    places[lines] = np.arange(len(lines))
    return np.maximum.accumulate(places)[rows]


def _picked(found: Found, picks: Indices) -> Cells:
    values = found.cells.values[picks]
    values[picks < 0] = EMPTY
    return Cells(values)
