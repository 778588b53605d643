"""The job that works out all that is known about one operator."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from uuid import uuid5

import msgspec

from attribution.guide.advisor import Advisor
from attribution.guide.build import GuideBuilder, guide_builders
from attribution.models import saving
from attribution.records.messages import Message
from attribution.timing.advisable import advisable
from dashboard.catalog.lookup import team_devices
from dashboard.catalog.models import Operator
from dashboard.jobs.models import Job
from dashboard.jobs.queue import Commit, Progress
from dashboard.knowledge.best_known import best_known
from dashboard.knowledge.models import BestKnown, Knowledge, StoredGuide
from dashboard.knowledge.pooling import pooled_workloads
from dashboard.knowledge.search import searchable
from dashboard.knowledge.shape_results import ShapeResult, SourceReport, results_by_device, sources_of
from dashboard.runs.options import to_json
from hwmodel.known import KnownHardware
from hwmodel.operators import OperatorModel

BATCH = 500


@dataclass(frozen=True)
class _Learnt:
    knowledge: Knowledge
    results: list[ShapeResult]
    best: list[BestKnown]
    guides: list[StoredGuide]


def refresh_operator(job: Job, progress: Progress) -> Commit:
    learnt = []
    if operator := Operator.objects.filter(id=job.subject).first():
        by_device = results_by_device(operator)
        for done, (device, results) in enumerate(by_device.items()):
            progress(done / len(by_device), Message("job.updating_guide"))
            learnt.append(_learn(operator, device, results))
    return partial(_store, job, learnt)


def advisor_of(stored: StoredGuide) -> Advisor | None:
    """One that another version saved is fitted again here, since the job may still be waiting for a worker."""
    if advisor := saving.from_json(stored.advisor, Advisor):
        return advisor
    operator, device, guide = stored.knowledge.operator, stored.knowledge.device, stored.record
    sources = list(sources_of(results_by_device(operator).get(device, [])).values())
    wanted = guide.dtype, set(guide.shape_names), {each.name for each in guide.space.values}
    for builder in _builders(operator, device, sources)[0]:
        first = builder.family.first
        if (first.dtype, set(first.shape), set(first.names)) == wanted:
            StoredGuide.objects.filter(id=stored.id).update(advisor=saving.to_json(builder.advisor).decode())
            return builder.advisor
    return None


def _learn(operator: Operator, device: str, results: list[ShapeResult]) -> _Learnt:
    sources = list(sources_of(results).values())
    builders, note = _builders(operator, device, sources)
    # The same id each time, so that a page being drawn during a refresh still finds its rows.
    knowledge = Knowledge(
        id=uuid5(operator.id, device), team_id=operator.team_id, operator=operator, device=device, note=note
    )
    best = best_known(knowledge, results)
    knowledge.run_count, knowledge.shape_count, knowledge.last_run = len(sources), len(best), sources[0].date
    words = [operator.name, *operator.aliases, operator.kind, str(knowledge), *sorted({row.dtype for row in best})]
    knowledge.search_text = searchable(words)
    return _Learnt(knowledge, results, best, [_stored(knowledge, *entry) for entry in enumerate(builders)])


def _builders(operator: Operator, device: str, sources: list[SourceReport]) -> tuple[Iterable[GuideBuilder], Message]:
    stated = msgspec.convert(operator.hardware, OperatorModel)
    hardware = KnownHardware(team_devices(operator.team_id), {operator.name: stated})
    workloads, note = pooled_workloads(operator, device, sources, hardware.devices)
    return [] if workloads is None else guide_builders(advisable(workloads), hardware), note


def _stored(knowledge: Knowledge, position: int, builder: GuideBuilder) -> StoredGuide:
    guide = builder.guide()
    names = ", ".join(each.name for each in guide.space.values)
    label = " · ".join(filter(None, [guide.dtype, ", ".join(guide.shape_names), names]))
    advisor = saving.to_json(builder.advisor).decode()
    return StoredGuide(knowledge=knowledge, position=position, label=label, guide=to_json(guide), advisor=advisor)


def _store(job: Job, learnt: list[_Learnt]) -> None:
    operator = Operator.objects.select_for_update().filter(id=job.subject).first()
    # A late, older job never replaces what a newer one found.
    newer = Job.objects.filter(kind=job.kind, subject=job.subject, created__gt=job.created, state=Job.State.DONE)
    if operator is None or newer.exists():
        return
    operator.knowledge.all().delete()
    alive = list(operator.runs.only("id"))  # one may have been deleted meanwhile
    for each in learnt:
        each.knowledge.save()
        sources = sources_of(each.results)
        each.knowledge.runs.set([run for run in alive if run.id in sources])
        BestKnown.objects.bulk_create(each.best, BATCH)
        StoredGuide.objects.bulk_create(each.guides)
