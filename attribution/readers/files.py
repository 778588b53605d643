"""What a command or a function is given, as records."""

import warnings
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from attribution.readers import registry
from attribution.readers.mapping.questions import Mappings, is_mapping_file, mappings_in, saved_in
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source, UnknownFormat
from attribution.readers.together import SMALL_BYTES, read_together
from attribution.readers.unpack import sources_from
from attribution.records.errors import LeftOutWarning, about_file
from attribution.records.messages import Message
from attribution.records.trials import Trials

Given = Path | Source  # a file, folder or archive, or what is in memory already
Records = list[tuple[str, Any]]  # each under its file's name

MOST_REFUSALS = 10
ANSWERED: ContextVar[Mappings] = ContextVar("answered", default={})  # noqa: B039 - at a terminal; only ever replaced


def read_records(given: Iterable[Given], options: ReadOptions) -> Records:
    """Other files in a folder or archive, such as a README, are left out with a warning."""
    given = list(given)
    saved = cache(saved_in)
    found: list[tuple[str, Records]] = []
    for one, name in zip(given, names_of(given), strict=True):
        beside = saved(folder_of(one)) if isinstance(one, Path) else {}
        found += [] if is_mapping_file(name) else [(name, _files_in(one, name, options, beside | ANSWERED.get()))]
    waiting = [held for _, files in found for _, held in files if isinstance(held, Source)]
    ready = read_together(waiting, options)
    return [record for name, files in found for record in _records_of(name, files, ready, options)]


def sources_in(given: Given, name: str | None = None) -> Iterator[Source]:
    return iter([given]) if isinstance(given, Source) else sources_from(given, name)


def names_of(given: Iterable[Given]) -> list[str]:
    """Each under its own name, or under the path as typed where two share a name."""
    pairs = [(one.name,) * 2 if isinstance(one, Source) else (one.resolve().name, one.as_posix()) for one in given]
    is_shared = len({name for name, _ in pairs}) < len(pairs)
    return [pair[is_shared] for pair in pairs]


def folder_of(path: Path) -> Path:
    """Where the answers about its columns are kept."""
    return path if path.is_dir() else path.parent


def folder_for(name: str, given: list[Path]) -> Path:
    """`folder_of` the path that a record of this name came from."""
    fits = (path for path, own in zip(given, names_of(given), strict=True) if f"{name}/".startswith(f"{own}/"))
    return folder_of(next(fits, Path()))


def _is_unnamed(record: Any) -> bool:
    """Among logs, a table that names no time is likelier something else."""
    return isinstance(record, Trials) and any(
        one.doubt == Message("doubt.unnamed") for one in record.provenance.columns if one.is_measure
    )


def _unnamed(file: str, record: Trials) -> Message:
    return about_file(file, Message("table.unnamed_table", names=[one.name for one in record.provenance.columns]))


def _files_in(given: Given, name: str, options: ReadOptions, mappings: Mappings) -> Records:
    """A small file waits, as its Source, for others like it. It starts again if it finds more mappings among them."""
    files = []
    for source in sources_in(given, name):
        if not is_mapping_file(source.name):
            source.mappings = mappings
            files.append((source.name, source if source.size < SMALL_BYTES else _read_if_known(source, options)))
        elif (inside := mappings_in(source.name, source.data) | mappings).keys() != mappings.keys():
            return _files_in(given, name, options, inside)
    return files


def _read_if_known(source: Source, options: ReadOptions) -> Any:
    """Its record, or the Message that says why it is no log."""
    try:
        return registry.read(source, options)
    except UnknownFormat as error:
        return error.message


def _records_of(name: str, files: Records, ready: dict[int, Trials], options: ReadOptions) -> Records:
    records, unknown = [], []
    for file, held in files:
        # A copy, so that what the formats worked out is not kept for every file.
        record = (
            ready.get(id(held)) or _read_if_known(replace(held, memo={}), options) if type(held) is Source else held
        )
        if isinstance(record, Message):
            unknown.append(record)
        else:
            records.append((file, record))
    if named := [(file, record) for file, record in records if not _is_unnamed(record)]:
        unknown += [_unnamed(file, record) for file, record in records if _is_unnamed(record)]
        records = named
    if not records:
        lines = Message("list.lines", of=unknown[:MOST_REFUSALS])
        raise UnknownFormat(lines if unknown else Message("run.no_files", file=name))
    for cause in unknown:
        warnings.warn(LeftOutWarning(Message("run.left_out", cause=cause)), stacklevel=2)
    return records
