"""Tuner logs to a stored retrospective."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID, uuid5

import msgspec

from attribution.guide.build import build_guides
from attribution.models.surrogate.stored import save_models
from attribution.readers.files import Records
from attribution.readers.options import ReadOptions
from attribution.records.identity import workload_key
from attribution.records.messages import Message
from attribution.retrospective.build import report_of
from attribution.retrospective.report import SCHEMA_VERSION, WorkloadDetail
from attribution.retrospective.tuning import Background, SavedOperator, TuningRun, load_run
from attribution.timing.advisable import advisable
from dashboard.catalog.lookup import device_label, ensure_operators, known_operators, slug_of, team_devices
from dashboard.catalog.models import Operator, Shape
from dashboard.jobs.queue import Progress
from dashboard.runs.answer import Answer, figures_of
from dashboard.runs.attaching import attachments_of
from dashboard.runs.models import Report, WorkloadResult
from dashboard.runs.options import options_of, to_json
from dashboard.runs.reading import READING_SHARE, ReadFile, read_files, records_of
from dashboard.runs.stored_details import pack
from dashboard.runs.stored_trials import save_timed_trials
from hwmodel.operators import OperatorModel, kind_of

ANALYSED_SHARE = 0.75
BATCH = 500


def answer_retrospective(report: Report, files: list[ReadFile], progress: Progress) -> Answer:
    run = _load(report, files, progress)
    progress(READING_SHARE, Message("job.splitting"))
    result = report_of(run, progress=partial(_count_shapes, progress))

    progress(ANALYSED_SHARE, Message("job.building_guide"))
    report.guides = to_json(build_guides(advisable(run.workloads), run.hardware))
    progress(0.9, Message("job.saving"))
    baselines = [detail.baseline.params if detail.baseline else None for detail in result.workloads]
    save_timed_trials(run.timing, baselines, report.folder)
    save_models(run.surrogate, report.folder / "models")

    summary = result.summary
    report.kind, report.schema_version, report.summary = Report.Kind.RETROSPECTIVE, SCHEMA_VERSION, to_json(summary)
    report.headline, report.speedup = summary.headline, summary.speedup
    report.workload_count, report.trial_count = summary.workloads, summary.trials
    own_devices = run.hardware.devices
    named = _devices_of(result.workloads)
    devices = sorted({device_label(name, own_devices) for name in set(named) if name})
    inputs = {
        "devices": figures_of(devices, own_devices),
        "saved_baselines": run.saved_baselines,
        "operators": run.hardware.operators,
    }
    keywords = [*summary.dtypes, *(parameter.name for parameter in summary.parameters)]
    rows = [_result(report, *entry, place) for place, entry in enumerate(zip(result.workloads, named, strict=True))]
    pack(rows)
    example = {str(detail.operator): detail.shape for detail in result.workloads}
    kinds: dict[str, str] = {name: kind_of(name, shape) or "" for name, shape in example.items()}
    progress(0.95, Message("job.saving"))
    return Answer(devices, inputs, keywords, partial(_store_rows, report.team_id, kinds, rows))


def _devices_of(details: list[WorkloadDetail]) -> list[str]:
    """The log's own, or else the one that its profiles or peaks name, which also holds where no trial ran."""
    beside = [detail.why.profiled_device or detail.why.device or "" for detail in details]
    named = {name for detail, name in zip(details, beside, strict=True) if name and not detail.device}
    only = named.pop() if len(named) == 1 else ""
    return [detail.device or name or only for detail, name in zip(details, beside, strict=True)]


def _count_shapes(progress: Progress, done: int, total: int) -> None:
    progress(
        READING_SHARE + (ANALYSED_SHARE - READING_SHARE) * done / total,
        Message("job.analysing_shape", number=done + 1, count=total),
    )


def _load(report: Report, files: list[ReadFile], progress: Progress) -> TuningRun:
    def reread(options: ReadOptions) -> Records:
        return records_of(read_files(report.run, options, progress))

    background = Background(
        team_devices(report.team_id), partial(_saved, report.team_id), attachments_of(report, files)
    )
    return load_run(records_of(files), reread, options_of(report.run), background)


def _saved(team_id: UUID, names: Sequence[str]) -> dict[str, SavedOperator]:
    known = known_operators(team_id, names).items()
    return {name: SavedOperator(held.baseline, msgspec.convert(held.hardware, OperatorModel)) for name, held in known}


def _store_rows(team_id: UUID, kinds: dict[str, str], rows: list[WorkloadResult]) -> list[Operator]:
    """The rows are ready made, since other uploads wait while this holds the team's lock."""
    operators = ensure_operators(team_id, kinds)
    Shape.objects.bulk_create([row.shape for row in rows], BATCH, ignore_conflicts=True)
    WorkloadResult.objects.bulk_create(rows, BATCH)
    return list(set(operators.values()))


def _shape(report: Report, detail: WorkloadDetail, device: str) -> Shape:
    """Its id follows from all that it says."""
    values = to_json(detail.shape)
    said = {"operator": slug_of(str(detail.operator)), "key": detail.key, "dtype": detail.dtype or "", "device": device}
    return Shape(
        id=uuid5(report.team_id, to_json([values, said])),
        team_id=report.team_id,
        sizes_key=workload_key(detail.shape),
        values=values,
        label=detail.shape_label,
        **said,
    )


def _result(report: Report, detail: WorkloadDetail, device: str, position: int) -> WorkloadResult:
    return WorkloadResult(
        report=report,
        shape=_shape(report, detail, device),
        key=detail.key,
        position=position,
        label=detail.label,
        best_us=detail.best.time_us if detail.best else None,
        best_params=to_json(detail.best.params if detail.best else None),
        speedup=detail.speedup,
        detail=to_json(detail),
    )
