"""Any table as trials, with a record of what each column was taken for and how sure that is."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.structs import replace

from attribution.readers.assemble import assemble
from attribution.readers.layout import ROW, Layout
from attribution.readers.mapping import answers, times
from attribution.readers.mapping.circumstances import circumstances
from attribution.readers.mapping.evidence import Evidence, varies
from attribution.readers.mapping.inputs import SIZES, Inputs, Proposal, counter_name
from attribution.readers.mapping.measure import Measure, holds_lists, propose_measure
from attribution.readers.mapping.names import hint_of, is_measure, is_statistic
from attribution.readers.mapping.packed import unpacked
from attribution.readers.mapping.proposer import Proposer
from attribution.readers.mapping.rows import (
    one_below_another,
    saying,
    time_columns,
    with_dittos,
    with_unit_row,
    without_strays,
)
from attribution.readers.mapping.status import FAILED, WRONG, baseline_marks, failures, holds_marks
from attribution.readers.options import ReadOptions, fingerprint, layered
from attribution.readers.parsing import delimited
from attribution.readers.parsing.cells import Cells, Table, row_count, table_of, typed, without_rows
from attribution.readers.source import Source
from attribution.records.column import ABSENT, Column
from attribution.records.errors import InputError
from attribution.records.messages import Message, Text, as_message
from attribution.records.trials import UNSTATED_UNIT, ColumnRole, Floats, Provenance, Role, Trials
from attribution.records.units import Unit, unit_in
from attribution.records.values import show_value
from attribution.records.words import words_of
from hwmodel.counter_names import to_vocabulary
from hwmodel.operators import kind_of

FIRST_ROWS, EXAMPLES = 5, 3


def read_table(
    source: Source,
    options: ReadOptions,
    layout: Layout,
    table: Table | None = None,
    notes: Sequence[Text] = (),
    doubts: dict[str, Message] | None = None,
) -> Trials:
    """Reads `table`, or with none the delimited text of `source`. `doubts` are of made-up columns."""
    table = table_of(delimited.read_frame(source)) if table is None else table
    if not row_count(table):
        is_log = layout.roles or any(map(is_measure, table))
        raise source.error(Message("table.no_trials")) if is_log else source.unknown(Message("table.none"))
    table, strays = (table, 0) if layout.roles else without_strays(with_unit_row(table))
    notes = [*notes, *[Message("table.strays", count=strays)] * bool(strays)]
    table = table if layout.roles else with_dittos(table)
    table = unpacked(source.name, table, answers.layout_roles(table, layout))
    saved = source.mappings.get(fingerprint(table))
    options = layered(saved, options) if saved else options
    stated = answers.stated_times(table, options, layout)
    headers = stated or ([] if layout.roles else time_columns(table))
    if len(headers) < 2:
        return read_columns(source, options, layout, table, notes, doubts)
    crossed = one_below_another(table, headers)
    *_, axis, time = crossed
    roles = options.roles | {axis: options.roles.get(axis, "shape" if hint_of(axis) in SIZES else "param")}
    options = replace(
        options,
        time=time,
        roles=roles,
        params=options.params and [*options.params, axis][: len(options.params) + (roles[axis] == "param")],
    )
    trials = read_columns(source, options, layout, crossed, notes, doubts)
    # The columns that are shown are the file's own.
    own = {column.name: column for column in trials.provenance.columns}
    doubt = own[time].doubt if stated or options.unit else Message("doubt.from_headers")
    others = {name: Proposal("time", doubt) if name in headers else Proposal("outcome") for name in table}
    columns = [
        replace(
            _described(name, table[name], others[name]),
            **({"role": own[name].role, "doubt": own[name].doubt} if name in own and name not in headers else {}),
        )
        for name in table
    ]
    return trials.with_provenance(columns=columns, time_column=headers[0], fingerprint=fingerprint(table))


def read_columns(
    source: Source,
    options: ReadOptions,
    layout: Layout,
    table: Table,
    notes: Sequence[Text] = (),
    doubts: dict[str, Message] | None = None,
) -> Trials:
    """`table` has a row for each trial. A refusal carries the columns, for the user to map."""
    reading = _Reading(source, options, layout, table, list(map(as_message, notes)))
    try:
        return reading.trials(doubts or {})
    except InputError as error:
        error.table = reading.provenance()
        raise


class _Reading:
    def __init__(
        self, source: Source, options: ReadOptions, layout: Layout, table: Table, notes: list[Message]
    ) -> None:
        self.source, self.options, self.layout, self.table, self.notes = source, options, layout, table, notes
        self.measure, self.proposals = Measure(None), dict[str, Proposal]()
        self.known: dict[str, Role] = {}

    def trials(self, doubts: dict[str, Message]) -> Trials:
        known = self.known = answers.stated_roles(self.source.name, self.table, self.options, self.layout)
        self.measure = self._measure(known)
        self._drop_unfinished(known)
        proposer, timing = self._propose(known)
        if "time" not in known.values() and not self.measure.doubt and (rival := proposer.rival()):
            # With requests or frames to count, it is mostly their number that was sought.
            pair, is_count = (
                [self.measure.names[0], rival],
                not re.search("FL?OP|OP/s|B/s", (unit_in(rival) or Unit("", "rate")).name) and hint_of(rival) == "rate",
            )
            self.measure = (Measure(rival) if is_count else self.measure)._replace(
                doubt=Message("doubt.winners", names=pair)
            )
            proposer, timing = self._propose(known)
        self._settle(proposer, known, doubts)
        self.hints = proposer.hints
        return self._assembled(*timing)

    def _measure(self, known: dict[str, Role]) -> Measure:
        roles = {name: role for name, role in self.options.presumed.items() if name in self.table} | known
        time = next((name for name, role in roles.items() if role == "time" and known.get(name) == role), None)
        time = time or next((name for name, role in roles.items() if role == "time"), None)
        repeats = tuple(name for name, role in roles.items() if role == "repeat")
        free = [name for name in self.table if name not in known or name == time]
        if repeats:
            free = [name for name in free if hint_of(name) == "time" and name not in roles]
            return Measure(time or propose_measure(self.table, free).time, repeats)
        measure = propose_measure(self.table, free, time)
        is_failures = FAILED.search(self.source.name.rpartition("/")[2]) or "cost" in map(hint_of, free)
        if is_failures and measure.doubt == Message("doubt.unnamed"):
            return Measure(None)
        if not (
            measure.names or is_failures or any(hint_of(name) in ("error", "status", "note") for name in self.table)
        ):
            raise self.source.unknown(Message("table.no_measure", names=list(self.table)[:12]))
        return measure

    def _drop_unfinished(self, known: dict[str, Role]) -> None:
        """Planned runs have neither a status nor a time."""
        table, dropped = self.table, np.zeros(row_count(self.table), dtype=np.bool_)
        for status, time in pairwise(table):
            if status.casefold() != "status" or time not in self.measure.names:
                continue
            dropped = ~table[status].filled & ~table[time].filled
            self.notes += [Message("table.planned", count=int(dropped.sum()))] * bool(dropped.any())
        for name in (name for name, role in known.items() if role == "status" and self.layout.skipped):
            dropped |= saying(table[name], self.layout.skipped)
        if dropped.all():
            raise self.source.error(Message("table.no_result"))
        self.table = without_rows(table, dropped)

    def _propose(self, known: dict[str, Role]) -> tuple[Proposer, tuple[Unit | None, Floats, Floats | None]]:
        measure, unit, figures, repeats = self.measure, None, np.full(row_count(self.table), np.nan), None
        if measure.names:
            unit = times.unit_of(self.source, self.table, measure, self.options)
            figures, repeats = times.figures_of(
                self.source, self.table, measure, unit or Unit("", "cost"), bool(self.options.unit)
            )
        own: dict[str, Role] = {name: "time" if name == measure.time else "repeat" for name in measure.names}
        inputs = [name for name in self.table if any(answers.fits(name, pattern) for pattern in self.layout.inputs)]
        proposer = Proposer(
            Inputs(Evidence(self.table, figures, bool(unit and unit.is_rate)), known | own, inputs, measure)
        )
        return proposer, (unit, figures, repeats)

    def _settle(self, proposer: Proposer, known: dict[str, Role], doubts: dict[str, Message]) -> None:
        """--shape and --params are whole lists, so they settle what they leave out too."""
        options, listed = (
            self.options,
            answers.stated_roles(self.source.name, self.table, replace(self.options, roles={}), Layout("")),
        )
        for name in self.table:
            role, doubt = proposer.roles[name]
            doubt = doubt or (
                doubts.get(name) if name not in known and role in ("param", "shape", "operator") else None
            )
            if (earlier := options.presumed.get(name, role)) != role and name not in known:
                role, doubt = earlier, Message("doubt.earlier")
            if (
                name not in listed
                and (options.params if role == "param" else options.shape if role == "shape" else None) is not None
            ):
                # Rows that differ in an input are no repeats, so one that tells rows apart stays.
                is_free = role == "shape" and options.params is None and name in proposer.evidence.varying
                role = (
                    "param"
                    if is_free
                    else "shape"
                    if proposer.evidence.gain(name, proposer.inputs.others(name)) > 1
                    else "ignored"
                )
                self.notes += [Message("table.unlisted", name=name)] * (role == "shape")
            is_told = (
                any(answers.fits(name, key) for key in self.layout.inputs)
                or options.params is not None
                or (options.shape is not None and role in ("param", "shape"))
            )
            self.proposals[name] = Proposal(role, None if is_told else doubt)
        if self.measure.names:
            name, doubt = self.measure.names[0], self.measure.doubt or doubts.get(self.measure.names[0])
            is_vague = self.layout.needs_direction or (hint_of(name) in ("score", "outcome") and not is_statistic(name))
            lacks_way = is_vague and not (
                options.direction or times.unit_of(self.source, self.table, self.measure, options)
            )
            is_given = name in known
            self.proposals[name] = self.proposals[name]._replace(
                doubt=(None if is_given else doubt) or (Message("doubt.direction") if lacks_way else None)
            )

    def provenance(self, **fields: Any) -> Provenance:
        proposals = {name: self.proposals.get(name) or Proposal("ignored") for name in self.table if name != ROW}
        mean = f"the mean of {', '.join(self.measure.repeats)}" if self.measure.repeats else None
        return Provenance(
            format=self.layout.format,
            columns=[
                _described(name, self.table[name], proposal, name in self.known) for name, proposal in proposals.items()
            ],
            time_column=self.measure.time or mean,
            fingerprint=fingerprint(self.table),
            size_names=self.options.sizes or [],
            notes=self.notes,
            **fields,
        )

    def _assembled(self, unit: Unit | None, figures: Floats, repeats: Floats | None) -> Trials:
        table, source, timed = self.table, self.source, np.isfinite(figures)
        flops = self._flops() if unit is None or unit.kind == "flops" else None
        self.notes += [Message("table.from_flops", unit=unit.name)] if unit and flops is not None else []
        if unit is None:
            unit = times.implied_unit(table, figures, flops)
            code = (
                "table.only_failures"
                if not self.measure.names
                else "table.no_unit"
                if unit.name == UNSTATED_UNIT
                else "table.implied_unit"
            )
            self.notes += [Message(code, name="".join(self.measure.names[:1]), unit=unit.name)] * bool(
                timed.any() or not self.measure.names
            )
        timing = times.in_microseconds(figures, repeats, unit, flops) if timed.any() else {"time_us": figures}
        own: dict[str, Any] = {name: timing.pop(name, None) for name in ("time_us", "repeats_us")}
        described: dict[str, Any] = {
            role: next((table[name].column for name in self._named(role)), None)
            for role in ("operator", "dtype", "device")
        }
        costs = [
            cost
            for name in self._named("cost")
            if (cost := times.other_times(source, table, name, unit_in("s"))) is not None
        ]
        bare = [name for name in self._named("baseline") if not holds_marks(name, table[name]) and unit.kind == "time"]
        labels = [
            name
            for name in self._named("label", "param")
            if not table[name].is_numeric
            and (hint_of(name) in ("note", "name", "config", "task", "count") or words_of(name) in ("impl", "variant"))
        ]
        failure = self._failures(timed)
        checks = [name for name in self._named("status") if hint_of(name) == "passed"]
        is_wrong = failure.where(lambda reason: bool(reason and WRONG.search(reason)))
        is_wrong |= timed & failures(table, checks, timed).where(bool)
        trials = assemble(
            source,
            self.provenance(
                unit=unit.name if timed.any() else None, direction="higher" if unit.is_rate else "lower", **timing
            ),
            params={
                name: self._with_blanks(column, described["operator"]) for name, column in self._inputs("param").items()
            },
            shape=self._inputs("shape"),
            failure=failure,
            is_wrong=is_wrong if is_wrong.any() else None,
            cost_s=np.nansum(costs, axis=0) / 1e6 if costs else None,
            is_baseline=baseline_marks(table, self._named("baseline"), labels),
            baseline_us=times.other_times(source, table, bare[0], unit) if bare else None,
            counters=to_vocabulary({counter_name(name): table[name].numbers for name in self._named("counter")}),
            outcomes={name: table[name].numbers for name in self._named("outcome")},
            **own
            | described
            | circumstances(
                table,
                {name: proposal.role for name, proposal in self.proposals.items()},
                self.hints,
                self.options.roles,
            ),
        )
        if (
            trials.params
            and trials.shape
            and len(trials) > 2
            and trials.ran.all()
            and trials.workload_count() == len(trials)
        ):
            return trials.with_provenance(winners_only=True)
        return trials

    def _named(self, *roles: Role) -> list[str]:
        return [name for name, proposal in self.proposals.items() if proposal.role in roles]

    def _inputs(self, role: Role) -> dict[str, Column]:
        short = {name: answers.short_name(name, self.layout) for name in self._named("param", "shape")}
        uses = Counter(short.values())
        return {short[name] if uses[short[name]] == 1 else name: self.table[name].column for name in self._named(role)}

    def _with_blanks(self, column: Column, operator: Column | None) -> Column:
        """An empty cell is the value None, except for an operator that never has this parameter, and in a run sheet."""
        blank = column.codes == ABSENT
        if operator is not None and blank.any():
            blank &= np.isin(operator.codes, operator.codes[~blank])
        return column if self.layout.format == "run-sheet" else column.overlaid(blank, None)

    def _flops(self) -> Floats | None:
        """The work of each row, where the table is plainly of matrix products."""
        sizes = {
            words_of(answers.short_name(name, self.layout)): self.table[name].numbers for name in self._named("shape")
        }
        sizes |= {
            words_of(name): Cells.of([value] * row_count(self.table)).numbers
            for name, value in self.options.set.items()
        }
        operators = [level for name in self._named("operator") for level in self.table[name].column.levels]
        if set(sizes) != {"m", "n", "k"} or any(kind_of(str(name), {}) != "matmul" for name in operators):
            return None
        return flops if ((flops := 2 * sizes["m"] * sizes["n"] * sizes["k"]) > 0).all() else None

    def _failures(self, timed: np.ndarray) -> Column:
        table = {
            name: self.table[name]
            for name in self._named("status", "label")
            if self.proposals[name].role == "status" or hint_of(name) == "note"
        }
        if (
            self.measure.names
            and not (cells := self.table[self.measure.names[0]]).is_numeric
            and not holds_lists(cells)
        ):
            # Words in place of a time are the reason, and so is a word of failure after one.
            marked = cells.quantities[1].where(lambda words: FAILED.search(str(words)) is not None)
            table["time"] = Cells(np.where(np.isnan(cells.numbers) | marked, cells.values, np.nan))
        return failures(table, list(table), timed)


def _described(name: str, cells: Cells, proposal: Proposal, is_stated: bool = False) -> ColumnRole:
    examples = list(dict.fromkeys(map(_shown, cells.sample.factorized[1][: 2 * EXAMPLES].tolist())))[:EXAMPLES]
    first = list(map(_shown, cells.values[:FIRST_ROWS].tolist()))
    return ColumnRole(name, proposal.role, examples, proposal.doubt, varies(cells), first, is_stated)


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{12 if value.is_integer() else 6}g}" if value == value else ""
    return str(value) if type(value) is int else show_value(typed(value))[:60]
