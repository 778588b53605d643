"""The best known configuration of each shape, from every run's current report."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

import msgspec
from django.db.models import F

from attribution.guide.conditions import is_number
from attribution.narration import Clock
from attribution.records.values import Config, identity, workload_key
from dashboard.catalog.models import Operator
from dashboard.knowledge.models import BestKnown, Knowledge, Sighting
from dashboard.runs.models import Report, WorkloadResult
from dashboard.runs.options import to_json

MOST_HISTORY = 20


class Timing(msgspec.Struct, frozen=True):
    """The part of a report's summary that says what its times are."""

    relative_time: bool = False
    unit: str | None = None
    rate_scale: float | None = None

    @property
    def doubt(self) -> int:
        """Real times come before mere ratios, and those before winners that have no time at all."""
        return self.relative_time + (self.relative_time and self.unit is None)

    def show(self, time_us: float) -> str:
        return "" if self.doubt == 2 else Clock(self)(time_us)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Source:
    report: Report
    title: str
    date: datetime
    timing: Timing


class Result(NamedTuple):
    source: Source
    key: str
    best_us: float | None
    params: str
    shape: str
    label: str
    dtype: str


def results_by_device(operator: Operator) -> dict[str, list[Result]]:
    """Newest run first."""
    reports = Report.objects.filter(run__operators=operator, run__current_report=F("id")).select_related("run")
    sources = {report.id: _source(report) for report in reports.only("summary", "run__title", "run__created")}
    rows = WorkloadResult.objects.filter(shape__operator=operator, report__run__current_report=F("report"))
    fields = [
        "report",
        "shape__device",
        "key",
        "best_us",
        "best_params",
        "shape__values",
        "shape__label",
        "shape__dtype",
    ]
    found = defaultdict(list)
    for report_id, device, *rest in rows.order_by("-report__run__created", "position").values_list(*fields).iterator():
        if report_id in sources:  # one that was published just now has its own job coming
            found[device].append(Result(sources[report_id], *rest))
    return found


def sources_of(results: list[Result]) -> dict[UUID, Source]:
    return {result.source.report.run_id: result.source for result in results}


def best_known(knowledge: Knowledge, results: list[Result]) -> list[BestKnown]:
    timed = [result for result in results if result.best_us is not None]
    keys, order, by_shape = {}, {}, defaultdict(list)
    for text, dtype in dict.fromkeys((result.shape, result.dtype) for result in timed):  # once, however many runs
        shape = msgspec.json.decode(text)
        key = keys[text, dtype] = shape_key(shape, dtype)
        order[key] = (dtype, [(0, v, "") if is_number(v) else (1, 0, identity(v)) for v in shape.values()])
    for result in timed:
        by_shape[keys[result.shape, result.dtype]].append(result)
    return [
        _row(knowledge, position, key, by_shape[key])
        for position, key in enumerate(sorted(order, key=order.__getitem__))
    ]


def shape_key(shape: Config, dtype: str | None) -> str:
    """The same under every name of the operator and spelling of the device."""
    return workload_key(None, shape, dtype or None, None)


def _source(report: Report) -> Source:
    return Source(report, report.run.title, report.run.created, msgspec.json.decode(report.summary, type=Timing))


def _row(knowledge: Knowledge, position: int, key: str, results: list[Result]) -> BestKnown:
    best = min(results, key=lambda result: (result.source.timing.doubt, result.best_us))
    kept = [result for place, result in enumerate(results) if place < MOST_HISTORY or result is best]
    history = to_json([_sighting(result, result is best) for result in kept])
    return BestKnown(
        knowledge=knowledge, position=position, key=key, label=best.label, dtype=best.dtype, history=history
    )


def _sighting(result: Result, best: bool) -> Sighting:
    source = result.source
    time, params = source.timing.show(result.best_us or 0), msgspec.json.decode(result.params)
    return Sighting(str(source.report.run_id), source.title, f"{source.date:%Y-%m-%d}", result.key, time, params, best)
