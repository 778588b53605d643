"""What the manual of a tuning run says to use on each shape, and how old that is."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from operator import eq
from typing import NamedTuple

import msgspec

from attribution.guide.advice import Guide
from attribution.records.values import Config
from attribution.retrospective.report import WorkloadDetail
from dashboard.catalog.lookup import Catalog
from dashboard.knowledge.shape_results import Scope, ShapeResult, SourceReport, grouped, newest_first, results_of
from dashboard.knowledge.standing import Standing, Trialbook
from dashboard.manuals.evidence.retrospective import guide_for, guides_of
from dashboard.runs.models import Report
from dashboard.runs.stored_details import decoded

Place = tuple[Scope, str]


class Advised(NamedTuple):
    standing: Standing
    newest: ShapeResult  # of those that it rests on
    params: Config | None  # the baseline's, where the best was no better


class Advice:
    """From the report that a manual was drafted from, and the reruns that it has taken in."""

    def __init__(self, source: Report, reruns: Sequence[Report], catalog: Catalog) -> None:
        self._source, self.catalog = source, catalog
        self.drafted = _as_corrected(source, catalog)
        scopes = {result.shape.scope for result in self.drafted}
        later = [result for rerun in reruns if rerun != source for result in _as_corrected(rerun, catalog)]
        self.rerun = newest_first(result for result in later if result.shape.scope in scopes)

    @cached_property
    def by_place(self) -> dict[Place, Advised]:
        results = newest_first([*self.drafted, *self.rerun])
        book = Trialbook(results)
        groups = grouped(results, lambda result: result.shape.place)
        return {place: self._advised(book.standing(own), own) for place, own in groups.items()}

    @cached_property
    def guides(self) -> dict[Scope, Guide | None]:
        guides, examples = guides_of(self._source), {result.shape.scope: result for result in self.drafted}
        return {scope: guide_for(guides, self._details[result.position]) for scope, result in examples.items()}

    @cached_property
    def _details(self) -> list[WorkloadDetail]:
        return details_of(self._source)

    def _advised(self, standing: Standing, results: list[ShapeResult]) -> Advised:
        params = standing.best.params if standing.best else None
        if len(results) == 1 and results[0].source.report == self._source:
            detail = self._details[results[0].position]
            if detail.verdict == "within_noise" and detail.baseline:
                params = detail.baseline.params or params
        return Advised(standing, results[0], params)


def details_of(report: Report) -> list[WorkloadDetail]:
    return list(decoded(report.workloads.order_by("position")))


def _as_corrected(report: Report, catalog: Catalog) -> list[ShapeResult]:
    """Under the operator, device and data type that its run has since been given."""
    results = results_of(Report.objects.filter(id=report.id), catalog)
    later = _last_reading(report, results[0].source) if results else None
    if later is None:
        return results
    by_sizes = grouped(results_of(Report.objects.filter(id=later.id), catalog), lambda result: result.shape.sizes_key)
    return [_likest(result, by_sizes.get(result.shape.sizes_key, [result])) for result in results]


def _likest(result: ShapeResult, others: list[ShapeResult]) -> ShapeResult:
    scope = max((other.shape.scope for other in others), key=lambda scope: sum(map(eq, scope, result.shape.scope)))
    return result._replace(shape=replace(result.shape, scope=scope))


def _last_reading(report: Report, source: SourceReport) -> Report | None:
    """The run's newest later report that still holds all of this one's logs."""
    later = Report.objects.filter(run=report.run_id, kind=report.kind, number__gt=report.number).order_by("-number")
    if not (later.exists() and source.has_trials):
        return None
    paths = source.workloads.trials.source.levels
    logs = {file for file in _files_of(report) if file[0] in paths}
    return next((one for one in later.only("inputs").iterator() if logs <= _files_of(one)), None)


def _files_of(report: Report) -> set[tuple[str, str]]:
    return {(file["path"], file["sha256"]) for file in msgspec.json.decode(report.inputs)["files"]}
