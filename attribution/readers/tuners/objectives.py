"""General optimisers, which know their parameters but not that their objective is a time."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import msgspec
import numpy as np

from attribution.readers.mapping.names import hint_of
from attribution.readers.options import ReadOptions
from attribution.readers.parsing.cells import Cells, Table
from attribution.readers.source import Source
from attribution.readers.tuners.declared import Tool, read_declared
from attribution.records.errors import AmbiguousInput, about_file
from attribution.records.messages import Message
from attribution.records.trials import Floats, Trials
from attribution.records.units import unit_in

Direction = Literal["lower", "higher"]

LOSS = re.compile(r"(?<![a-z])(loss|error|mae|r?mse|cost)(?![a-z])", re.IGNORECASE)
RELATIVE = "points"
CLEAR_TREND = 3  # standard errors of the rank correlation between a trial's number and its value
OPPOSITE: dict[Direction | None, Direction] = {"lower": "higher", "higher": "lower"}


def objective_among(source: Source, table: Table, objectives: Sequence[str]) -> str:
    if not objectives:
        raise source.error(Message("tuner.no_finished_trial"))
    likely = [name for name in objectives if len(objectives) == 1 or unit_in(name) or hint_of(name) == "time"]
    if len(likely) != 1:
        raise AmbiguousInput(about_file(source.name, Message("tuner.which_objective")), "time", objectives)
    return likely[0]


def read_objective(
    source: Source,
    options: ReadOptions,
    tool: Tool,
    table: Table,
    sought: Direction | None,
    notes: Sequence[Message] = (),
    **per_row: Any,
) -> Trials:
    """`options.time` is the objective, and `sought` the way that the search drove it, if the file or the tool says."""
    name, notes = options.time or "", list(notes)
    if name in table:
        values = table[name].numbers
        if (values < 0).any():
            if (values > 0).any():
                raise source.error(Message("tuner.negative", name=name))
            # A time is negated for a search that maximises, and a rate for one that minimises.
            values, sought = -values, OPPOSITE.get(sought)
            table, notes = table | {name: Cells(values)}, [*notes, Message("tuner.negated", name=name)]
        if not (options.unit or unit_in(name)):
            direction = options.direction or sought or _by_name(name) or ("lower" if trend(values) == "lower" else None)
            options = msgspec.structs.replace(options, unit=RELATIVE if direction else None, direction=direction)
            notes.append(Message("tuner.no_unit"))
    return read_declared(source, options, replace(tool, needs_direction=True), table, notes, **per_row)


def names_a_measure(name: str) -> bool:
    return bool(unit_in(name) or _by_name(name))


def trend(values: Floats) -> Direction | None:
    """Where a search clearly found ever lower, or ever higher, values."""
    finite = values[np.isfinite(values)]
    if len(np.unique(finite)) < 10:
        return None
    score = np.corrcoef(np.arange(len(finite)), finite.argsort().argsort())[0, 1] * np.sqrt(len(finite) - 1)
    return "lower" if score < -CLEAR_TREND else "higher" if score > CLEAR_TREND else None


def _by_name(name: str) -> Direction | None:
    return "higher" if hint_of(name) == "rate" else "lower" if LOSS.search(name) or hint_of(name) == "time" else None
