"""What the user says about a run and its files, and what Retrotune understood of them. Stored as JSON text."""

from typing import Any, Literal

import msgspec

from attribution.readers.options import ReadOptions
from attribution.records.codec import convert, decode, encode
from attribution.records.messages import NOTHING, Message
from attribution.records.trials import Provenance
from attribution.records.values import Config
from attribution.retrospective.options import RunOptions
from dashboard.runs.models import Run, RunFile


class Attach(msgspec.Struct, frozen=True):
    """What a profile is a profile of."""

    role: Literal["before", "after", "config", "table"]
    shape: Config = {}
    workload: str | None = None  # only where the shape alone does not tell workloads apart
    config: Config = {}
    profiled: Config = {}  # the baseline or the best as it was then: see runs.pinning


class FileAnswers(msgspec.Struct, frozen=True, omit_defaults=True):
    read: ReadOptions = ReadOptions()
    attach: Attach | None = None


class Question(msgspec.Struct, frozen=True):
    option: str
    choices: list[str]


class Understood(msgspec.Struct, frozen=True, omit_defaults=True):
    title: Message = NOTHING  # the format's
    facts: dict[str, Any] = {}  # what `inspect` prints
    message: Message = NOTHING  # why the file was refused, or the question
    question: Question | None = None
    fingerprint: str | None = None
    is_guessed: bool = False
    table: Provenance | None = None  # its columns, with the doubts that matter

    @property
    def notes(self) -> list[Message]:
        return convert(self.facts.get("notes", []), list[Message])


def to_json(record: object) -> str:
    return encode(record).decode()


def options_of(run: Run) -> RunOptions:
    return decode(run.options, RunOptions)


def answers_of(file: RunFile) -> FileAnswers:
    return decode(file.answers, FileAnswers)


def understood_of(file: RunFile) -> Understood:
    return decode(file.understood, Understood)
