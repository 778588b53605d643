"""Which set-up timed each row: its toolchain, host, device number, day and file, or a later pass within them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attribution.records.column import ABSENT, Column, group_ids
from attribution.records.trials import Trials
from attribution.records.values import show_value
from attribution.records.workloads import Flags, Indices, Workloads
from attribution.timing.grouped import changes, turns
from attribution.timing.order import RunOrder

MOST_VALUES = 64  # a column with more names each trial, not a set-up
PAUSE_S, LONG_PAUSE = 3600, 20  # a new sitting starts after an hour that is also this many usual gaps
FULL_PASS, MOST_PASSES = 3, 8  # configurations; passes
DENSE_PASS = 0.2  # of the rows from its start: below it, a tuner merely drew some configurations twice


@dataclass(frozen=True)
class SetUps:
    """Every array has one entry per row."""

    described: dict[str, Column]  # the columns that vary
    origin: Indices  # equal for rows that agree in those, in their file and in their sitting
    sitting: Indices
    later_pass: Indices  # 0 for the first time that a configuration is timed there
    source: Column

    @cached_property
    def ids(self) -> Indices:
        return self.origin * (MOST_PASSES + 1) + self.later_pass

    @cached_property
    def are_several(self) -> bool:
        return bool(self.ids.any())

    def names(self) -> Column:
        """As in "triton=3.2.0 · host=node-b", "next.csv" and "log.csv (2)"."""
        _, rows, codes = np.unique(self.ids, return_index=True, return_inverse=True)
        plain = [self._plain_name(row) for row in rows.tolist()]
        numbers = turns(Column.of(plain).codes).tolist()
        names = [f"{name} ({number + 1})" if number else name for name, number in zip(plain, numbers, strict=True)]
        return Column.from_codes(codes, names)

    def _plain_name(self, row: int) -> str:
        values = {name: column.value(row) for name, column in self.described.items()}
        parts = [f"{name}={show_value(value)}" for name, value in values.items() if value is not None]
        return " · ".join([*parts, *[str(self.source.value(row))] * (len(self.source.levels) > 1 or not parts)])


def setups_of(workloads: Workloads, order: RunOrder) -> SetUps:
    trials = workloads.trials
    described = {name: column for name, column in trials.setup.items() if _describes(column)}
    sitting = _sittings(trials)
    parts = [*described.values(), trials.source, Column(sitting.astype(np.int32), tuple(range(sitting.max() + 1)))]
    origin = group_ids([part for part in parts if len(part.levels) > 1 or part.codes.min() == ABSENT], len(trials))
    later_pass = np.zeros(len(trials), dtype=np.intp)
    if len(workloads.rows) < len(trials) and len(rows := order.rows):
        stream = workloads.workload_of_trial[rows] * (origin.max() + 1) + origin[rows]
        together = np.argsort(stream, kind="stable")
        later_pass[rows[together]] = _passes(changes(stream[together]), workloads.config_of_trial[rows[together]])
        # In a table sorted by time, a later pass is just the slower repeats, unless the whole of it comes later.
        goes_back = (np.diff(later_pass[rows], prepend=0) < 0) & ~changes(order.workload)
        is_mixed = ~order.is_known & (np.bincount(order.workload[goes_back], minlength=len(workloads)) > 0)
        later_pass[is_mixed[workloads.workload_of_trial] | trials.is_in_turn] = 0
    return SetUps(described, origin, sitting, later_pass, trials.source)


def _describes(column: Column) -> bool:
    values = len(column.levels) + (column.codes.min() == ABSENT)
    return bool(1 < values <= min(MOST_VALUES, max(2, len(column.codes) // 2)))


def _sittings(trials: Trials) -> Indices:
    stamps = trials.started_s
    if stamps is None or len(known := np.unique(stamps[np.isfinite(stamps)])) < 2:
        return np.zeros(len(trials), dtype=np.intp)
    gaps = np.diff(known)
    starts = known[1:][gaps > max(PAUSE_S, LONG_PAUSE * np.median(gaps))]
    return starts[:MOST_VALUES].searchsorted(np.nan_to_num(stamps), side="right")


def _passes(starts_stream: Flags, config: Indices) -> Indices:
    """Rows of a configuration that follow each other are repeats. To come back to it later is another pass."""
    stream = starts_stream.cumsum() - 1
    starts_visit = _visit_starts(starts_stream, stream, config)
    visits = np.flatnonzero(starts_visit)
    turn = np.minimum(turns(stream[visits] * (config.max() + 1) + config[visits]), MOST_PASSES)
    sizes = np.zeros((stream[-1] + 1, MOST_PASSES + 1), dtype=np.intp)
    np.add.at(sizes, (stream[visits], turn), 1)
    # A few configurations that are timed in turn, again and again, make one pass.
    turn = np.minimum(turn, np.maximum((sizes[:, 1:] >= FULL_PASS).sum(axis=1), 1)[stream[visits]])
    return (turn * _is_dense(stream[visits], turn > 0))[starts_visit.cumsum() - 1]


def _visit_starts(starts_stream: Flags, stream: Indices, config: Indices) -> Flags:
    """Where no other row follows its like, a last row that does was appended."""
    starts = starts_stream | changes(config)
    is_last = np.append(starts_stream[1:], True)
    return starts | (is_last & (np.bincount(stream, ~starts) == 1)[stream] & (np.bincount(stream) > 2)[stream])


def _is_dense(stream: Indices, is_return: Flags) -> Flags:
    returns = np.bincount(stream, is_return)
    so_far = is_return.cumsum() - (returns.cumsum() - returns)[stream]
    return (returns >= DENSE_PASS * np.bincount(stream, so_far > 0))[stream]
