"""Trials grouped into workloads, and each workload's trials pooled into distinct configurations."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from attribution.records.column import ABSENT, Column, group_ids, joint_key
from attribution.records.identity import workload_key
from attribution.records.names import spread_over
from attribution.records.trials import LABELS, Floats, Trials
from attribution.records.values import Config

Indices = NDArray[np.intp]
Codes = NDArray[np.int32]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Workload:
    """One operator, shape, dtype and device. Every array has one entry per distinct configuration."""

    trials: Trials  # the whole run's
    index: int
    names: tuple[str, ...]  # the parameters that this workload has
    codes: Codes  # configurations x names, into trials.params[name].levels
    rows: Indices  # one trial row of each configuration
    time_us: Floats  # the median of its rows that ran; NaN where none did
    se: Floats  # standard error of ln(time); NaN without repeats
    trial_rows: Indices  # every trial row of the workload
    tilt: Floats | None = None  # how much ln(time) may have risen by drift that cannot be told from the parameters

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def row(self) -> int:
        return int(self.rows[0])

    @property
    def operator(self) -> str | None:
        return self.trials.operator.value(self.row)

    @property
    def dtype(self) -> str | None:
        return self.trials.dtype.value(self.row)

    @property
    def device(self) -> str | None:
        return self.trials.device.value(self.row)

    @cached_property
    def shape(self) -> Config:
        return self.trials.shape_of(self.row)

    @cached_property
    def key(self) -> str:
        return workload_key(self.shape, self.operator, self.dtype, self.device)

    def is_called(self, typed: Config) -> bool:
        """Whether it has these sizes. They may come with its operator, dtype and device."""
        labels = {name: getattr(self.trials, name) for name in LABELS}
        own = labels | {name: self.trials.shape[name] for name in self.shape}
        return all(
            name in own and own[name].code_of(own[name].level_called(value)) == own[name].codes[self.row]
            for name, value in spread_over(own, typed).items()
        )

    @cached_property
    def ran(self) -> Flags:
        return np.isfinite(self.time_us)

    @cached_property
    def best(self) -> int | None:
        fastest = int(np.where(self.ran, self.time_us, np.inf).argmin())
        return fastest if self.ran[fastest] else None

    @cached_property
    def columns(self) -> list[Column]:
        return [self.trials.params[name] for name in self.names]

    def config(self, index: int) -> Config:
        return self.decode(self.codes[index])

    def decode(self, codes: Codes) -> Config:
        return self._decoded(codes.tolist())

    def decode_all(self, codes: Codes) -> list[Config]:
        return list(map(self._decoded, codes.tolist()))

    def _decoded(self, codes: list[int]) -> Config:
        cells = zip(self.names, self.columns, codes, strict=True)
        return {name: column.levels[code] for name, column, code in cells if code != ABSENT}

    def failure(self, index: int) -> str | None:
        return None if self.ran[index] else self.trials.failure.value(int(self.rows[index]))

    def matching(self, config: Config) -> Indices:
        """The configurations that have all of these values."""
        found = np.ones(len(self), dtype=bool)
        for name, value in config.items():
            code = self.trials.params[name].code_of(value) if name in self.names else None
            if code is None:
                return np.empty(0, dtype=np.intp)
            found &= self.codes[:, self.names.index(name)] == code
        return np.flatnonzero(found)


@dataclass(frozen=True)
class Workloads:
    """The same arrays for the whole run: workload i holds configurations bounds[i] to bounds[i + 1]."""

    trials: Trials
    bounds: Indices
    codes: Codes  # configurations x trials.params
    rows: Indices
    time_us: Floats
    se: Floats
    order: Indices  # trial rows, sorted by configuration
    starts: Indices  # configuration c holds order[starts[c] : starts[c + 1]]
    tilt: Floats | None = None

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __iter__(self) -> Iterator[Workload]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Workload:
        first, end = self.bounds[index : index + 2]
        own, present = slice(first, end), self._present[index]
        names = tuple(name for name, has in zip(self.trials.params, present.tolist(), strict=True) if has)
        codes = self.codes[own] if len(names) == len(present) else self.codes[own][:, present]
        trial_rows = self.order[self.starts[first] : self.starts[end]]
        figures = self.rows[own], self.time_us[own], self.se[own], trial_rows
        return Workload(self.trials, index, names, codes, *figures, None if self.tilt is None else self.tilt[own])

    @cached_property
    def workload_of_config(self) -> Indices:
        return np.repeat(np.arange(len(self)), np.diff(self.bounds))

    @cached_property
    def config_of_trial(self) -> Indices:
        found = np.empty(len(self.order), dtype=np.intp)
        found[self.order] = np.repeat(np.arange(len(self.rows)), np.diff(self.starts))
        return found

    @cached_property
    def workload_of_trial(self) -> Indices:
        return self.workload_of_config[self.config_of_trial]

    @cached_property
    def family_of(self) -> NDArray[np.int64]:
        """Equal for workloads that differ only in their sizes: what is learnt on one carries to the others."""
        trials, rows = self.trials, self.rows[self.bounds[:-1]]
        labels = [getattr(trials, name).take(rows) for name in LABELS]
        present = [*self._present.T, *(column.codes[rows] != ABSENT for column in trials.shape.values())]
        return group_ids([*labels, *(Column(has.astype(np.int32), (False, True)) for has in present)], len(rows))

    @cached_property
    def across_shapes(self) -> NDArray[np.int64]:
        """Of each configuration: equal for the same one on every workload of its family."""
        columns = (column.take(self.rows) for column in self.trials.params.values())
        keys = joint_key(columns, len(self.rows), self.family_of[self.workload_of_config])
        return np.unique(keys, return_inverse=True)[1]

    @cached_property
    def _present(self) -> Flags:
        return np.maximum.reduceat(self.codes, self.bounds[:-1], axis=0) != ABSENT
