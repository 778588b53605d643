"""A team's devices in the database, and the runs that depend on them."""

import base64
from uuid import UUID

import msgspec
from django.db import transaction

from attribution.hardware.devices import other_peaks, with_peaks
from attribution.readers.options import ReadOptions
from attribution.readers.registry import read
from attribution.readers.source import Source
from attribution.records.ceilings import Ceilings
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.text.language import ENGLISH, language, speaking
from dashboard.catalog import models
from dashboard.jobs.lanes import Lane
from dashboard.jobs.models import Job
from dashboard.jobs.queue import Commit, Progress, enqueue
from dashboard.runs.catalog_changes import begin_change, follow_change
from dashboard.runs.models import Run
from hwmodel.devices import Device, find_device, surely_differ


def figures_of(row: models.Device) -> Device:
    return msgspec.json.decode(row.figures, type=Device)


def rows_of(team_id: UUID) -> list[tuple[models.Device, Device]]:
    return [(row, figures_of(row)) for row in models.Device.objects.filter(team=team_id).order_by("name")]


def row_named(team_id: UUID, name: str) -> models.Device | None:
    return next((row for row, device in rows_of(team_id) if find_device(name, [device]) is device), None)


def names_in_runs(team_id: UUID) -> set[str]:
    lists = Run.objects.filter(team=team_id).values_list("devices", flat=True).distinct()
    return {name for names in lists for name in names.splitlines()}


@transaction.atomic
def save(row: models.Device, device: Device) -> int:
    """Returns how many runs are being analysed again. Logs still use the name that it had, so that stays an alias."""
    before = begin_change(row.team_id)
    if row.figures and find_device(row.name, [device]) is not device:
        device = msgspec.structs.replace(device, aliases=[*device.aliases, row.name])
    row.name, row.figures = device.name, msgspec.json.encode(device).decode()
    row.save()
    return follow_change(before)


@transaction.atomic
def delete(row: models.Device) -> int:
    before = begin_change(row.team_id)
    row.delete()
    return follow_change(before)


def request_import(team_id: UUID, name: str, file_name: str, content: bytes) -> Job:
    """The file is small, so it travels in the job and leaves nothing behind."""
    lane, data = Lane.for_bytes(len(content)), base64.b64encode(content).decode()
    return enqueue("read_peaks", team_id, team_id, lane, name=name, file=file_name, data=data, language=language.get())


def read_peaks(job: Job, progress: Progress) -> Commit:
    name, source = job.payload["name"], Source(job.payload["file"], base64.b64decode(job.payload["data"]))
    progress(0, Message("job.reading", file=source.name))
    measured = read(source, ReadOptions(device=name))
    if not isinstance(measured, Ceilings):
        raise InputError(Message("device.no_peaks", file=source.name))
    if surely_differ(name, measured.device or measured.maker or ""):
        raise other_peaks(measured, [name])

    def commit() -> None:
        row = row_named(job.team_id, name)
        known = figures_of(row) if row else find_device(name) or Device(name)
        with speaking(job.payload.get("language", ENGLISH)):  # its source is the team's text, for them to edit
            device = with_peaks(known, measured)
        save(row or models.Device(team_id=job.team_id), device)

    return commit
