"""The first half of a run's job: read each file, and note on it what was understood or why it was refused."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import transaction

from attribution.readers import registry
from attribution.readers.files import Records
from attribution.readers.mapping.questions import is_mapping_file, mappings_in, open_doubts, question, with_only
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.summary import summarise
from attribution.readers.unpack import UnpackAllowance, sources_from
from attribution.records.errors import AmbiguousInput, InputError, about_file
from attribution.records.messages import Message
from attribution.records.trials import Provenance, Trials
from dashboard.jobs.queue import Progress
from dashboard.runs import parsed
from dashboard.runs.deletion import discard_unused
from dashboard.runs.intake import link_files, store_files
from dashboard.runs.mappings import adopt, has_own_mapping, options_for, remembered
from dashboard.runs.models import Run, RunFile
from dashboard.runs.options import Question, Understood, options_of, to_json

READING_SHARE = 0.3  # of the job's progress bar
TITLES = {known.name: Message(f"format.{known.name}") for known in registry.FORMATS}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReadFile:
    file: RunFile
    record: Any


def read_files(run: Run, for_all: ReadOptions, progress: Progress) -> list[ReadFile]:
    """One file that cannot be read, or raises a question, never costs the others."""
    read: list[ReadFile] = []
    seen: set[Any] = set()
    reader = _Reader(run, for_all)
    # An archive adds its members to the run, so look again until nothing is new.
    while files := [file for file in _plain_files(run) if file.id not in seen]:
        for done, file in enumerate(sorted(files, key=lambda file: not is_mapping_file(file.path))):
            progress(READING_SHARE * done / len(files), Message("job.reading", file=file.path))
            seen.add(file.id)
            if (record := reader.record_of(file)) is not None:
                read.append(ReadFile(file, record))
    logs = [one for one in read if isinstance(one.record, Trials)]
    asked = set()
    for one, doubts in zip(logs, open_doubts([one.record for one in logs], options_of(run).tuned), strict=True):
        table = with_only(doubts, one.record.provenance)
        if doubts and not table.guessing:
            _note(run, one.file, RunFile.State.QUESTION, _problem(question(one.file.path, table)))
            asked.add(one.file.id)
        else:
            _note(run, one.file, RunFile.State.READ, _understood(one.record, table if table.fingerprint else None))
    return [one for one in read if one.file.id not in asked]


def records_of(files: list[ReadFile]) -> Records:
    return [(read.file.path, read.record) for read in files]


def _plain_files(run: Run) -> list[RunFile]:
    return list(run.files.exclude(state=RunFile.State.UNPACKED).select_related("upload"))


def _note(run: Run, file: RunFile, state: str, understood: Understood) -> None:
    """A slow, older job must not describe a file whose answers have changed since."""
    if (state, text := to_json(understood)) != (file.state, file.understood):
        RunFile.objects.filter(id=file.id, run__revision=run.revision).update(state=state, understood=text)
        file.state, file.understood = state, text


def _understood(record: Any, table: Provenance | None = None) -> Understood:
    facts, is_guessed = summarise(record), table is not None and any(column.doubt for column in table.columns)
    return Understood(
        TITLES.get(facts["format"], Message.literal(facts["format"])),
        facts,
        fingerprint=table.fingerprint if table else None,
        is_guessed=is_guessed,
        table=table,
    )


def _problem(error: InputError) -> Understood:
    asked = Question(error.option, error.choices) if isinstance(error, AmbiguousInput) else None
    header = error.table.fingerprint if error.table else None
    return Understood(message=error.message, question=asked, fingerprint=header, table=error.table)


class _Reader:
    def __init__(self, run: Run, for_all: ReadOptions) -> None:
        self.run, self.for_all, self.mappings = run, for_all, remembered(run)
        # Options given with this run win over an earlier answer, so no file takes that as its own.
        self._has_options = any(
            (for_all.params, for_all.shape, for_all.ignore, for_all.time, for_all.unit, for_all.direction)
        )
        self.unpacked = UnpackAllowance()  # archives' members are stored, so together they get one budget

    def record_of(self, file: RunFile) -> Any:
        """Notes on the file what became of it, unless it is a log: that depends on the other logs."""
        try:
            return self._read(file)
        except InputError as error:
            state = RunFile.State.QUESTION if isinstance(error, AmbiguousInput) else RunFile.State.REFUSED
            _note(self.run, file, state, _problem(error))
        except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
            log.exception("A reader failed on upload %s", file.upload_id)
            message = about_file(file.path, Message("job.reader_fault"))
            _note(self.run, file, RunFile.State.REFUSED, Understood(message=message))
        return None

    def _read(self, file: RunFile) -> Any:
        record = parsed.recall(parsed.place_of(file, options_for(file, self.for_all)))
        if record is None or self._mapping_for(file, record):
            record = self._parse_or_unpack(file)
        if record is not None and not isinstance(record, Trials):
            _note(self.run, file, RunFile.State.READ, _understood(record))
        return record

    def _mapping_for(self, file: RunFile, record: Any) -> ReadOptions | None:
        is_open = isinstance(record, Trials) and not has_own_mapping(file)
        return self.mappings.get(record.provenance.fingerprint or "") if is_open else None

    def _parse_or_unpack(self, file: RunFile) -> Any:
        members = []
        try:
            for source in sources_from(Path(file.upload.file.path), file.path):
                if source.name == file.path:
                    return self._parse(file, source)
                self.unpacked.spend(file.path, source.size)
                with source.stream() as stream:
                    member = File(stream)
                    member.size = source.size
                    members += store_files(self.run.team, [(source.name, member)])
            with transaction.atomic():
                link_files(self.run, members)
        finally:
            discard_unused(upload.id for _, upload in members)
        _note(self.run, file, RunFile.State.UNPACKED, Understood(title=Message("format.archive")))
        return None

    def _parse(self, file: RunFile, source: Source) -> Any:
        if is_mapping_file(file.path):
            self.mappings |= mappings_in(file.path, source.data)
            _note(self.run, file, RunFile.State.READ, Understood(title=Message("format.mappings")))
            return None
        source.mappings = {} if has_own_mapping(file) else self.mappings
        record = registry.read(source, options_for(file, self.for_all))
        if (mapping := self._mapping_for(file, record)) and not self._has_options:
            adopt(file, mapping)
        if not mapping or not self._has_options:
            parsed.keep(record, parsed.place_of(file, options_for(file, self.for_all)))
        return record
