"""The first half of a run's job: read each file, and note on it what was understood or why it was refused."""

import hashlib
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from django.core.files.base import ContentFile
from django.db import transaction

from attribution.errors import AmbiguousInput, InputError
from attribution.readers import registry
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.summary import summarise
from attribution.readers.unpack import Budget, sources_from
from attribution.records.store import is_saved, load_trials, save_trials
from attribution.records.trials import Trials
from dashboard import __version__
from dashboard.jobs.queue import Progress
from dashboard.runs.intake import link_files, store_files
from dashboard.runs.models import RememberedAnswer, Run, RunFile, Upload
from dashboard.runs.options import Question, Understood, answers_of, layered, options_of, to_json

READING_SHARE = 0.3  # of the job's progress bar
TITLES = {known.name: known.title for known in registry.FORMATS}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReadFile:
    file: RunFile
    record: Any


def sources_of(upload: Upload, name: str, budget: Budget | None = None) -> Iterator[Source]:
    return sources_from(Path(upload.file.path), name, budget)


def read_files(run: Run, progress: Progress) -> list[ReadFile]:
    """One file that cannot be read never costs the others."""
    read: list[ReadFile] = []
    seen: set[Any] = set()
    # An archive adds its members to the run, so look again until nothing is new.
    while files := [file for file in _plain_files(run) if file.id not in seen]:
        for done, file in enumerate(files):
            progress(READING_SHARE * done / len(files), f"Reading {file.path}")
            seen.add(file.id)
            state, understood, record = _outcome(run, file)
            # A slow, older job must not describe a file whose answers have changed since.
            current = RunFile.objects.filter(id=file.id, run__revision=run.revision)
            current.update(state=state, understood=to_json(understood))
            if record is not None:
                read.append(ReadFile(file, record))
    return read


def _plain_files(run: Run) -> list[RunFile]:
    return list(run.files.exclude(state=RunFile.State.UNPACKED).select_related("upload"))


def _outcome(run: Run, file: RunFile) -> tuple[str, Understood, Any]:
    try:
        record = _read(run, file, layered(options_of(run).read, answers_of(file).read))
        if record is None:
            return RunFile.State.UNPACKED, Understood(title="Archive"), None
        facts = summarise(record)
    except AmbiguousInput as asked:
        question = Question(asked.option, asked.choices, asked.preview)
        understood = Understood(message=str(asked), question=question, fingerprint=asked.fingerprint)
        return RunFile.State.QUESTION, understood, None
    except InputError as error:
        return RunFile.State.REFUSED, Understood(message=str(error)), None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        log.exception("A reader failed on upload %s", file.upload_id)
        message = f"{file.path}: Retrotune hit a fault of its own reading this; the server's log has the details."
        return RunFile.State.REFUSED, Understood(message=message), None
    fingerprint = record.provenance.fingerprint if isinstance(record, Trials) else None
    title = TITLES.get(facts["format"], facts["format"])
    return RunFile.State.READ, Understood(title, facts, fingerprint=fingerprint), record


def _read(run: Run, file: RunFile, options: ReadOptions) -> Any:
    """The file's record, or None for an archive."""
    cached = file.upload.cache_folder / hashlib.sha256(to_json([__version__, file.path, options]).encode()).hexdigest()
    if is_saved(cached):
        return load_trials(cached)
    members = []
    for source in sources_of(file.upload, file.path):
        if source.name == file.path:
            return _parse(run, source, options, cached)
        members += store_files(run.team, [(source.name, ContentFile(source.data))])
    with transaction.atomic():
        link_files(run, members)
    return None


def _parse(run: Run, source: Source, options: ReadOptions, cached: Path) -> Any:
    try:
        record = registry.read(source, options)
    except AmbiguousInput as asked:
        remembered = RememberedAnswer.objects.filter(team=run.team_id, fingerprint=asked.fingerprint or "").first()
        if remembered is None:
            raise
        return registry.read(source, layered(msgspec.convert(remembered.options, ReadOptions), options))
    if isinstance(record, Trials):
        _cache(record, cached)
    return record


def _cache(trials: Trials, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        save_trials(trials, draft)
        with suppress(OSError):  # another worker has just stored the same
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
