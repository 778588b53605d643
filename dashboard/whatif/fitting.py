"""What if's model. Fitting it takes longer than the rest of a small report, so it waits until someone looks."""

from contextlib import suppress
from functools import partial
from uuid import uuid5

import msgspec

from attribution.models.surrogate.model import Model
from attribution.models.surrogate.stored import load_model, unfitted_model
from attribution.records.codec import decode
from dashboard.jobs.models import Job
from dashboard.jobs.queue import Commit, Progress, enqueue, latest_job
from dashboard.runs.models import Report
from hwmodel.devices import Device
from hwmodel.known import KnownHardware
from hwmodel.operators import OperatorModel


class _Inputs(msgspec.Struct):
    devices: list[Device]
    operators: dict[str, OperatorModel]


def model_of(report: Report, workload: int) -> Model | None:
    """It is fitted here if no job has done so."""
    return load_model(report.folder / "models", workload, partial(_hardware_of, report))


def fitting_job(report: Report, workload: int) -> Job | None:
    """The job to wait for, which is asked for if need be. None once there is a model, or if that job has failed."""
    if (number := unfitted_model(report.folder / "models", workload)) is None:
        return None
    subject = uuid5(report.id, f"model {number}")
    if (job := latest_job(subject)) is None or job.state == Job.State.DONE:  # done by another version
        job = enqueue("fit_model", report.team_id, subject, report=str(report.id), workload=workload)
    return job if job.pending else None


def fit_model(job: Job, progress: Progress) -> Commit:
    with suppress(Report.DoesNotExist, FileNotFoundError):  # its run was deleted meanwhile
        model_of(Report.objects.only("inputs").get(id=job.payload["report"]), job.payload["workload"])
    return lambda: None


def _hardware_of(report: Report) -> KnownHardware:
    """As it was when the report was made."""
    inputs = decode(report.inputs, _Inputs)
    return KnownHardware(inputs.devices, dict(inputs.operators.items()))
