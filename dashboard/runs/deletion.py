"""Deleting a run, or one of its files, together with the bytes that nothing else uses."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from uuid import UUID

from django.db import transaction
from django.db.models import ProtectedError

from attribution.records.errors import InputError
from attribution.records.messages import Message
from dashboard.catalog.lookup import lock_catalog
from dashboard.catalog.models import Shape
from dashboard.jobs.models import Job
from dashboard.runs.attempts import reports_tried
from dashboard.runs.intake import reanalyse
from dashboard.runs.models import Run, RunFile, Upload
from dashboard.runs.publishing import file_under
from dashboard.runs.signals import deleting_run
from dashboard.teams import audit
from dashboard.teams.models import User


@transaction.atomic
def delete_run(run: Run, user: User | None) -> None:
    """Its reports and their share links go with it. A report that a submitted manual cites keeps the run alive."""
    jobs = Job.objects.filter(subject=run.id)
    tried = [report for job in jobs.exclude(state=Job.State.DONE) for report in reports_tried(job)]
    jobs.delete()  # first, as a job that ends locks its own row first
    lock_catalog(run.team_id)
    run = Run.objects.select_for_update().get(id=run.id)
    deleting_run.send(Run, run=run, user=user)
    folders = [report.folder for report in (*run.reports.only("id", "run"), *tried)]
    upload_ids = list(run.files.values_list("upload", flat=True))
    file_under(run, [])
    try:
        run.delete()
    except ProtectedError as error:
        citing = sorted({f"“{citation}”" for citation in error.protected_objects})
        raise InputError(Message("intake.cited", manuals=citing)) from error
    Shape.objects.filter(team=run.team_id, results=None).delete()
    _remove_after_commit(folders)
    discard_unused(upload_ids)
    audit.record(run.team, user, Message("activity.deleted_run", name=run.title))


@transaction.atomic
def remove_file(file: RunFile, user: User | None) -> None:
    """An archive takes its members with it. Earlier reports stay as they are."""
    run = Run.objects.select_for_update().get(id=file.run_id)
    gone = [one for one in run.files.only("run", "path", "upload") if f"{one.path}/".startswith(f"{file.path}/")]
    run.files.filter(id__in=[one.id for one in gone]).delete()
    discard_unused(one.upload_id for one in gone)
    audit.record(file.team, user, Message("activity.removed_file", file=file.path, run=run.title))
    reanalyse(run)


def discard_unused(upload_ids: Iterable[UUID]) -> None:
    if not (ids := list(upload_ids)):
        return
    unused = Upload.objects.filter(id__in=ids, run_files=None)
    paths = [path for upload in unused for path in (Path(upload.file.path), upload.cache_folder)]
    unused.delete()
    _remove_after_commit(paths)


def _remove_after_commit(paths: list[Path]) -> None:
    def remove() -> None:
        for path in paths:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)

    transaction.on_commit(remove, robust=True)
