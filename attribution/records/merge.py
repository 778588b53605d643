"""Several logs as one run."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from attribution.records.column import ABSENT, Column
from attribution.records.trials import Trials


def merge_trials(parts: Sequence[Trials]) -> Trials:
    if len(parts) == 1:
        return parts[0]
    sizes = [len(part) for part in parts]
    names = [name for name in vars(parts[0]) if name != "provenance"]
    fields = {name: _joined([getattr(part, name) for part in parts], sizes) for name in names}
    return Trials(provenance=parts[0].provenance, **fields)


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
    codes, levels = [], []  # type: (list[np.ndarray], list[Any])
    for piece, size in zip(pieces, sizes, strict=True):
        if piece is None:
            codes.append(np.full(size, ABSENT))
        else:
            codes.append(np.where(piece.codes == ABSENT, ABSENT, piece.codes + len(levels)))
            levels += piece.levels
    return Column.from_codes(np.concatenate(codes), levels)


def _joined_arrays(pieces: list[np.ndarray | None], sizes: list[int]) -> np.ndarray:
    widest = max((piece for piece in pieces if piece is not None), key=lambda piece: piece.shape[1:])
    joined = np.full((sum(sizes), *widest.shape[1:]), False if widest.dtype == np.bool_ else np.nan)
    for piece, start in zip(pieces, np.cumsum([0, *sizes]), strict=False):
        if piece is not None:
            joined[start:][tuple(map(slice, piece.shape))] = piece
    return joined
