"""A report's trials as a CSV in the log's own unit, which reads back as the same run."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from attribution.experiments.run_sheet import relative_measure
from attribution.records.clock import Clock
from attribution.records.csv_text import csv_lines, mark_for, to_csv
from attribution.records.sheet_columns import BASELINE, STATUS, TIME
from attribution.records.trials import Floats, Trials
from attribution.records.units import unit_in
from attribution.records.values import Value
from attribution.records.workloads import Indices
from attribution.retrospective.report import Summary
from attribution.text.figures import UNSTATED_UNIT
from dashboard.runs.stored_trials import BASELINES, load_index
from dashboard.runs.trial_table import TrialField, TrialTable, load_table

BATCH_ROWS = 20_000


def csv_parts(summary: Summary, folder: Path, rows: Indices) -> Iterator[str]:
    names = [name for name, _ in _columns(summary, folder, rows[:0])]
    first_line = to_csv(names, [])
    yield mark_for(first_line + _words_in(load_table(folder))) + first_line
    for start in range(0, len(rows), BATCH_ROWS):
        yield csv_lines(values for _, values in _columns(summary, folder, rows[start : start + BATCH_ROWS]))


def _words_in(table: TrialTable) -> str:
    """The file is streamed, so its mark is chosen from the columns' distinct values."""
    setups = (column.levels for column in table.trials.setup.values())
    levels = chain(*(one.levels for one in [*table.fields.values(), table.status]), *setups)
    return "".join(str(level) for level in levels if isinstance(level, str | tuple))


def _columns(summary: Summary, folder: Path, rows: Indices) -> Iterator[tuple[str, list[Value]]]:
    table = load_table(folder)
    trials, taken = table.trials, {one.name for one in table.fields.values()}
    setup = [TrialField("", name, column) for name, column in trials.setup.items() if name not in taken]
    yield from ((one.name, one.values(rows)) for one in [*table.shape, *table.params, *setup])
    marks = load_index(folder, BASELINES) if (folder / BASELINES).exists() else trials.is_baseline  # as in 0.1.0
    if marks is not None and marks.any():
        yield BASELINE, marks[rows].tolist()
    yield from _times(summary, trials, rows)
    yield from ((one.name, one.values(rows)) for one in [*table.measures, table.aside] if one.id in table.fields)
    yield STATUS, [failure or "ok" for failure in table.status.values(rows)]


def _times(summary: Summary, trials: Trials, rows: Indices) -> Iterator[tuple[str, list[Value]]]:
    def shown(time_us: Floats) -> list[Value]:
        if summary.rate_scale is None:
            return time_us.tolist()
        return [float(f"{rate:.12g}") for rate in (summary.rate_scale / time_us).tolist()]

    name = _measure_name(summary)
    yield name, shown(trials.time_us[rows])
    for number, repeat in enumerate(() if trials.repeats_us is None else np.transpose(trials.repeats_us[rows]), 1):
        yield f"{name} run {number}", shown(repeat)


def _measure_name(summary: Summary) -> str:
    clock = Clock(summary)
    if not (clock.is_rate or summary.relative_time):
        return TIME
    if clock.unit in ("", UNSTATED_UNIT):
        return "time"
    return clock.unit if unit_in(clock.unit) else relative_measure(clock.unit, is_rate=clock.is_rate)
