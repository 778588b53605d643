"""From a table whose columns have their roles, to trials."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from attribution.readers.assemble import assemble
from attribution.readers.layout import ROW, Layout
from attribution.readers.mapping import times
from attribution.readers.mapping.answers import short_name
from attribution.readers.mapping.circumstances import circumstances
from attribution.readers.mapping.evidence import varies
from attribution.readers.mapping.inputs import Proposal, counter_name
from attribution.readers.mapping.measure import Measure, holds_lists
from attribution.readers.mapping.names import hint_of
from attribution.readers.mapping.status import FAILED, WRONG, Flags, baseline_marks, failures, holds_marks
from attribution.readers.options import ReadOptions, fingerprint
from attribution.readers.parsing.cells import Cells, Table, row_count, typed
from attribution.readers.source import Source
from attribution.records.column import ABSENT, Column
from attribution.records.messages import Message
from attribution.records.trials import ColumnRole, Floats, Provenance, Role, Trials
from attribution.records.units import Unit, unit_in
from attribution.records.values import show_value
from attribution.records.words import words_of
from attribution.text.figures import UNSTATED_UNIT
from hwmodel.counter_names import to_vocabulary
from hwmodel.operators import kind_of

FIRST_ROWS, EXAMPLES = 5, 3


@dataclass
class MappedTable:
    source: Source
    options: ReadOptions
    layout: Layout
    table: Table
    notes: list[Message]
    stated: dict[str, Role] = field(default_factory=dict)  # by the format or the user
    measure: Measure = Measure(None)  # noqa: RUF009 - immutable
    proposals: dict[str, Proposal] = field(default_factory=dict)

    def provenance(self, **fields: Any) -> Provenance:
        mean = f"the mean of {', '.join(self.measure.repeats)}" if self.measure.repeats else None
        return Provenance(
            format=self.layout.format,
            columns=[
                described(name, cells, self.proposals.get(name, Proposal("ignored")), name in self.stated)
                for name, cells in self.table.items()
                if name != ROW
            ],
            time_column=self.measure.time or mean,
            fingerprint=fingerprint(self.table),
            size_names=self.options.sizes or [],
            guessing=bool(self.options.presumed),
            notes=self.notes,
            **fields,
        )

    def trials(self, readings: times.Readings, hints: dict[str, str]) -> Trials:
        table, timed = self.table, np.isfinite(readings.figures)
        unit, flops = self._unit(readings)
        time_us, repeats_us, scales = times.in_microseconds(readings, unit, flops)
        roles = {name: proposal.role for name, proposal in self.proposals.items()}
        trials = assemble(
            self.source,
            self.provenance(direction="higher" if unit.is_rate else "lower", **scales),
            time_us=time_us,
            repeats_us=repeats_us,
            params={name: self._with_blanks(column) for name, column in self._inputs("param").items()},
            shape=self._inputs("shape"),
            operator=self._first("operator"),
            dtype=self._first("dtype"),
            device=self._first("device"),
            failure=(failure := self._failures(timed)),
            is_wrong=self._wrong_results(failure, timed),
            cost_s=self._cost_s(),
            is_baseline=self._baseline_marks(),
            baseline_us=self._baseline_us(unit),
            counters=to_vocabulary({counter_name(name): table[name].numbers for name in self._named("counter")}),
            outcomes={name: table[name].numbers for name in self._named("outcome")},
            **circumstances(self.source, table, roles, hints, self.options.roles),
        )
        may_be_winners = trials.params and trials.shape and len(trials) > 2 and trials.ran.all()
        return trials.with_provenance(winners_only=bool(may_be_winners and trials.workload_count() == len(trials)))

    def _named(self, *roles: Role) -> list[str]:
        return [name for name, proposal in self.proposals.items() if proposal.role in roles]

    def _first(self, role: Role) -> Column | None:
        return next((self.table[name].column for name in self._named(role)), None)

    def _inputs(self, role: Role) -> dict[str, Column]:
        short = {name: short_name(name, self.layout) for name in self._named("param", "shape")}
        uses = Counter(short.values())
        return {short[name] if uses[short[name]] == 1 else name: self.table[name].column for name in self._named(role)}

    def _with_blanks(self, column: Column) -> Column:
        """An empty cell is the value None, except for an operator that never has this parameter, and in a run sheet."""
        blank = column.codes == ABSENT
        if blank.any() and (operator := self._first("operator")) is not None:
            blank &= np.isin(operator.codes, operator.codes[~blank])
        return column if self.layout.format == "run-sheet" else column.overlaid(blank, None)

    def _unit(self, readings: times.Readings) -> tuple[Unit, Floats | None]:
        """Also the work of each row, where it turns a FLOP rate into a time or shows a time's unit."""
        unit = readings.unit
        flops = self._flops() if unit is None or unit.kind == "flops" else None
        if unit:
            self.notes += [] if flops is None else [Message("table.from_flops", unit=unit.name)]
            return unit, flops
        unit = times.implied_unit(self.table, readings.figures, flops)
        if not self.measure.names:
            self.notes.append(Message("table.only_failures"))
        elif np.isfinite(readings.figures).any():
            code = "table.no_unit" if unit.name == UNSTATED_UNIT else "table.implied_unit"
            self.notes.append(Message(code, name=self.measure.names[0], unit=unit.name))
        return unit, flops

    def _flops(self) -> Floats | None:
        """Where the table is plainly of matrix products."""
        sizes = {words_of(short_name(name, self.layout)): self.table[name].numbers for name in self._named("shape")}
        for name, value in self.options.set.items():
            sizes[words_of(name)] = Cells.of([value] * row_count(self.table)).numbers
        operators = [level for name in self._named("operator") for level in self.table[name].column.levels]
        if set(sizes) != {"m", "n", "k"} or any(kind_of(str(name), {}) != "matmul" for name in operators):
            return None
        return flops if ((flops := 2 * sizes["m"] * sizes["n"] * sizes["k"]) > 0).all() else None

    def _failures(self, timed: Flags) -> Column:
        notes = [name for name in self._named("label") if hint_of(name) == "note"]
        table = {name: self.table[name] for name in [*self._named("status"), *notes]}
        for cells in (self.table[name] for name in self.measure.names[:1]):
            if not (cells.is_numeric or holds_lists(cells)):
                # Words in place of a time are the reason, and so is a word of failure after one.
                marked = cells.quantities[1].where(lambda words: FAILED.search(str(words)) is not None)
                table["time"] = Cells(np.where(np.isnan(cells.numbers) | marked, cells.values, np.nan))
        return failures(table, timed)

    def _wrong_results(self, failure: Column, timed: Flags) -> Flags | None:
        checks = {name: self.table[name] for name in self._named("status") if hint_of(name) == "passed"}
        rows = failure.where(lambda reason: bool(reason and WRONG.search(reason)))
        rows |= timed & failures(checks, timed).where(bool)
        return rows if rows.any() else None

    def _cost_s(self) -> Floats | None:
        found = (times.other_times(self.source, self.table, name, unit_in("s")) for name in self._named("cost"))
        costs = [cost for cost in found if cost is not None]
        return np.nansum(costs, axis=0) / 1e6 if costs else None

    def _baseline_marks(self) -> Flags | None:
        texts = (name for name in self._named("label", "param") if not self.table[name].is_numeric)
        hints = ("note", "name", "config", "task", "count")
        labels = [name for name in texts if hint_of(name) in hints or words_of(name) == "impl"]
        return baseline_marks(self.table, self._named("baseline"), labels)

    def _baseline_us(self, unit: Unit) -> Floats | None:
        bare = [name for name in self._named("baseline") if not holds_marks(name, self.table[name])]
        return times.other_times(self.source, self.table, bare[0], unit) if bare and unit.kind == "time" else None


def described(name: str, cells: Cells, proposal: Proposal, is_stated: bool = False) -> ColumnRole:
    examples = list(dict.fromkeys(map(_shown, cells.sample.factorized[1][: 2 * EXAMPLES].tolist())))[:EXAMPLES]
    first = list(map(_shown, cells.values[:FIRST_ROWS].tolist()))
    return ColumnRole(name, proposal.role, examples, proposal.doubt, varies(cells), first, is_stated)


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{12 if value.is_integer() else 6}g}" if value == value else ""
    return str(value) if type(value) is int else show_value(typed(value))[:60]
