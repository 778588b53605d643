"""Trials on disk: a JSON index and array files. No pickle, and loading a large table reads nothing until it is used."""

from pathlib import Path
from typing import Any

import numpy as np

from attribution.records.codec import convert, decode, encode
from attribution.records.column import Column
from attribution.records.trials import Provenance, Trials
from attribution.records.values import canonical

INDEX, CODES = "trials.json", "codes.npz"
MOST_PACKED = 1_000_000  # cells; unpacking that many takes a few ms


def save_trials(trials: Trials, folder: Path) -> None:
    fields = {name: held for name, held in vars(trials).items() if name != "provenance"}
    save_columns(fields, folder, provenance=trials.provenance)


def save_columns(columns: dict[str, Any], folder: Path, **beside: Any) -> None:
    """The index is written last and by renaming, so a folder that has one is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    arrays: list[np.ndarray] = []
    fields = {name: _describe(held, arrays) for name, held in columns.items()}
    packed = _pack_codes(arrays, folder)
    for number, array in enumerate(arrays):
        if number not in packed:
            np.save(folder / f"{number}.npy", array, allow_pickle=False)
    draft = folder / f"{INDEX}.draft"
    draft.write_bytes(encode(beside | {"fields": fields}))
    draft.replace(folder / INDEX)


def _pack_codes(arrays: list[np.ndarray], folder: Path) -> list[int]:
    """Codes are most of a table, and compress well. Returns which of the arrays went into the one file."""
    numbers = [number for number, array in enumerate(arrays) if array.dtype == np.int32]
    if not 0 < sum(arrays[number].size for number in numbers) <= MOST_PACKED:
        return []
    codes = np.stack([arrays[number] for number in numbers])
    np.savez_compressed(
        folder / CODES, numbers=numbers, codes=codes.astype(np.min_scalar_type(-1 - max(codes.max(), 0)))
    )
    return numbers


def _unpack_codes(folder: Path) -> dict[int, np.ndarray]:
    if not (folder / CODES).is_file():
        return {}
    with np.load(folder / CODES, allow_pickle=False) as packed:
        codes = packed["codes"].astype(np.int32)
        codes.flags.writeable = False
        return dict(zip(packed["numbers"].tolist(), codes, strict=True))


def is_saved(folder: Path) -> bool:
    return (folder / INDEX).is_file()


def load_trials(folder: Path) -> Trials:
    columns = load_columns(folder)
    return Trials(convert(columns.pop("provenance"), Provenance), **columns)


def load_columns(folder: Path) -> dict[str, Any]:
    """With what was saved beside them. The arrays are read-only."""
    index = decode((folder / INDEX).read_bytes(), dict)
    unpacked = _unpack_codes(folder)
    fields = {name: _restore(entry, folder, unpacked) for name, entry in index.pop("fields").items()}
    return index | fields


def _describe(held: Any, arrays: list[np.ndarray]) -> Any:
    if held is None:
        return None
    if isinstance(held, dict):
        return {"named": {name: _describe(item, arrays) for name, item in held.items()}}
    if isinstance(held, Column):
        return {"levels": held.levels, **_describe(held.codes, arrays)}
    arrays.append(held)
    return {"array": len(arrays) - 1}


def _restore(entry: Any, folder: Path, unpacked: dict[int, np.ndarray]) -> Any:
    if entry is None:
        return None
    if "named" in entry:
        return {name: _restore(item, folder, unpacked) for name, item in entry["named"].items()}
    if (array := unpacked.get(entry["array"])) is None:
        array = np.asarray(np.load(folder / f"{entry['array']}.npy", mmap_mode="r", allow_pickle=False))
    return Column(array, canonical(entry["levels"])) if "levels" in entry else array
