"""Every trial of a report, in memory-mapped arrays that a request can filter, sort and page without loading them."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attribution.records.column import Column
from attribution.records.store import load_trials
from attribution.records.trials import Floats, Trials
from attribution.records.values import Value
from attribution.records.workloads import Flags, Indices
from attribution.timing.marks import Marks
from attribution.timing.timeline import Timeline, timeline_of
from dashboard.runs.stored_trials import BESTS, TRIALS, WORKLOADS, load_index, load_marks

SAMPLE_STEP = 61


@dataclass(frozen=True)
class TrialField:
    id: str  # how URLs name it: a column's own name is the user's text, and need not be unique
    name: str
    data: Column | Floats

    @property
    def levels(self) -> tuple[Value, ...]:
        return self.data.levels if isinstance(self.data, Column) else ()

    @property
    def order(self) -> NDArray[Any]:
        return self.data.codes if isinstance(self.data, Column) else self.data

    def values(self, rows: Indices) -> list[Value]:
        if isinstance(self.data, Column):
            levels = (*self.data.levels, "")
            return [levels[code] for code in self.data.codes[rows].tolist()]
        return self.data[rows].tolist()


@dataclass(frozen=True)
class Query:
    workload: int | None = None
    status: str = ""  # "ran", "failed", "aside", or any
    codes: dict[str, int] = field(default_factory=dict)  # by field
    sort: str = "time"
    descending: bool = False


@dataclass(frozen=True)
class SortedRows:
    """A sequence of row numbers for Django's Paginator. A slice costs a few passes, never a whole sort."""

    kept: Flags
    sort: TrialField
    descending: bool

    def __len__(self) -> int:
        return int(np.count_nonzero(self.kept))

    def __getitem__(self, wanted: slice) -> Indices:
        first, end, _ = wanted.indices(len(self))
        if first >= end:
            return np.empty(0, dtype=np.intp)
        rows = self._candidates(end)
        keys = self._keys(rows)
        low, high = _ranked(keys, first, end - 1)
        between = np.flatnonzero((keys > low) & (keys < high))
        parts = [rows[keys == low], rows[between[np.argsort(keys[between], kind="stable")]], rows[keys == high]]
        skipped = np.count_nonzero(keys < low)
        return np.concatenate([part[:end] for part in parts])[first - skipped : end - skipped]

    def in_order(self) -> Indices:
        rows = np.flatnonzero(self.kept)
        return rows[np.argsort(self._keys(rows), kind="stable")]

    def _candidates(self, count: int) -> Indices:
        """Rows that include the first `count`: no later than the count-th of a sample."""
        sample = self._keys(np.flatnonzero(self.kept[::SAMPLE_STEP]) * SAMPLE_STEP)
        bound = np.partition(sample, count - 1)[count - 1] if count <= len(sample) else np.inf
        if bound == np.inf:
            return np.flatnonzero(self.kept)
        return np.flatnonzero(self.kept & (self.sort.order >= -bound if self.descending else self.sort.order <= bound))

    def _keys(self, rows: Indices) -> NDArray[Any]:
        """Rows with no figure come last whichever the direction."""
        keys = self.sort.order[rows]
        if self.descending:
            np.negative(keys, out=keys)
        return np.fmin(keys, np.inf, out=keys) if keys.dtype.kind == "f" else keys


class TrialTable:
    def __init__(self, trials: Trials, marks: Marks, workload_of_trial: NDArray[np.int32], best_us: Floats) -> None:
        self._workload, self._best_us = workload_of_trial, best_us
        labels = {name: getattr(trials, name) for name in ("operator", "dtype", "device")}
        self.trials, self.marks = trials, marks
        self.shape = _fields("s", {name: held for name, held in labels.items() if len(held.levels) > 1} | trials.shape)
        self.params = _fields("p", trials.params)
        self.time = TrialField("time", "time_us", trials.time_us)
        self.measures = _fields("m", trials.counters | trials.outcomes)
        self.status = TrialField("status", "status", trials.failure)
        self.believed = TrialField("time", "time_us", marks.believed_us)
        self.aside = TrialField("aside", "set_aside", marks.code)
        marked = [self.aside] if any(self.aside.levels) else []
        fields = [*self.shape, *self.params, self.time, *self.measures, *marked, self.status]
        self.fields = {one.id: one for one in fields}

    def select(self, query: Query) -> SortedRows:
        kept = np.ones(len(self._workload), dtype=bool) if query.workload is None else self._workload == query.workload
        if query.status in ("ran", "failed"):
            kept &= np.isnan(self.trials.time_us) == (query.status == "failed")
        elif query.status == "aside":
            kept &= self.marks.is_aside
        for id, code in query.codes.items():
            if isinstance(column := self.fields[id].data, Column):
                kept &= column.codes == code
        sort = self.fields.get(query.sort, self.time)
        by_belief = sort is self.time and query.status != "aside"
        return SortedRows(kept, self.believed if by_belief else sort, query.descending)

    def timeline(self, workload: int) -> Timeline:
        return timeline_of(self.trials, self.marks, np.flatnonzero(self._workload == workload))

    def best_us(self, rows: Indices) -> list[float]:
        """Of the workload of each row."""
        return self._best_us[self._workload[rows]].tolist()


@lru_cache(maxsize=8)
def load_table(folder: Path) -> TrialTable:
    """A report never changes, so neither does its table."""
    trials = load_trials(folder / TRIALS)
    marks = load_marks(folder) or Marks.at_face_value(trials)
    return TrialTable(trials, marks, load_index(folder, WORKLOADS), load_index(folder, BESTS))


def _ranked(keys: NDArray[Any], first: int, last: int) -> tuple[Any, Any]:
    # NumPy partitions at one place several times faster than at two.
    smallest = np.partition(keys, last)[: last + 1]
    high = smallest[last]
    smallest.partition(first)
    return smallest[first], high


def _fields(prefix: str, columns: dict[str, Any]) -> list[TrialField]:
    return [TrialField(f"{prefix}{number}", name, data) for number, (name, data) in enumerate(columns.items())]
