"""Recognise a file by its content and hand it to its reader."""

from pkgutil import resolve_name
from typing import Any

from attribution.readers import counters, tables, timelines, tuners
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source

# Home-made tables come last: they accept whatever no tool's own format claims.
FORMATS = [*counters.FORMATS, *timelines.FORMATS, *tuners.FORMATS, *tables.FORMATS]


def read(source: Source, options: ReadOptions) -> Any:
    if not source.data.strip():
        raise source.error("the file is empty")
    for candidate in FORMATS:
        if candidate.recognises(source):
            return resolve_name(candidate.reader)(source, options)
    raise source.error("it is not a tuner log or a profile that Retrotune knows")
