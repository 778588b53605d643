"""What newer runs have measured that a manual's advice does not survive. Absent evidence contradicts nothing."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from uuid import UUID

from attribution.guide.advice import Guide
from attribution.journey.labels import speed
from attribution.records.messages import NOTHING, Message
from attribution.records.names import respelled
from attribution.records.values import Config
from attribution.records.workloads import Workload
from attribution.retrospective.report import WorkloadDetail
from dashboard.catalog.lookup import Catalog
from dashboard.journeys.tables import reading_text
from dashboard.knowledge.shape_results import ShapeResult, SourceReport, counted_reports, grouped, results_of
from dashboard.knowledge.standing import MARGIN
from dashboard.manuals.advice import Advice, Advised, Place, details_of
from dashboard.runs import stored_journey as journeys
from dashboard.runs.models import Report

MOST_RUNS = 10  # the newest of each shape
MOST_SENTENCES = 5


def contradictions(source: Report, reruns: Sequence[Report]) -> dict[UUID, Message]:
    """By the report that has them, one sentence a line. `source` is the report that the manual was drafted from."""
    found: dict[UUID, Iterator[Message]] = {}
    if source.kind == Report.Kind.RETROSPECTIVE:
        advice = Advice(source, reruns, Catalog.of(source.team_id))
        newer = grouped(_newer_results(advice, source), lambda result: result.source)
        found = {one.report.id: _of_tuning(advice, one, results) for one, results in newer.items()}
    elif source.kind == Report.Kind.JOURNEY and (later := _later_journey(source)):
        found = {later.id: _of_journey(source, later)}
    return {id: text for id, sentences in found.items() if (text := _first_few(sentences))}


def _first_few(sentences: Iterator[Message]) -> Message:
    first = list(islice(sentences, MOST_SENTENCES))
    more = sum(1 for _ in sentences)
    rest = [Message("stale.more", count=more)] if more else []
    return Message("list.lines", of=[*first, *rest]) if first else NOTHING


def _newer_results(advice: Advice, source: Report) -> Iterator[ShapeResult]:
    """Of a report that has several set-ups on one shape, only the newest speaks."""
    slugs, oldest = (
        {scope.operator for scope in advice.guides},
        min(advice.drafted[-1].source.logs.values(), default=None),
    )
    reports = counted_reports(advice.catalog, slugs).exclude(id=source.id)
    if oldest:
        reports = reports.filter(id__in=reports.filter(run__files__created__gte=oldest).values("id"))
    seen: set[tuple[SourceReport, Place]] = set()
    runs: Counter[Place] = Counter()
    for result in results_of(reports, advice.catalog, slugs):
        place = result.shape.place
        if place[0] in advice.guides and (result.source, place) not in seen and runs[place] < MOST_RUNS:
            seen.add((result.source, place))
            runs[place] += 1
            yield result


def _of_tuning(advice: Advice, newer: SourceReport, results: list[ShapeResult]) -> Iterator[Message]:
    details = details_of(newer.report) if newer.has_trials else []
    for result in sorted(results, key=lambda result: result.position) if details else ():
        detail, workload = details[result.position], newer.workloads[result.position]
        if advised := advice.by_place.get(result.shape.place):
            if _is_news(result, workload, advised):
                yield from _same_shape(advised, result, detail, workload)
        elif (guide := advice.guides[result.shape.scope]) and result.stamp > advice.drafted[0].stamp:
            yield from _new_shape(guide, result.shape.sizes, detail, workload)


def _is_news(result: ShapeResult, workload: Workload, advised: Advised) -> bool:
    """Newer by its logs: an old run that is analysed again has measured nothing new, unless the advice is its own."""
    if result.source.report.run_id == advised.newest.source.report.run_id:
        return result.source.report != advised.newest.source.report
    stamps = result.source.config_stamps[result.source.span(result.position)]
    telling = [*workload.matching(respelled(advised.params or {}, workload.names))[:1], workload.best or 0]
    return bool(stamps[telling].max() > advised.newest.stamp)


def _same_shape(advised: Advised, result: ShapeResult, detail: WorkloadDetail, workload: Workload) -> Iterator[Message]:
    old, params = advised.standing.best, respelled(advised.params or {}, workload.names)
    if old is None or respelled(old.params, workload.names).keys() != set(workload.names):
        return  # another kernel for the same shape
    if len(workload.matching(params)):
        yield from _outrun(params, Message("stale.manuals"), detail, workload, MARGIN)
    elif detail.best and detail.best.time_us and not (old.result.source.timing.doubt or result.source.timing.doubt):
        times = {"old": old.time_us, "new": detail.best.time_us}
        if math.log(old.time_us / detail.best.time_us) > _tolerance(detail, MARGIN):
            yield Message("stale.not_run_again", shape=_name(detail), best=detail.best.params, **times)


def _new_shape(guide: Guide, sizes: Config, detail: WorkloadDetail, workload: Workload) -> Iterator[Message]:
    shape = respelled(sizes, guide.shape_names)
    if guide.shape_count < 2 or set(guide.shape_names) != set(shape):
        return  # the manual gives no guide for this shape
    try:
        rule = next((rule for rule in guide.rules if all(one.holds(shape) for one in rule.conditions)), None)
    except (TypeError, ZeroDivisionError):
        return  # a size here is not the kind of number that the rules compare
    advised = respelled(rule.params, workload.names) if rule else {}
    if rule and set(advised) == set(workload.names) and len(workload.matching(advised)):
        admitted = max(rule.worst_loss or 0, guide.rules_loss or 0)
        whose = Message("stale.guides", loss=admitted)
        yield from _outrun(advised, whose, detail, workload, math.log1p(admitted) + MARGIN)


def _outrun(
    advised: Config, whose: Message, detail: WorkloadDetail, workload: Workload, margin: float
) -> Iterator[Message]:
    at, best = int(workload.matching(advised)[0]), workload.best
    subject = {"shape": _name(detail), "advice": whose, "config": advised}
    if failure := workload.failure(at):
        yield Message("stale.failed", reason=" ".join(failure.split()), **subject)
    elif best is not None and (cost := math.log(workload.time_us[at] / workload.time_us[best])) > _tolerance(
        detail, margin
    ):
        yield Message("stale.outrun", cost=cost, best=workload.config(best), **subject)


def _later_journey(source: Report) -> Report | None:
    run, later = source.run, source.run.current_report
    has_grown = run.files.filter(created__gt=source.created).exists()
    return later if has_grown and later and later.kind == source.kind else None


def _of_journey(source: Report, newer: Report) -> Iterator[Message]:
    """Only the same run's later steps speak of the same model."""
    old, new = journeys.summary_of(source), journeys.summary_of(newer)
    was_met = {(target.name, target.limit) for target in old.targets if target.met}
    known = {step.name for step in old.steps}
    for target in new.targets:
        if target.met is False and target.value is not None and (target.name, target.limit) in was_met:
            yield Message("stale.target_missed", target=target.text, value=reading_text(target.name, target.value))
    before, after = old.steps[-1], new.steps[-1]
    timer = next((one for one in before.times_us if one in after.times_us), None)
    if timer and after.name not in known and before.times_us[timer] and after.times_us[timer]:
        speedup = before.times_us[timer] / after.times_us[timer]
        if abs(math.log(speedup)) > MARGIN:
            yield Message("stale.later_step", after=after.title, speed=speed(speedup), before=before.title)


def _tolerance(detail: WorkloadDetail, margin: float) -> float:
    return max(margin, detail.noise.threshold if detail.noise else 0)


def _name(detail: WorkloadDetail) -> str:
    return detail.shape_label or detail.label
