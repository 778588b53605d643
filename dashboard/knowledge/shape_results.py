"""What reports found on each shape, filed under the team's operators and devices, and dated by their logs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, TypeVar
from uuid import UUID

import msgspec
import numpy as np
from django.db.models import F, QuerySet

from attribution.records.clock import Clock
from attribution.records.identity import workload_key
from attribution.records.store import is_saved
from attribution.records.toolchain import Toolchain
from attribution.records.trials import Floats
from attribution.records.values import Config, show_shape
from attribution.records.workloads import Workloads
from attribution.text.strings import folded
from attribution.timing.pooling import group_workloads
from dashboard.catalog.lookup import Catalog
from dashboard.catalog.models import Shape
from dashboard.runs.models import Report, RunFile, WorkloadResult
from dashboard.runs.stored_trials import TRIALS, believed_trials
from hwmodel.device_names import name_key

Key = TypeVar("Key", bound=Hashable)


class TimeUnits(msgspec.Struct, frozen=True):
    """The part of a report's summary that says how to read its results."""

    relative_time: bool = False
    unit: str | None = None
    rate_scale: float | None = None
    parted_by: str | None = None

    @property
    def doubt(self) -> int:
        """Real times come before mere ratios, and those before winners that have no time at all."""
        return self.relative_time + (self.relative_time and self.unit is None)

    @property
    def measure(self) -> tuple[int, str | None]:
        """Equal for times that can be compared."""
        return self.doubt, self.unit if self.relative_time else None

    def show(self, time_us: float) -> str:
        return "" if self.doubt == 2 else Clock(self)(time_us)


class SourceReport:
    """A result is as old as the log that holds it, however often that is analysed."""

    def __init__(self, report: Report, logs: dict[str, datetime]) -> None:
        self.report, self.timing = report, msgspec.json.decode(report.summary, type=TimeUnits)
        self.logs = {path: added for path, added in logs.items() if added <= report.created}
        self.date = max(self.logs.values(), default=report.created)
        self.tools: Toolchain = report.tools

    @cached_property
    def has_trials(self) -> bool:
        return is_saved(self.report.folder / TRIALS)

    @cached_property
    def workloads(self) -> Workloads:
        """In the order of the report's results. A copy, since each mapped array would hold a file open."""
        trials = replace(believed_trials(self.report.folder), counters={}, outcomes={}, conditions={})
        return group_workloads(trials.take(np.arange(len(trials))))

    @cached_property
    def trial_stamps(self) -> Floats:
        """When each trial came, in seconds since 1970."""
        files = self.workloads.trials.source
        return np.array([self.logs.get(path, self.date).timestamp() for path in files.levels])[files.codes]

    @cached_property
    def config_stamps(self) -> Floats:
        return np.maximum.reduceat(self.trial_stamps[self.workloads.order], self.workloads.starts[:-1])

    def span(self, position: int) -> slice:
        """One workload's part of an array over all configurations."""
        return slice(*self.workloads.bounds[position : position + 2])

    def stamp(self, position: int) -> float:
        if len(self.logs) > 1 and self.has_trials:
            return float(self.config_stamps[self.span(position)].max())
        return self.date.timestamp()


class Scope(NamedTuple):
    """Equal for workloads that differ only in their sizes."""

    operator: str
    device: str
    dtype: str


@dataclass(frozen=True)
class FiledShape:
    scope: Scope
    sizes_key: str
    sizes: Config
    dtype: str
    device: str  # as the team calls it
    logged_device: str

    @property
    def place(self) -> tuple[Scope, str]:
        return self.scope, self.sizes_key

    @property
    def label(self) -> str:
        return show_shape(self.sizes)


class ShapeResult(NamedTuple):
    source: SourceReport
    shape: FiledShape
    stamp: float
    position: int
    key: str  # its address in its report
    best_us: float | None
    best_params: str  # JSON


def counted_reports(catalog: Catalog, slugs: Iterable[str]) -> QuerySet[Report]:
    """The current reports of the runs that are filed under these operators."""
    current = Report.objects.filter(team=catalog.team_id, run__current_report=F("id"))
    return Report.objects.filter(id__in=current.filter(run__operators__slug__in=list(slugs)).values("id"))


def results_of(reports: QuerySet[Report], catalog: Catalog, slugs: Iterable[str] | None = None) -> list[ShapeResult]:
    """The newest first. `slugs` keeps only those operators."""
    sources = _sources(reports)
    rows = WorkloadResult.objects.filter(report__in=reports.values("id"))
    rows = rows if slugs is None else rows.filter(shape__operator__in=catalog.other_slugs(slugs))
    logged = Shape.objects.filter(id__in=rows.values("shape")).in_bulk()
    filed: dict[tuple[UUID, str | None], FiledShape] = {}
    results = []
    fields = rows.values_list("report", "shape", "position", "key", "best_us", "best_params")
    for report_id, shape_id, position, address, best_us, params in fields:
        # One that is published during these queries brings a job of its own.
        if (source := sources.get(report_id)) and shape_id in logged:
            if (key := (shape_id, source.timing.parted_by)) not in filed:
                filed[key] = _filed(logged[shape_id], source.timing.parted_by, catalog)
            results.append(ShapeResult(source, filed[key], source.stamp(position), position, address, best_us, params))
    return newest_first(results)


def newest_first(results: Iterable[ShapeResult]) -> list[ShapeResult]:
    return sorted(results, key=lambda result: (result.stamp, result.position), reverse=True)


def grouped(results: Iterable[ShapeResult], key: Callable[[ShapeResult], Key]) -> dict[Key, list[ShapeResult]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(groups)


def without_setup(names: Iterable[str], parted_by: str | None) -> list[str]:
    """A column that only tells a run's set-ups apart is no size, unless the logs have no other."""
    names = list(names)
    return [name for name in names if name != parted_by] or names


def _sources(reports: QuerySet[Report]) -> dict[UUID, SourceReport]:
    logs = RunFile.objects.filter(run__in=reports.values("run"), kind="trials")
    added: dict[UUID, dict[str, datetime]] = defaultdict(dict)
    for run_id, path, created in logs.values_list("run", "path", "created"):
        added[run_id][path] = created
    fields = "run", "created", "summary", "toolchain", "trial_count"
    return {report.id: SourceReport(report, added[report.run_id]) for report in reports.only(*fields)}


def _filed(shape: Shape, parted_by: str | None, catalog: Catalog) -> FiledShape:
    values, device = msgspec.json.decode(shape.values), catalog.device_label(shape.device)
    sizes = {name: values[name] for name in without_setup(values, parted_by)}
    scope = Scope(catalog.slug(shape.operator), name_key(device), folded(shape.dtype))
    sizes_key = shape.sizes_key if len(sizes) == len(values) else workload_key(sizes)
    return FiledShape(scope, sizes_key, sizes, shape.dtype, device, shape.device)
