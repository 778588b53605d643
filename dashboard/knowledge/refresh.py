"""The job that works out all that is known about one operator."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from uuid import UUID, uuid5

import msgspec

from attribution.guide.advisor import Advisor
from attribution.guide.build import GuideBuilder, guide_builders
from attribution.models import saving
from attribution.records.messages import Message, paragraph
from attribution.records.toolchain import changed_tools, show_toolchain
from attribution.timing.advisable import advisable
from dashboard.catalog.lookup import Catalog, lock_catalog
from dashboard.catalog.models import Operator
from dashboard.jobs.models import Job
from dashboard.jobs.queue import Commit, Progress, is_overtaken
from dashboard.knowledge.best_known import best_known, recent_toolchains
from dashboard.knowledge.models import BestKnown, Knowledge, StoredGuide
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


def refresh_operator(job: Job, progress: Progress) -> Commit:
    learnt, catalog = [], Catalog.of(job.team_id)
    if operator := Operator.objects.filter(id=job.subject).first():
        by_device = _results_by_device(operator, catalog)
        for done, results in enumerate(by_device.values()):
            progress(done / len(by_device), Message("job.updating_guide"))
            learnt.append(_learn(operator, results, catalog))
    return partial(_store, job, learnt)


def advisor_of(stored: StoredGuide) -> Advisor | None:
    """One that another version saved is fitted again here, since the job may still be waiting for a worker."""
    if advisor := saving.from_json(stored.advisor, Advisor):
        return advisor
    operator, guide = stored.knowledge.operator, stored.record
    catalog = Catalog.of(operator.team_id)
    results = _results_by_device(operator, catalog).get(name_key(stored.knowledge.device), [])
    wanted = guide.dtype, set(guide.shape_names), {each.name for each in guide.space.values}
    for builder in _builders(operator, results, Trialbook(results), catalog)[0]:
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
    builders, note = _builders(operator, results, book, catalog)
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
    return _Learnt(knowledge, run_ids, best, [_stored(knowledge, *entry) for entry in enumerate(builders)])


def _builders(
    operator: Operator, results: list[ShapeResult], book: Trialbook, catalog: Catalog
) -> tuple[Iterable[GuideBuilder], Message]:
    hardware = KnownHardware(catalog.devices, {operator.name: msgspec.convert(operator.hardware, OperatorModel)})
    workloads, note = pooled_workloads(operator.name, results, book)
    return [] if workloads is None else guide_builders(advisable(workloads), hardware), note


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


def _store(job: Job, learnt: list[_Learnt]) -> None:
    lock_catalog(job.team_id)
    operator = Operator.objects.filter(id=job.subject).first()
    if operator is None or is_overtaken(job):
        return
    operator.knowledge.all().delete()
    alive = list(operator.runs.only("id"))  # one may have been deleted meanwhile
    for each in learnt:
        each.knowledge.save()
        each.knowledge.runs.set([run for run in alive if run.id in each.run_ids])
        BestKnown.objects.bulk_create(each.best, BATCH)
        StoredGuide.objects.bulk_create(each.guides)
