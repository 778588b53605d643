"""Many small tables under one header are parsed as one, since a table costs far more than its rows do."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from attribution.readers import registry
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.records.column import ABSENT, Column
from attribution.records.errors import InputError
from attribution.records.trials import Trials

SMALL_BYTES = 32_000  # beyond this, the rows are most of the cost
FEWEST_FILES = 20
LINE = re.compile(rb"[^\r\n]+")


def read_together(sources: Iterable[Source], options: ReadOptions) -> dict[int, Trials]:
    """By the `id` of each source. One that is missing has to be read alone, which also words any refusal."""
    alike = defaultdict(list)
    for source in sources:
        header, *rows = LINE.findall(source.data) or [b""]
        body = b"\n".join(rows)
        # A table has one encoding and one decimal mark, so files that may differ in either stay apart.
        if rows and body.decode(errors="ignore").encode() == body:
            alike[header, b"," in body, b'"' in body, tuple(map(id, source.mappings.values()))].append((source, rows))
    groups = ((key[0], files) for key, files in alike.items() if len(files) >= FEWEST_FILES)
    return {key: trials for header, files in groups for key, trials in _read_as_one(header, files, options)}


def _read_as_one(
    header: bytes, files: list[tuple[Source, list[bytes]]], options: ReadOptions
) -> Iterator[tuple[int, Trials]]:
    """Only where each line is a trial, and the whole is understood as its longest file is."""
    longest, own = max(files, key=lambda file: len(file[1]))
    bounds = [0, *accumulate(len(rows) for _, rows in files)]
    text = b"\n".join([header, *(row for _, rows in files for row in rows), b""])
    try:
        alone = registry.parse(longest, options)
        if not (isinstance(alone, Trials) and alone.provenance.format == "homemade-csv" and len(alone) == len(own)):
            return
        whole = registry.parse(Source(longest.name, text, longest.mappings, file_starts=bounds[1:-1]), options)
    except InputError:
        return
    if isinstance(whole, Trials) and len(whole) == bounds[-1] and _understood(whole) == _understood(alone):
        for (source, rows), fields in zip(files, _cut(vars(whole), bounds), strict=True):
            part = Trials(**fields | {"source": Column.constant(source.name, len(rows))})
            yield id(source), registry.supplied(part, source.name, options)


def _understood(trials: Trials) -> tuple[object, ...]:
    table = trials.provenance
    roles = [(column.name, column.role) for column in table.columns]
    return table.format, roles, table.unit, table.direction, table.winners_only, table.notes


def _cut(held: Any, bounds: list[int]) -> list[Any]:
    """Each file's rows of a field of Trials, with only the levels that they have."""
    if isinstance(held, dict):
        pieces = {name: _cut(item, bounds) for name, item in held.items()}
        return [{name: own[file] for name, own in pieces.items()} for file in range(len(bounds) - 1)]
    if not isinstance(held, Column):
        return [held[start:end] if isinstance(held, np.ndarray) else held for start, end in pairwise(bounds)]
    radix, files = len(held.levels) + 1, np.arange(len(bounds) - 1).repeat(np.diff(bounds))
    keys, is_absent = files * radix + held.codes, held.codes == ABSENT
    used = np.unique(keys[~is_absent])
    firsts = used.searchsorted(np.arange(len(bounds)) * radix)
    codes = np.where(is_absent, ABSENT, used.searchsorted(keys) - firsts[files]).astype(np.int32)
    levels = tuple(held.levels[code] for code in (used % radix).tolist())
    spans = zip(pairwise(bounds), pairwise(firsts.tolist()), strict=True)
    return [Column(codes[start:end], levels[first:last]) for (start, end), (first, last) in spans]
