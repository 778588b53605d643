"""The small files that every reader is held to: one folder for each format."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pytest

from attribution.readers import registry
from attribution.readers.mapping.questions import checked
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.records.errors import AmbiguousInput

FOLDER = Path(__file__).parent / "attribution/readers/fixtures"
OPTIONS = ".options"  # FILE.options holds the answers that FILE needs, as JSON


class Fixture(NamedTuple):
    format: str
    name: str
    data: bytes
    options: ReadOptions

    def __str__(self) -> str:
        return f"{self.format}/{self.name}"

    def read(self, data: bytes | None = None) -> Any:
        """The file's record, or that of other bytes under its name."""
        return registry.read(Source(self.name, self.data if data is None else data), self.options)


def fixture(relative: str) -> Fixture:
    path = FOLDER / relative
    answers = path.with_name(path.name + OPTIONS)
    options = msgspec.json.decode(answers.read_bytes(), type=ReadOptions) if answers.exists() else ReadOptions()
    format_name, _, name = relative.partition("/")
    return Fixture(format_name, name, path.read_bytes(), options)


def question_about(trials: Any) -> AmbiguousInput:
    with pytest.raises(AmbiguousInput) as raised:
        checked([("log.csv", trials)])
    return raised.value


def in_doubt(trials: Any) -> list[str]:
    return [column.name for column in checked([("log.csv", trials.with_provenance(guessing=True))])]


def all_fixtures() -> list[Fixture]:
    paths = sorted(path for path in FOLDER.glob("*/**/*") if path.is_file() and path.suffix != OPTIONS)
    return [fixture(path.relative_to(FOLDER).as_posix()) for path in paths]
