"""Recognise a file by its content and hand it to its reader."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import msgspec
import numpy as np

from attribution.readers import counters, homemade, timelines, tuners
from attribution.readers.merging.file_names import numbers_in
from attribution.readers.options import ReadOptions
from attribution.readers.source import SQLITE, Source
from attribution.readers.timelines.table_shapes import stated_kind
from attribution.records.column import Column
from attribution.records.identity import in_one_spelling
from attribution.records.messages import Message
from attribution.records.trials import Trials
from hwmodel.devices import settled_name, surely_same

FORMATS = [*tuners.BINARY, *counters.FORMATS, *timelines.FORMATS, *tuners.FORMATS, *homemade.FORMATS]
# These are told from a sweep's table by their names alone, so the user's word overrules them.
PLAIN_TABLES = ("operator-table", "step-table", "latency-list", "launch-table")


def read(source: Source, options: ReadOptions) -> Any:
    record = parse(source, options)
    return supplied(record, source.name, options) if isinstance(record, Trials) else record


def parse(source: Source, options: ReadOptions) -> Any:
    """The record as the file gives it."""
    if source.size == len(source.start) and not re.search(rb"[^\s\xef\xbb\xbf\xff\xfe]", source.start):
        raise source.unknown(Message("file.empty"))
    is_small_text = type(source) is Source and not source.start.startswith(SQLITE)
    source = source.plain if is_small_text else source  # a large file may be a trace, which is never held whole
    kind = stated_kind(source, options)
    if kind == "steps" and (
        steps := resolve_name("attribution.readers.timelines.plain_tables:read_as_steps")(source, options)
    ):
        return steps
    for candidate in FORMATS:
        source = source.plain if candidate is homemade.FORMATS[0] and not is_small_text else source
        if not (kind == "trials" and candidate.name in PLAIN_TABLES) and candidate.recognises(source):
            with _while_parsing(source):
                record = resolve_name(candidate.reader)(source, options)
            return in_one_spelling(record) if isinstance(record, Trials) else record
    raise source.unknown(Message("table.none"))


@contextmanager
def _while_parsing(source: Source) -> Iterator[None]:
    """Absurd cells overflow, harmlessly."""
    try:
        with np.errstate(all="ignore"):
            yield
    except MemoryError as error:
        raise source.error(Message("file.out_of_memory")) from error


def supplied(trials: Trials, file: str, options: ReadOptions) -> Trials:
    """What the user says of the workload replaces what the file says, short of moving it to another device."""
    named = {"operator": options.operator, "dtype": options.dtype}
    given: dict[str, Any] = {name: _named(getattr(trials, name), value) for name, value in named.items() if value}
    given |= {"device": _on_device(trials.device, options.device)} if options.device else {}
    size_names = options.sizes or trials.provenance.size_names
    numbers = numbers_in(file) if size_names else []
    sizes = (dict(zip(size_names, numbers, strict=True)) if len(numbers) == len(size_names) else {}) | options.set
    shape = trials.shape | {name: Column.constant(value, len(trials)) for name, value in sizes.items()}
    complete, guessing = trials.provenance.complete or options.complete, options.guess or trials.provenance.guessing
    provenance = msgspec.structs.replace(trials.provenance, complete=complete, guessing=guessing, size_names=size_names)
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
