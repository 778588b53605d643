"""The job that works out all that is known about one operator."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from uuid import UUID, uuid5

import msgspec

from attribution.guide.advisor import Advisor
from attribution.guide.build import MOST_GUIDES, GuideBuilder, guide_builders
from attribution.models import saving
from attribution.records.messages import Message, paragraph
from attribution.records.toolchain import changed_tools, show_toolchain
from attribution.records.workloads import Workloads
from attribution.timing.advisable import advisable
from attribution.transfer.build import portability_of
from attribution.transfer.table import kernels_in
from dashboard.catalog.lookup import Catalog, lock_catalog
from dashboard.catalog.models import Operator
from dashboard.jobs.models import Job
from dashboard.jobs.queue import Commit, Progress, is_overtaken
from dashboard.knowledge.best_known import best_known, recent_toolchains
from dashboard.knowledge.models import BestKnown, Knowledge, StoredGuide, StoredPortability
from dashboard.knowledge.pooling import pooled_workloads
from dashboard.knowledge.search import searchable
from dashboard.knowledge.shape_results import ShapeResult, counted_reports, grouped, results_of
from dashboard.knowledge.standing import Trialbook
from dashboard.runs.options import to_json
from hwmodel.device_names import name_key
from hwmodel.devices import find_device
from hwmodel.known import KnownHardware
from hwmodel.operators import OperatorModel

BATCH = 500


@dataclass(frozen=True)
class _Learnt:
    knowledge: Knowledge
    run_ids: set[UUID]
    best: list[BestKnown]
    guides: list[StoredGuide]
    workloads: Workloads | None


def refresh_operator(job: Job, progress: Progress) -> Commit:
    learnt, catalog = [], Catalog.of(job.team_id)
    if operator := Operator.objects.filter(id=job.subject).first():
        by_device = _results_by_device(operator, catalog)
        for done, results in enumerate(by_device.values()):
            progress(done / len(by_device), Message("job.updating_guide"))
            learnt.append(_learn(operator, results, catalog))
    return partial(_store, job, learnt, _across_devices(job.subject, learnt))


def advisor_of(stored: StoredGuide) -> Advisor | None:
    """One that another version saved is fitted again here, since the job may still be waiting for a worker."""
    if advisor := saving.from_json(stored.advisor, Advisor):
        return advisor
    operator, guide = stored.knowledge.operator, stored.record
    catalog = Catalog.of(operator.team_id)
    results = _results_by_device(operator, catalog).get(name_key(stored.knowledge.device), [])
    wanted = guide.dtype, set(guide.shape_names), {each.name for each in guide.space.values}
    for builder in _builders(operator, _advisable(operator, results, Trialbook(results))[0], catalog):
        first = builder.family.first
        if (first.dtype, set(first.shape), set(first.names)) == wanted:
            StoredGuide.objects.filter(id=stored.id).update(advisor=saving.to_json(builder.advisor).decode())
            return builder.advisor
    return None


def _results_by_device(operator: Operator, catalog: Catalog) -> dict[str, list[ShapeResult]]:
    results = results_of(counted_reports(catalog, [operator.slug]), catalog, [operator.slug])
    return grouped(results, lambda result: result.shape.scope.device)


def _learn(operator: Operator, results: list[ShapeResult], catalog: Catalog) -> _Learnt:
    book, device = Trialbook(results), results[0].shape.device
    workloads, note = _advisable(operator, results, book)
    run_ids = {result.source.report.run_id for result in results}
    knowledge = Knowledge(
        id=uuid5(operator.id, device),  # the same each time, so that a page being drawn still finds its rows
        team_id=operator.team_id,
        operator=operator,
        device=device,
        note=paragraph([note, _older_toolchains(results)]),
        toolchains=list(map(show_toolchain, recent_toolchains(book))),
        run_count=len(run_ids),
        last_run=datetime.fromtimestamp(results[0].stamp, UTC),
    )
    best = best_known(knowledge, results, book)
    knowledge.shape_count = sum(not row.toolchain for row in best)
    known = find_device(device, catalog.devices)
    logged = sorted({name for result in results for name in (result.shape.logged_device, result.shape.dtype)})
    names = [operator.name, *operator.aliases, operator.kind, str(knowledge), *(known.aliases if known else ())]
    knowledge.search_text = searchable([*names, *logged])
    guides = [_stored(knowledge, *entry) for entry in enumerate(_builders(operator, workloads, catalog))]
    return _Learnt(knowledge, run_ids, best, guides, workloads)


def _advisable(operator: Operator, results: list[ShapeResult], book: Trialbook) -> tuple[Workloads | None, Message]:
    workloads, note = pooled_workloads(operator.name, results, book)
    return None if workloads is None else advisable(workloads), note


def _builders(operator: Operator, workloads: Workloads | None, catalog: Catalog) -> Iterable[GuideBuilder]:
    hardware = KnownHardware(catalog.devices, {operator.name: msgspec.convert(operator.hardware, OperatorModel)})
    return [] if workloads is None else guide_builders(workloads, hardware)


def _across_devices(operator_id: UUID, learnt: list[_Learnt]) -> list[StoredPortability]:
    if len(learnt) < 2:
        return []
    by_name = sorted(learnt, key=lambda each: each.knowledge.device)
    tables = kernels_in(workload for each in by_name for workload in each.workloads or ())
    return [
        StoredPortability(
            operator_id=operator_id,
            position=position,
            label=" · ".join(filter(None, [table.first.dtype, ", ".join(table.names)])),
            portability=to_json(portability_of(table)),
        )
        for position, table in enumerate(tables[:MOST_GUIDES])
        if len(table.devices) > 1
    ]


def _older_toolchains(results: list[ShapeResult]) -> Message | None:
    tools = results[0].source.tools
    last = {result.shape.place: result.source.tools for result in reversed(results)}
    older = sum(bool(changed_tools(own, tools)) for own in last.values())
    return Message("guide.older_toolchain", toolchain=show_toolchain(tools), count=older) if older else None


def _stored(knowledge: Knowledge, position: int, builder: GuideBuilder) -> StoredGuide:
    guide = builder.guide()
    names = ", ".join(each.name for each in guide.space.values)
    label = " · ".join(filter(None, [guide.dtype, ", ".join(guide.shape_names), names]))
    advisor = saving.to_json(builder.advisor).decode()
    return StoredGuide(knowledge=knowledge, position=position, label=label, guide=to_json(guide), advisor=advisor)


def _store(job: Job, learnt: list[_Learnt], across: list[StoredPortability]) -> None:
    lock_catalog(job.team_id)
    operator = Operator.objects.filter(id=job.subject).first()
    if operator is None or is_overtaken(job):
        return
    operator.knowledge.all().delete()
    operator.portability.all().delete()
    StoredPortability.objects.bulk_create(across)
    alive = list(operator.runs.only("id"))  # one may have been deleted meanwhile
    for each in learnt:
        each.knowledge.save()
        each.knowledge.runs.set([run for run in alive if run.id in each.run_ids])
        BestKnown.objects.bulk_create(each.best, BATCH)
        StoredGuide.objects.bulk_create(each.guides)
