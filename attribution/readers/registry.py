"""Recognise a file by its content and hand it to its reader."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import msgspec
import numpy as np

from attribution.readers import counters, tables, timelines, tuners
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.records.column import Column
from attribution.records.identity import in_one_spelling
from attribution.records.trials import Trials
from hwmodel.devices import settled_name, surely_same

# Home-made tables come last: they accept whatever no tool's own format claims.
FORMATS = [*tuners.BINARY, *counters.FORMATS, *timelines.FORMATS, *tuners.FORMATS, *tables.FORMATS]


def read(source: Source, options: ReadOptions) -> Any:
    if source.size == len(source.start) and not re.search(rb"[^\s\xef\xbb\xbf\xff\xfe]", source.start):
        raise source.unknown("the file is empty")
    for candidate in FORMATS:
        if candidate.recognises(source):
            with _while_parsing(source):
                record = resolve_name(candidate.reader)(source, options)
            return _supplied(in_one_spelling(record), options) if isinstance(record, Trials) else record
    raise source.unknown("it is not a tuner log or a profile that Retrotune knows")


@contextmanager
def _while_parsing(source: Source) -> Iterator[None]:
    """Absurd cells overflow, harmlessly."""
    try:
        with np.errstate(all="ignore"):
            yield
    except MemoryError as error:
        raise source.error("reading it takes more memory than there is. Split it.") from error


def _supplied(trials: Trials, options: ReadOptions) -> Trials:
    """What the user says of the workload replaces what the file says, short of moving it to another device."""
    named = {"operator": options.operator, "dtype": options.dtype}
    given: dict[str, Any] = {name: _named(getattr(trials, name), value) for name, value in named.items() if value}
    given |= {"device": _on_device(trials.device, options.device)} if options.device else {}
    shape = trials.shape | {name: Column.constant(value, len(trials)) for name, value in options.set.items()}
    provenance = msgspec.structs.replace(trials.provenance, complete=trials.provenance.complete or options.complete)
    return replace(trials, shape=shape, provenance=provenance, **given)


def _named(column: Column, name: str) -> Column:
    """Where the file names several, only the gaps are filled: two devices under one name would pass for repeats."""
    if len(set(column.levels) - {None}) > 1:
        return column.overlaid(~column.where(lambda level: level is not None), name)
    return Column.constant(name, len(column.codes))


def _on_device(column: Column, stated: str) -> Column:
    """Of several devices, only one that is plainly the stated one takes its name."""
    named = [str(level) for level in column.levels if level is not None]
    meant = named if len(named) < 2 else [name for name in named if surely_same(name, stated)]
    if len(meant) != 1:
        return column.mapped(lambda level: level or stated)
    settled = settled_name(stated, meant[0])
    return column.mapped(lambda level: settled if level is None or str(level) == meant[0] else level)
