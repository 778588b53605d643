"""Tuner logs to a stored retrospective."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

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
from dashboard.catalog.lookup import ensure_operators, known_operators, team_devices
from dashboard.catalog.models import Operator, Shape
from dashboard.jobs.queue import Progress
from dashboard.runs.answer import Answer, device_label, figures_of
from dashboard.runs.attaching import attachments_of
from dashboard.runs.models import Report, WorkloadResult
from dashboard.runs.options import options_of, to_json
from dashboard.runs.reading import READING_SHARE, ReadFile, read_files, records_of
from dashboard.runs.stored_trials import save_timed_trials
from hwmodel.devices import Device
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
    save_timed_trials(run.timing, report.folder)
    save_models(run.surrogate, report.folder / "models")

    summary = result.summary
    report.kind, report.schema_version, report.summary = Report.Kind.RETROSPECTIVE, SCHEMA_VERSION, to_json(summary)
    report.headline, report.speedup = summary.headline, summary.speedup
    report.workload_count, report.trial_count = summary.workloads, summary.trials
    own_devices = run.hardware.devices
    named = set(map(_device_of, result.workloads))
    devices = sorted({device_label(name, own_devices) for name in named if name})
    inputs = {
        "devices": figures_of(devices, own_devices),
        "saved_baselines": run.saved_baselines,
        "operators": run.hardware.operators,
    }
    keywords = [*summary.dtypes, *(parameter.name for parameter in summary.parameters)]
    return Answer(devices, inputs, keywords, partial(_store_rows, report, result.workloads, own_devices))


def _device_of(detail: WorkloadDetail) -> str | None:
    """The log's own, or else the one that its profiles name."""
    return detail.device or detail.why.device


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


def _store_rows(report: Report, details: list[WorkloadDetail], own_devices: list[Device]) -> list[Operator]:
    example = {str(detail.operator): detail.shape for detail in details}
    operators = ensure_operators(report.team_id, {name: kind_of(name, shape) or "" for name, shape in example.items()})
    devices = {name: device_label(name, own_devices) for name in set(map(_device_of, details))}
    for start in range(0, len(details), BATCH):
        batch = details[start : start + BATCH]
        shapes = [
            _shape(report, detail, operators[str(detail.operator)], devices[_device_of(detail)]) for detail in batch
        ]
        Shape.objects.bulk_create(
            shapes, update_conflicts=True, unique_fields=["team", "key"], update_fields=["device", "operator"]
        )
        stored = Shape.objects.filter(team=report.team_id, key__in=[detail.key for detail in batch])
        ids = dict(stored.values_list("key", "id"))
        rows = [_result(report, detail, ids[detail.key], start + offset) for offset, detail in enumerate(batch)]
        WorkloadResult.objects.bulk_create(rows)
    return list(set(operators.values()))


def _shape(report: Report, detail: WorkloadDetail, operator: Operator, device: str) -> Shape:
    return Shape(
        team_id=report.team_id,
        operator=operator,
        key=detail.key,
        sizes_key=workload_key(detail.shape),
        values=to_json(detail.shape),
        label=detail.shape_label,
        dtype=detail.dtype or "",
        device=device,
    )


def _result(report: Report, detail: WorkloadDetail, shape_id: UUID, position: int) -> WorkloadResult:
    return WorkloadResult(
        report=report,
        shape_id=shape_id,
        key=detail.key,
        position=position,
        label=detail.label,
        best_us=detail.best.time_us if detail.best else None,
        best_params=to_json(detail.best.params if detail.best else None),
        speedup=detail.speedup,
        detail=to_json(detail),
    )
