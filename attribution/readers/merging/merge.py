"""Several logs as one run."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import msgspec
import numpy as np

from attribution.readers.merging.align import aligned, file_name, is_unknown
from attribution.readers.merging.sheets import without_superseded
from attribution.records.column import ABSENT, Column
from attribution.records.errors import InputError
from attribution.records.identity import in_one_spelling
from attribution.records.messages import Message, paragraph, variant
from attribution.records.trials import Provenance, Trials
from attribution.text.strings import folded

MOST_NOTES = 20


def merge_trials(parts: Sequence[Trials]) -> Trials:
    """Rows keep the order of `parts`. Whether their times agree is for attribution.timing to judge."""
    empty = [
        Message(
            "read.of_file", file=file_name(part), note=paragraph(part.provenance.notes) or Message("read.no_trials")
        )
        for part in parts
        if not len(part)
    ]
    if len(empty) == len(parts):
        raise InputError(Message("list.lines", of=empty))
    if len(parts) == 1:
        return parts[0]
    merged, notes = _comparable([part for part in parts if len(part)])
    notes += empty
    merged, groups, from_names = aligned(_with_toolchains(merged))
    _name_unrelated(merged, groups)
    merged, doubled = without_superseded(merged)
    notes += [*from_names, *doubled]
    return _complete_if_swept(_concatenated(merged, notes), merged)


def _comparable(parts: Sequence[Trials]) -> tuple[list[Trials], list[Message]]:
    """Real times cannot stand beside mere ratios."""
    timed = [part for part in parts if part.ran.any() and part.provenance.unit is not None]
    untimed = (
        [part for part in parts if part.provenance.relative_time and part.provenance.unit is None] if timed else []
    )
    kinds = {scale_of(part.provenance): part for part in timed}
    if len(kinds) > 1:
        first, second = (f"{file_name(part)} ({part.provenance.unit})" for part in list(kinds.values())[:2])
        raise InputError(Message("read.different_measures", first=first, second=second))
    notes = [Message("read.untimed_file", file=file_name(part)) for part in untimed]
    return [part for part in parts if not any(part is other for other in untimed)], notes


def scale_of(provenance: Provenance) -> str:
    """Equal where times can be compared, as those from GFLOP/s and TFLOP/s can."""
    return re.sub(r"^[KMGTP]i?", "", provenance.unit or "").casefold() if provenance.relative_time else "time"


def _with_toolchains(parts: list[Trials]) -> list[Trials]:
    """A file's toolchain becomes its rows' set-up, so that attribution.timing can name what differs."""

    def columns(part: Trials) -> dict[str, Column]:
        return {name: Column.constant(version, len(part)) for name, version in part.provenance.toolchain.items()}

    return [replace(part, setup=columns(part) | part.setup) if part.provenance.toolchain else part for part in parts]


def _name_unrelated(parts: list[Trials], groups: list[list[int]]) -> None:
    """Files that tune different kernels and name no operator would fall into one workload, so the file names them."""
    shapes = [frozenset(map(folded, parts[places[0]].shape)) for places in groups]
    for places, shape in zip(groups, shapes, strict=True):
        name = PurePosixPath(file_name(parts[places[0]])).name.partition(".")[0]
        for place in places if shapes.count(shape) > 1 else ():
            if is_unknown(parts[place], "operator"):
                parts[place] = replace(parts[place], operator=Column.constant(name, len(parts[place])))


def _complete_if_swept(whole: Trials, parts: list[Trials]) -> Trials:
    """A full sweep of one shape does not say what can be built on the shapes that other files only sampled."""
    if not whole.provenance.complete:
        return whole
    ids, swept = whole.workload_ids(), np.repeat([part.provenance.complete for part in parts], list(map(len, parts)))
    complete = bool(np.bincount(ids, swept).all())
    return replace(whole, provenance=msgspec.structs.replace(whole.provenance, complete=complete))


def _concatenated(parts: list[Trials], notes: list[Message]) -> Trials:
    sizes = [len(part) for part in parts]
    names = [name for name in vars(parts[0]) if name != "provenance"]
    fields = {name: _joined([getattr(part, name) for part in parts], sizes) for name in names}
    return in_one_spelling(Trials(provenance=_provenance(parts, notes), **fields))


def _provenance(parts: list[Trials], notes: list[Message]) -> Provenance:
    """The largest timed file's, corrected for what the others add."""
    timed = [part for part in parts if part.ran.any()] or parts
    each, leader = [part.provenance for part in timed], max(timed, key=len).provenance
    files_of: dict[Message, list[str]] = {}
    for part in parts:
        for note in part.provenance.notes:
            files_of.setdefault(note, []).append(file_name(part))
    own_notes = [
        Message(variant("read.of_file", more=names[1:]), file=names[0], count=len(names) - 1, note=note)
        for note, names in files_of.items()
    ]
    scales = {own.rate_scale for own in each}
    return msgspec.structs.replace(
        leader,
        rate_scale=leader.rate_scale if len(scales) == 1 else None,
        resolution_us=max((own.resolution_us for own in each if own.resolution_us), default=None),
        winners_only=all(own.winners_only for own in each),
        biased_sample=any(own.biased_sample for own in each),
        toolchain={name: version for own in each for name, version in own.toolchain.items()},
        notes=list(dict.fromkeys([*notes, *own_notes]))[:MOST_NOTES],
    )


def _joined(pieces: list[Any], sizes: list[int]) -> Any:
    """One field of every part, end to end. A part that lacks it gives empty rows."""
    present = [piece for piece in pieces if piece is not None]
    if not present:
        return None
    if isinstance(present[0], dict):
        names = dict.fromkeys(name for piece in present for name in piece)
        return {name: _joined([piece.get(name) for piece in pieces], sizes) for name in names}
    return (_joined_columns if isinstance(present[0], Column) else _joined_arrays)(pieces, sizes)


def _joined_columns(pieces: list[Column | None], sizes: list[int]) -> Column:
    columns = [piece or Column(np.full(size, ABSENT), ()) for piece, size in zip(pieces, sizes, strict=True)]
    codes = np.concatenate([column.codes for column in columns])
    firsts = np.cumsum([0, *(len(column.levels) for column in columns[:-1])]).repeat(sizes)
    levels = Column.of(level for column in columns for level in column.levels)  # files repeat each other's
    return Column(
        np.append(levels.codes, np.int32(ABSENT))[np.where(codes == ABSENT, ABSENT, codes + firsts)], levels.levels
    )


def _joined_arrays(pieces: list[np.ndarray | None], sizes: list[int]) -> np.ndarray:
    widest = max((piece for piece in pieces if piece is not None), key=lambda piece: piece.shape[1:])
    joined = np.full((sum(sizes), *widest.shape[1:]), False if widest.dtype == np.bool_ else np.nan)
    for piece, start in zip(pieces, np.cumsum([0, *sizes]), strict=False):
        if piece is not None:
            joined[start:][tuple(map(slice, piece.shape))] = piece
    return joined
