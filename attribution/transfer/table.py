"""The times of one kernel's configurations on several devices, side by side."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from attribution.models.encoding import evenly
from attribution.records.column import ABSENT, Column, group_ids
from attribution.records.identity import workload_key
from attribution.records.names import find_name
from attribution.records.trials import Floats
from attribution.records.values import Config, Value
from attribution.records.workloads import Codes, Indices, Workload
from attribution.text.strings import folded
from hwmodel.devices import find_device
from hwmodel.precisions import usual_spelling

MOST_SHAPES, MOST_DEVICES = 120, 16


@dataclass(frozen=True)
class ShapeTimes:
    shape: Config
    workloads: dict[str, Workload]  # by device
    ids: Indices  # of the configurations that any of them tried, ascending
    regret: Floats  # devices x ids: ln(time / the device's best); infinite where it failed, NaN where it was not tried

    def without(self, device: str) -> "ShapeTimes | None":
        """As if that device had never been tuned."""
        regret = self.regret[[name != device for name in self.workloads]]
        tried, others = ~np.isnan(regret).all(axis=0), {name: w for name, w in self.workloads.items() if name != device}
        return ShapeTimes(self.shape, others, self.ids[tried], regret[:, tried]) if others else None

    def regret_of(self, ids: Indices) -> Floats:
        places = self.ids.searchsorted(ids).clip(max=len(self.ids) - 1)
        return np.where(self.ids[places] == ids, self.regret[:, places], np.nan)


def kernels_in(workloads: Iterable[Workload]) -> list["DeviceTable"]:
    """Those on the most devices first. A kernel is an operator and data type, with most parameters in common."""
    kernels: dict[tuple[str, str], list[list[Workload]]] = defaultdict(list)
    for workload in workloads:
        if workload.best is not None and workload.names and not workload.trials.provenance.untimed:
            known = kernels[folded(workload.operator or ""), folded(usual_spelling(workload.dtype or ""))]
            if own := next((members for members in known if _is_same_kernel(workload, members[0])), None):
                own.append(workload)
            else:
                known.append([workload])
    groups = [members for known in kernels.values() for members in known]
    devices = {workload.device for members in groups for workload in members if workload.device}
    tables = [DeviceTable(members, devices) for members in groups]
    return sorted((table for table in tables if table.names), key=lambda table: -len(table.devices))


def _is_same_kernel(one: Workload, other: Workload) -> bool:
    shared = sum(find_name(name, other.names) is not None for name in one.names)
    return 2 * shared > min(len(one.names), len(other.names))


def _one_name_each(spellings: Collection[str]) -> dict[str | None, str]:
    """A device under two names would vouch for itself when it is held out."""
    first: dict[str, str] = {}
    return {
        name: first.setdefault(known.name, name) if (known := find_device(name)) else name for name in sorted(spellings)
    }


class DeviceTable:
    """A parameter that only some devices have counts as tuned there: a configuration's time is its best over it."""

    def __init__(self, workloads: list[Workload], logged_devices: Collection[str]) -> None:
        """A log that names no device may be of any of them, so it counts only where none is named."""
        named = [workload for workload in workloads if workload.device]
        self.has_unnamed = 0 < len(named) < len(workloads)
        self._name = _one_name_each(logged_devices) | {None: "", "": ""}
        self.all_devices = sorted({self._name[workload.device] for workload in named or workloads})
        self.other_devices = sorted({*self._name.values()} - {"", *self.all_devices})  # they ran only other kernels
        self.devices = self.all_devices[:MOST_DEVICES]
        self._workloads = [workload for workload in workloads if self._name[workload.device] in self.devices]
        self.first = self._workloads[0]

    @cached_property
    def _by_shape(self) -> list[dict[str, Workload]]:
        by_shape: dict[str, dict[str, Workload]] = defaultdict(dict)
        for workload in sorted(self._workloads, key=lambda one: (self._name[one.device], -len(one))):
            by_shape[workload_key(workload.shape)].setdefault(self._name[workload.device], workload)
        return sorted(by_shape.values(), key=lambda own: min((one.device or "", one.index) for one in own.values()))

    @property
    def shared_count(self) -> int:
        return sum(len(own) > 1 for own in self._by_shape)

    @cached_property
    def _sampled(self) -> list[dict[str, Workload]]:
        shared, lone = ([own for own in self._by_shape if (len(own) > 1) == wanted] for wanted in (True, False))
        return [part[at] for part in (shared, lone) if part for at in evenly(np.arange(len(part)), MOST_SHAPES)]

    @cached_property
    def _members(self) -> list[Workload]:
        return [workload for own in self._sampled for workload in own.values()]

    @cached_property
    def names(self) -> list[str]:
        spaces = {workload.names for workload in self._workloads}
        shared = [name for name in self.first.names if all(find_name(name, space) for space in spaces)]
        return [name for name in shared if not self._describes_device(name)]

    @property
    def own_names(self) -> list[str]:
        """The parameters that are left to each device."""
        names = dict.fromkeys(name for workload in self._workloads for name in workload.names)
        return [name for name in names if find_name(name, self.names) is None]

    def _describes_device(self, name: str) -> bool:
        """Such as a warp's size: it never varies in a device's search, but differs between them."""
        searched, values = [one for one in self._members if len(one) > 1], set()
        for workload in searched:
            codes, column = _cells(workload, name)
            if np.ptp(codes):
                return False
            values.add(repr(column.levels[codes[0]]))
        return len(values) > 1

    @cached_property
    def _numbered(self) -> tuple[dict[str, Column], NDArray[np.int64]]:
        """Every member's configurations end to end, and a number that is equal for equal ones."""
        columns = {name: _joined([_cells(workload, name) for workload in self._members]) for name in self.names}
        return columns, group_ids(columns.values(), sum(map(len, self._members)))

    @cached_property
    def columns(self) -> dict[str, Column]:
        """With a row for each distinct configuration."""
        columns, ids = self._numbered
        examples = np.unique(ids, return_index=True)[1]
        return {name: column.take(examples) for name, column in columns.items()}

    @cached_property
    def codes(self) -> Codes:
        return np.column_stack([column.codes for column in self.columns.values()])

    def config(self, id: int) -> Config:
        return {name: column.value(id) for name, column in self.columns.items() if column.codes[id] != ABSENT}

    @cached_property
    def shapes(self) -> list[ShapeTimes]:
        ids = iter(np.split(self._numbered[1], np.cumsum(list(map(len, self._members)))))
        return [_side_by_side(own, [next(ids) for _ in own]) for own in self._sampled]


def _cells(workload: Workload, name: str) -> tuple[Codes, Column]:
    place = workload.names.index(find_name(name, workload.names) or name)
    return workload.codes[:, place], workload.columns[place]


def _joined(parts: list[tuple[Codes, Column]]) -> Column:
    """The parts of one run share their column, so its levels are listed once."""
    starts: dict[int, int] = {}
    levels: list[Value] = []
    for _, column in parts:
        if id(column) not in starts:
            starts[id(column)] = len(levels)
            levels += column.levels
    codes = [np.where(own == ABSENT, ABSENT, own + starts[id(column)]) for own, column in parts]
    return Column.from_codes(np.concatenate(codes), levels)


def _side_by_side(workloads: dict[str, Workload], own_ids: list[NDArray[np.int64]]) -> ShapeTimes:
    ids = np.unique(np.concatenate(own_ids))
    regret = np.full((len(workloads), len(ids)), np.nan)
    for row, workload, own in zip(regret, workloads.values(), own_ids, strict=True):
        row[:] = np.inf if workload.trials.provenance.complete else np.nan
        behind = np.log(workload.time_us / workload.time_us[workload.best])
        np.fmin.at(row, ids.searchsorted(own), np.where(workload.ran, behind, np.inf))
    return ShapeTimes(next(iter(workloads.values())).shape, workloads, ids, regret)
