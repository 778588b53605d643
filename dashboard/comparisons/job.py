"""A comparison's job: from two runs' current reports to its own."""

import dataclasses
from functools import partial

import msgspec
from msgspec.structs import replace

from attribution.comparison.build import Comparer
from attribution.comparison.halves import halves
from attribution.comparison.pairing import NamedRun
from attribution.comparison.report import SCHEMA_VERSION
from attribution.hardware.inputs import HardwareInputs
from attribution.records.codec import decode
from attribution.records.messages import Message
from attribution.records.store import load_trials
from attribution.records.values import Config
from attribution.retrospective.options import RunOptions
from attribution.retrospective.tuning import TuningRun
from dashboard.catalog.lookup import Catalog, team_devices
from dashboard.catalog.models import Operator
from dashboard.comparisons.models import RunPair, StoredDifference
from dashboard.comparisons.pairs import names_of, tuning_report
from dashboard.jobs.models import Job
from dashboard.jobs.queue import Commit, Progress
from dashboard.reports.stored import summary_of
from dashboard.runs.analysis import new_report
from dashboard.runs.answer import Answer
from dashboard.runs.models import Report
from dashboard.runs.options import options_of, to_json
from dashboard.runs.publishing import publish
from dashboard.runs.stored_trials import TRIALS
from hwmodel.operators import OperatorModel

BATCH = 200


class _Inputs(msgspec.Struct):
    options: RunOptions
    saved_baselines: dict[str, Config] = {}
    operators: dict[str, OperatorModel] = {}


def compare_runs(job: Job, progress: Progress) -> Commit:
    pair = RunPair.objects.select_related("run__team", "old", "new").filter(run=job.subject).first()
    if pair is None:
        return lambda: None
    report, catalog, stated = new_report(pair.run, job), Catalog.of(job.team_id), options_of(pair.run)
    sources = [tuning_report(run) for run in (pair.old, pair.new)]
    runs = _with_one_baseline(sources, stated)
    sides = halves(runs[1], pair.new_setup) if pair.new_setup else map(NamedRun, names_of(pair.old, pair.new), runs)
    comparer = Comparer(*sides)
    comparison = comparer.comparison(stated.journey.fail_over, partial(_count_shapes, progress))
    summary = comparison.summary
    report.kind, report.schema_version, report.summary = Report.Kind.COMPARISON, SCHEMA_VERSION, to_json(summary)
    report.headline, report.workload_count = summary.headline, summary.shapes
    report.toolchain = to_json(summary.new.toolchain) if pair.new_setup else sources[1].toolchain
    report.inputs = to_json({"old": sources[0].id, "new": sources[1].id, "options": stated})
    rows = [
        StoredDifference(
            report=report,
            position=position,
            key=one.key,
            label=one.label,
            detail=to_json(one),
            dots=to_json(comparer.dots(one.key)),
        )
        for position, one in enumerate(comparison.workloads)
    ]
    devices = sorted({*summary.old.devices, *summary.new.devices})
    keywords = [
        pair.run.title,
        *(name for run in (pair.old, pair.new) for name in run.operators.values_list("name", flat=True)),
    ]
    return lambda: publish(job, report, Answer(devices, {}, keywords, partial(_store, rows)), catalog)


def _count_shapes(progress: Progress, done: int, total: int) -> None:
    progress(0.1 + 0.8 * done / total, Message("compare.comparing", number=done + 1, count=total))


def _store(rows: list[StoredDifference]) -> list[Operator]:
    """It measures nothing itself, so it is filed under no operator."""
    StoredDifference.objects.bulk_create(rows, BATCH)
    return []


def _with_one_baseline(reports: list[Report], stated: RunOptions) -> list[TuningRun]:
    """The comparison's own, else the new run's, else the old one's: splits from different baselines do not compare."""
    old, new = inputs = [decode(report.inputs, _Inputs) for report in reports]
    baseline = stated.baseline or new.options.baseline or old.options.baseline
    return [
        _tuning_run(report, replace(own, options=replace(own.options, baseline=baseline)))
        for report, own in zip(reports, inputs, strict=True)
    ]


def _tuning_run(report: Report, inputs: _Inputs) -> TuningRun:
    """As it was before its timings were reviewed, which may have added a column to its shapes."""
    trials, parted_by = load_trials(report.folder / TRIALS), summary_of(report).parted_by
    shape = {name: column for name, column in trials.shape.items() if name != parted_by}
    hardware = HardwareInputs(team_devices(report.team_id), dict(inputs.operators.items()))
    return TuningRun(dataclasses.replace(trials, shape=shape), inputs.options, inputs.saved_baselines, hardware)
