"""One iteration of a profile, summed by operator or by kernel."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from attribution.journey import names
from attribution.journey.report import KernelTime
from attribution.records.messages import Message
from attribution.records.numbering import coded, numbering
from attribution.records.profile import OUTSIDE, Profile
from attribution.timing.steady import SteadyState

Rows = NDArray[np.intp]
Key = TypeVar("Key")
KERNELS_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Group:
    name: str
    is_operator: bool
    rows: Rows
    time_us: float
    launches: float

    @property
    def label(self) -> Message:
        return names.label_of(self.name)

    @property
    def short_name(self) -> str:
        return names.short_name(self.name)


@dataclass(frozen=True)
class IterationWork:
    profile: Profile
    iterations: float  # how many the rows hold
    left_out: tuple[int, ...] = ()  # cold and stalled iterations

    @cached_property
    def time_us(self) -> NDArray[np.float64]:
        return np.nan_to_num(self.profile.time_us)

    @cached_property
    def rows(self) -> Rows:
        inside = self.iteration_of != OUTSIDE
        return np.flatnonzero(inside & ~np.isin(self.iteration_of, self.left_out) if self.left_out else inside)

    @cached_property
    def iteration_of(self) -> NDArray[np.int64]:
        marks = self.profile.iteration_of
        return np.zeros(len(self.profile), dtype=np.int64) if marks is None else marks

    @cached_property
    def copies(self) -> "IterationWork | None":
        """Where no marks place a copy, it belongs to the iteration of the next kernel."""
        copies, starts = self.profile.copies, self.profile.start_us
        if copies is None or starts is None or copies.start_us is None:
            return None
        if copies.iteration_of is None and self.left_out:
            order = np.argsort(starts)
            following = order[np.searchsorted(starts[order], copies.start_us).clip(max=len(order) - 1)]
            copies = replace(copies, iteration_of=self.iteration_of[following])
        return replace(self, profile=copies)

    @cached_property
    def communication(self) -> Rows:
        flags = self.profile.communication
        return self.rows[:0] if flags is None else self.rows[flags[self.rows]]

    @cached_property
    def compute(self) -> Rows:
        flags = self.profile.communication
        return self.rows if flags is None else self.rows[~flags[self.rows]]

    @cached_property
    def by_kernel(self) -> list[Group]:
        return self.grouped(self.compute, [None] * len(self.profile))

    @cached_property
    def by_operator(self) -> list[Group]:
        return self.by_kernel if self.profile.operators is None else self.grouped(self.compute, self.profile.operators)

    def without(self, steady: SteadyState) -> "IterationWork":
        left_out, held = (*range(steady.cold), *steady.stalls), int(self.iteration_of.max()) + 1
        return IterationWork(self.profile, self.iterations * (held - len(left_out)) / held, left_out)

    def by_iteration(self, values: NDArray[np.float64] | None) -> NDArray[np.float64]:
        """The sums of one value for each of `rows`; or, without values, their number."""
        return np.bincount(self.iteration_of[self.rows], values).astype(float)

    def time_of(self, rows: Rows) -> float:
        return float(self.time_us[rows].sum()) / self.iterations

    def launches_of(self, rows: Rows) -> float:
        launches = int(self.profile.calls[rows].sum()) / self.iterations if self.profile.counts_launches else 0.0
        launches = round(launches, 9)  # the iterations may be a fraction
        return int(launches) if launches.is_integer() else launches

    def grouped(self, rows: Rows, operators: Sequence[str | None]) -> list[Group]:
        """By operator, and by kernel where a row has none; the longest first."""
        kernels = self.profile.names
        parts: dict[str, list[Rows]] = defaultdict(list)
        for key, own in split(rows, (operators[row] or kernels[row] for row in rows.data)).items():
            parts[names.without_serial(key)].append(own)
        joined = {name: np.sort(np.concatenate(own)) if own[1:] else own[0] for name, own in parts.items()}
        groups = [
            Group(name, operators[own[0]] is not None, own, self.time_of(own), self.launches_of(own))
            for name, own in joined.items()
        ]
        return sorted(groups, key=lambda group: (-group.time_us, group.name))

    def kernels_of(self, rows: Rows) -> list[KernelTime]:
        kernels = split(rows, cells(self.profile.names, rows))
        times = {name: self.time_of(own) for name, own in kernels.items()}
        longest = sorted(kernels, key=lambda name: (-times[name], name))[:KERNELS_SHOWN]
        return [
            KernelTime(names.label_of(name), name, times[name], self.launches_of(kernels[name])) for name in longest
        ]


def cells(column: Sequence[Key], rows: Rows) -> Iterator[Key]:
    return map(column.__getitem__, rows.data)


def split(rows: Rows, keys: Iterable[Key]) -> dict[Key, Rows]:
    """By key, in the order in which the keys first come."""
    numbers: dict[Key, int] = numbering()
    codes = coded(numbers, keys)
    if len(numbers) < 2:
        return dict.fromkeys(numbers, rows)
    ordered, bounds = rows[np.argsort(codes, kind="stable")], [0, *np.bincount(codes).cumsum().tolist()]
    return {key: ordered[start:end] for key, (start, end) in zip(numbers, pairwise(bounds), strict=True)}


def rows_of(groups: Sequence[Group]) -> Rows:
    return np.concatenate([group.rows for group in groups]) if groups else np.zeros(0, dtype=np.intp)
