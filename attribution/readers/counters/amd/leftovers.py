"""The settings, logs and other traces that AMD's tools leave beside their counters."""

from typing import Any, NamedTuple

from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.records.messages import Message


class Leftover(NamedTuple):
    source: str
    format: str = "rocprof-leftover"

    def summary(self) -> dict[str, Any]:
        return {"notes": [Message("amd.leftover")]}


def read_leftover(source: Source, options: ReadOptions) -> Leftover:
    return Leftover(source.name)
