"""What the API takes and returns."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

import msgspec
from django.conf import settings
from ninja import Field, Schema
from pydantic import BaseModel, create_model

from attribution.readers.mapping.questions import as_flags, proposed_options
from attribution.records.messages import Message, paragraph
from attribution.records.trials import LABELS
from attribution.retrospective.options import OPTIONS, Option, help_of
from dashboard.jobs.models import Job
from dashboard.jobs.queue import latest_job
from dashboard.runs.models import Run, RunFile
from dashboard.runs.options import understood_of
from dashboard.runs.questions import is_refused

Status = Literal["empty", "queued", "running", "done", "question", "failed"]


def _field_of(name: str, option: Option) -> tuple[Any, Any]:
    description = str(help_of(name))
    if option.is_switch:
        return bool, Field(False, description=description)
    if option.choices:
        return Literal["", *option.choices], Field("", description=description)
    if option.joined_by == "\n":
        return list[str], Field([], description=description, examples=[[option.example.strip("'")]])
    return str, Field("", description=description, max_length=200 if name in LABELS else None)


_fields: dict[str, Any] = {name: _field_of(name, option) for name, option in OPTIONS.items()}
_Options: Any = create_model("Options", __base__=Schema, **_fields)


class Stated(_Options):
    """Each of these is the command-line option of the same name, and applies to the whole run."""

    title: str = Field("", max_length=200)

    def options(self) -> dict[str, Any]:
        """What is left empty stays as it was."""
        return {name: value for name in OPTIONS if (value := getattr(self, name)) and str(value).strip()}


class Sent(Stated):
    paths: list[str] = Field([], description="Each file's relative path, where folders matter")
    step: str = Field("", max_length=200, description="Makes these files one step of a journey, under this name")


class TwoRuns(Schema):
    old: UUID
    new: UUID
    fail_over: str = Field("", max_length=20, description=str(help_of("fail_over")))


class Wanted(Schema):
    operator: str = Field(max_length=200)
    shape: str = Field("", max_length=2000, alias="for", examples=["M=512,N=512,K=64"])
    device: str = Field("", max_length=200, description="Needed where the operator was tuned on several")
    dtype: str = Field("", max_length=200, description="Likewise")


class Window(Schema):
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(100, ge=1, le=1000)


class RunBrief(Schema):
    id: UUID
    title: str
    url: str
    updated: datetime

    @staticmethod
    def resolve_url(run: Run) -> str:
        return settings.SITE_URL + run.get_absolute_url()


class RunList(Schema):
    items: list[RunBrief]
    count: int


class FileStatus(BaseModel):  # a Schema takes several times as long, and a run may have thousands
    path: str
    state: str
    format: str | None
    message: str | None


class RunStatus(RunBrief):
    status: Status
    progress: float
    stage: str | None
    place: int | None = Field(description="In the queue, from 1")
    error: str | None
    refused: bool = Field(description="It failed because its options do not fit its files, and never had a report")
    headline: str | None
    files: list[FileStatus]

    @staticmethod
    def resolve_url(run: Any) -> str:
        return run["url"]


class Problem(Schema):
    detail: str


def status_of(run: Run) -> dict[str, Any]:
    job = latest_job(run.id)
    report = run.reports.filter(number=run.revision).only("run", "headline").first()
    files = list(run.files.only("run", "path", "state", "understood"))
    return {
        "id": run.id,
        "title": run.title,
        "url": RunBrief.resolve_url(run),
        "updated": run.updated,
        "status": _status(job, files),
        "progress": job.progress if job else 0,
        "stage": str(job.stage) if job and job.pending else None,
        "place": job.place if job else None,
        "error": (str(job.error) or None) if job else None,
        "refused": is_refused(run),
        "headline": str(report.headline) if report else None,
        "files": list(map(_file_status, files)),
    }


def _status(job: Job | None, files: list[RunFile]) -> str:
    if job is None:
        return "empty"
    asking = any(file.state == RunFile.State.QUESTION for file in files)
    return "question" if job.state == Job.State.DONE and asking else job.state


class _Facts(msgspec.Struct):
    format: str | None = None


class _Read(msgspec.Struct):
    facts: _Facts = msgspec.field(default_factory=_Facts)


def _file_status(file: RunFile) -> dict[str, Any]:
    if file.state == RunFile.State.READ:  # a run may have thousands, and all else about them is slow to decode
        format = msgspec.json.decode(file.understood, type=_Read).facts.format
        return {"path": file.path, "state": file.state, "format": format, "message": None}
    understood = understood_of(file)
    settle = Message("job.settle", option=understood.question.option) if understood.question else None
    if understood.question and understood.table:
        settle = Message("table.settle", options=as_flags(proposed_options(understood.table)))
    message = str(paragraph([understood.message, settle])) or None
    return {"path": file.path, "state": file.state, "format": understood.facts.get("format"), "message": message}
