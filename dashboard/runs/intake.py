"""Taking files in. Nothing is parsed here: the bytes are stored, and a job is asked for."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from attribution.readers import limits
from attribution.readers.mapping.questions import is_mapping_file
from attribution.records.errors import InputError
from attribution.records.messages import Message, say
from attribution.retrospective.options import RunOptions, restated
from attribution.text.strings import printable
from dashboard.jobs.queue import enqueue
from dashboard.runs.models import Run, RunFile, Upload
from dashboard.runs.options import options_of, to_json
from dashboard.runs.size import lane_of
from dashboard.teams.models import Team, User

NamedFile = tuple[str, "File[Any]"]  # the path relative to what the user dropped, and the content
StoredFile = tuple[str, Upload]
PATH_LENGTH, BATCH = 500, 500
FLUSHED_TOGETHER = 16  # files, which then share a write of the disk's journal
EXTENSION = re.compile(r"(?<=.)\.(?!(?<=\d\.)\d)")  # the dot in triton3.6 starts none


def create_run(
    team: Team,
    author: User | None,
    files: Sequence[NamedFile],
    title: str = "",
    options: RunOptions | None = None,
    step: str = "",
) -> Run:
    """With `step`, the files are one step of a journey."""
    return new_run(team, author, store_files(team, files, step), title, options or RunOptions(), step)


@transaction.atomic
def new_run(
    team: Team, author: User | None, stored: Sequence[StoredFile], title: str, options: RunOptions, step: str
) -> Run:
    title = tidy_title(title) or default_title([path for path, _ in stored if not is_mapping_file(path)])
    run = Run.objects.create(team=team, author=author, title=title, options=to_json(options))
    _take_in(run, stored, step, {})
    return run


def tidy_title(title: str) -> str:
    return printable(title).strip()[:200]


def add_files(run: Run, files: Sequence[NamedFile], step: str = "", stated: Mapping[str, Any] | None = None) -> int:
    """Returns how many were new: the same bytes again change nothing. `stated` holds options, by name."""
    return _take_in(run, store_files(run.team, files, step), step, stated or {})


@transaction.atomic
def _take_in(run: Run, stored: Sequence[StoredFile], step: str, stated: Mapping[str, Any]) -> int:
    added = link_files(run, stored)
    run.refresh_from_db()  # under the lock, so that options stated meanwhile are kept
    options = step_options(restated(options_of(run), stated), added, step)
    if added or to_json(options) != to_json(options_of(run)):
        reanalyse(run, options)
    return len(added)


def step_options(options: RunOptions, paths: Sequence[str], step: str) -> RunOptions:
    return options.with_steps(dict.fromkeys(paths, _folder_of(step)) if _folder_of(step) else {})


def _folder_of(step: str) -> str:
    return printable(step).replace("/", "-").strip()


def reanalyse(run: Run, options: RunOptions | None = None) -> None:
    """Call after any change to a run's files or answers."""
    changed = {} if options is None else {"options": to_json(options)}
    with transaction.atomic():
        Run.objects.filter(id=run.id).update(revision=F("revision") + 1, updated=timezone.now(), **changed)
        if run.is_comparison:
            enqueue("compare_runs", run.team_id, run.id, lane_of(run))
        elif run.files.exists() or run.current_report_id:
            enqueue("analyse_run", run.team_id, run.id, lane_of(run))
    run.refresh_from_db()


def reanalyse_many(runs: Iterable[Run]) -> None:
    for run in runs:
        reanalyse(run)


def store_files(team: Team, files: Sequence[NamedFile], step: str = "") -> list[StoredFile]:
    for path, file in files:
        if file.size > limits.FILE_BYTES:
            raise limits.OverLimit(path, limits.FILE_BYTES, "file")
    uploads = _store_uploads(team, [file for _, file in files])
    return [(_tidy(f"{_folder_of(step)}/{path}"), upload) for (path, _), upload in zip(files, uploads, strict=True)]


def _store_uploads(team: Team, files: Sequence["File[Any]"]) -> list[Upload]:
    """The bytes are safely on disk before any row names them."""
    digests = list(map(_digest_of, files))
    held = Upload.objects.filter(team=team, sha256__in=set(digests))
    known, new = {upload.sha256: upload for upload in held}, {}
    try:
        for digest, file in zip(digests, files, strict=True):
            if digest not in known and digest not in new:
                name = f"uploads/{team.id}/{uuid.uuid4()}"
                new[digest] = Upload(team=team, sha256=digest, size=file.size, file=name)
                default_storage.save(name, file)
        with ThreadPoolExecutor(FLUSHED_TOGETHER) as pool:
            list(pool.map(_flush, new.values()))
        with transaction.atomic():
            # In one order, or two requests with the same files could deadlock on PostgreSQL.
            Upload.objects.bulk_create([new[digest] for digest in sorted(new)], BATCH, ignore_conflicts=True)
            stored = {upload.sha256: upload for upload in held.all()} if new else {}
        known |= stored
    finally:
        for digest, upload in new.items():
            if known.get(digest) != upload:  # it failed, or another request came first
                default_storage.delete(upload.file.name)
    return [known[digest] for digest in digests]


def _flush(upload: Upload) -> None:
    with default_storage.open(upload.file.name) as saved:
        os.fsync(saved.fileno())


def _digest_of(file: "File[Any]") -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def link_files(run: Run, stored: Sequence[StoredFile]) -> list[str]:
    """Returns the new files' paths."""
    if stored and run.is_comparison:
        raise InputError(Message("compare.no_files"))
    Run.objects.select_for_update().filter(id=run.id).first()
    held = list(run.files.values_list("path", "upload"))
    seen = {place_of(path, upload_id) for path, upload_id in held}
    taken = {path for path, _ in held}
    added = []
    for path, upload in stored:
        if (place := place_of(path, upload.id)) not in seen:
            seen.add(place)
            added.append(RunFile(team_id=run.team_id, run=run, upload=upload, path=_unused(path, taken)))
            taken.add(added[-1].path)
    if len(held) + len(added) > limits.MEMBERS:
        raise InputError(Message("intake.too_many_files", most=limits.MEMBERS))
    return [file.path for file in RunFile.objects.bulk_create(added, BATCH)]


def place_of(path: str, upload_id: uuid.UUID) -> tuple[PurePosixPath, uuid.UUID]:
    """Equal bytes in two folders are two files, since a folder can be a step."""
    return PurePosixPath(path).parent, upload_id


def _tidy(path: str) -> str:
    parts = [part for part in printable(path).replace("\\", "/").split("/") if part.strip(". ")]
    return "/".join(parts)[-(PATH_LENGTH - 20) :] or "unnamed"


def _unused(path: str, taken: set[str]) -> str:
    """Other bytes under a name that the run already has are marked as a file manager marks a copy."""
    folder, slash, name = path.rpartition("/")
    stem, dot, extension = name.partition(".")
    copy = 1
    while path in taken:
        copy += 1
        path = f"{folder}{slash}{stem} ({copy}){dot}{extension}"
    return path


def default_title(paths: list[str]) -> str:
    tops = list(dict.fromkeys(EXTENSION.split(path.partition("/")[0])[0] for path in paths))
    shared = os.path.commonprefix(tops).rstrip("-_. ")  # noqa: RUF071 - these are names, not paths
    if len(shared) < 3 and len(tops) > 1:
        return say("intake.title_of_several", first=tops[0], others=len(tops) - 1)[:200]
    return shared[:200] or say("intake.untitled")
