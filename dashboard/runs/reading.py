"""The first half of a run's job: read each file, and note on it what was understood or why it was refused."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
from attribution.readers.together import SMALL_BYTES, read_together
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
from dashboard.runs.notes import note_on_files
from dashboard.runs.options import Question, Understood, options_of

READING_SHARE = 0.3  # of the job's progress bar
TITLES = {known.name: Message(f"format.{known.name}") for known in registry.FORMATS}
READER_FAULTS = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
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
        seen.update(file.id for file in files)
        read += reader.read(sorted(files, key=lambda file: not is_mapping_file(file.path)), progress)
    logs = [one for one in read if isinstance(one.record, Trials)]
    asked, notes = set(), []
    for one, doubts in zip(logs, open_doubts([one.record for one in logs], options_of(run).tuned), strict=True):
        table = with_only(doubts, one.record.provenance)
        if doubts and not table.guessing:
            notes.append((one.file, RunFile.State.QUESTION, _problem(question(one.file.path, table))))
            asked.add(one.file.id)
        else:
            notes.append((one.file, RunFile.State.READ, _understood(one.record, table if table.fingerprint else None)))
    note_on_files(run, notes)
    return [one for one in read if one.file.id not in asked]


def records_of(files: list[ReadFile]) -> Records:
    return [(read.file.path, read.record) for read in files]


def _plain_files(run: Run) -> list[RunFile]:
    return list(run.files.exclude(state=RunFile.State.UNPACKED).select_related("upload"))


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

    def read(self, files: list[RunFile], progress: Progress) -> list[ReadFile]:
        """Notes on each file what became of it, unless it is a log: that depends on the other logs."""
        opened, read = {}, []
        for done, file in enumerate(files):
            progress(READING_SHARE * done / len(files), Message("job.reading", file=file.path))
            with self._noting_problems(file):
                record = parsed.recall(parsed.place_of(file, options_for(file, self.for_all)))
                opened[file] = self._open(file) if record is None or self._mapping_for(file, record) else record
        together = self._read_together({file: held for file, held in opened.items() if isinstance(held, Source)})
        for file in list(opened):
            progress(READING_SHARE, Message("job.reading", file=file.path))
            with self._noting_problems(file):
                held = opened.pop(file)
                record = self._parse(file, held, together.get(id(held))) if isinstance(held, Source) else held
                if record is not None:
                    if not isinstance(record, Trials):
                        self._note(file, RunFile.State.READ, _understood(record))
                    read.append(ReadFile(file, record))
        return read

    @contextmanager
    def _noting_problems(self, file: RunFile) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            state = RunFile.State.QUESTION if isinstance(error, AmbiguousInput) else RunFile.State.REFUSED
            self._note(file, state, _problem(error))
        except READER_FAULTS:
            log.exception("A reader failed on upload %s", file.upload_id)
            message = about_file(file.path, Message("job.reader_fault"))
            self._note(file, RunFile.State.REFUSED, Understood(message=message))

    def _note(self, file: RunFile, state: str, understood: Understood) -> None:
        note_on_files(self.run, [(file, state, understood)])

    def _read_together(self, waiting: dict[RunFile, Source]) -> dict[int, Trials]:
        """What this leaves out is read alone, which tells whose fault it was."""
        by_answers, together = defaultdict(list), dict[int, Trials]()
        for file in waiting:
            by_answers[file.answers].append(file)
        for files in by_answers.values():
            with suppress(InputError, *READER_FAULTS):
                together |= read_together([waiting[file] for file in files], options_for(files[0], self.for_all))
        return together

    def _mapping_for(self, file: RunFile, record: Any) -> ReadOptions | None:
        is_open = isinstance(record, Trials) and not has_own_mapping(file)
        return self.mappings.get(record.provenance.fingerprint or "") if is_open else None

    def _open(self, file: RunFile) -> Any:
        """Its record, or None for an archive or mappings. A small file waits, as its Source, for others like it."""
        members = []
        try:
            for source in sources_from(Path(file.upload.file.path), file.path):
                if source.name == file.path:
                    return self._open_plain(file, source)
                self.unpacked.spend(file.path, source.size)
                with source.stream() as stream:
                    member = File(stream)
                    member.size = source.size
                    members += store_files(self.run.team, [(source.name, member)])
            with transaction.atomic():
                link_files(self.run, members)
        finally:
            discard_unused(upload.id for _, upload in members)
        self._note(file, RunFile.State.UNPACKED, Understood(title=Message("format.archive")))
        return None

    def _open_plain(self, file: RunFile, source: Source) -> Any:
        if is_mapping_file(file.path):
            self.mappings |= mappings_in(file.path, source.data)
            self._note(file, RunFile.State.READ, Understood(title=Message("format.mappings")))
            return None
        source.mappings = {} if has_own_mapping(file) else self.mappings
        return source if source.size < SMALL_BYTES else self._parse(file, source)

    def _parse(self, file: RunFile, source: Source, together: Trials | None = None) -> Any:
        """Those that were read together are quicker to read again than to keep."""
        record = registry.read(source, options_for(file, self.for_all)) if together is None else together
        if (mapping := self._mapping_for(file, record)) and not self._has_options:
            adopt(file, mapping)
        if together is None and not (mapping and self._has_options):
            parsed.keep(record, parsed.place_of(file, options_for(file, self.for_all)))
        return record
