"""Parameters, shapes and data types, from the ways in which tuners write them."""

import re
import zlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

import msgspec
import numpy as np

from attribution.readers.parsing.cells import table_of
from attribution.readers.source import COLOUR, Source
from attribution.records.column import Column, group_ids
from attribution.records.values import Config, Value
from hwmodel.precisions import precision_of

Key = TypeVar("Key", bound=Hashable)
Columns = dict[str, Column]

_NAMES = {sign: re.compile(rf", (\w+){sign}") for sign in ("=", ": ")}


def plain_lines(source: Source) -> list[str]:
    """Without a terminal's colours, or the no-break spaces of a page that the log was copied from."""
    text = COLOUR.sub("", source.text) if "\x1b" in source.text else source.text
    return text.replace("\xa0", " ").split("\n")


def assignments(text: str, sign: str) -> dict[str, str]:
    """`a=1, b=[2, 3]` or `a: 1, b: 'x'`. The values stay text until they are columns."""
    parts = _NAMES[sign].split(", " + text.replace("\xa0", " "))
    return dict(zip(parts[1::2], [value.strip(" '") for value in parts[2::2]], strict=True))


def columns_of(rows: Sequence[Config]) -> Columns:
    return {name: cells.column for name, cells in table_of(rows).items()}


def described(keys: Iterable[Key], describe: Callable[[Key], Config]) -> Columns:
    """Columns of what each key stands for. Logs repeat themselves, so each distinct key is described once."""
    seen: dict[Key, int] = {}
    rows = np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=np.intp)
    return {name: column.take(rows) for name, column in columns_of([describe(key) for key in seen]).items()}


def labels(names: Iterable[str | None]) -> Column:
    seen: dict[str | None, int] = {}
    return Column.from_codes(np.array([seen.setdefault(name, len(seen)) for name in names], dtype=np.intp), seen)


def combined(columns: Sequence[Column], describe: Callable[..., Config]) -> Columns:
    """As `described`, where a key is one row's values in `columns`."""
    _, first, rows = np.unique(group_ids(columns, len(columns[0].codes)), return_index=True, return_inverse=True)
    found = columns_of([describe(*(column.value(row) for column in columns)) for row in first])
    return {name: column.take(rows) for name, column in found.items()}


def varies(column: Column) -> bool:
    return bool(np.any(column.codes != column.codes[:1]))


@lru_cache(maxsize=1024)
def dtype_of(*names: str) -> str | None:
    """ "fp16" where all of a kernel's tensors agree, else such as "bf16/fp32"."""
    return "/".join(dict.fromkeys(_short_dtype(name) for name in names if name)) or None


def _short_dtype(name: str) -> str:
    precision = precision_of(name)
    return precision if precision not in (None, "fp8", "int8") and precision else name.strip().removeprefix("torch.")


def digest(value: Value) -> str:
    """A short name for something that the tuner leaves unnamed."""
    return f"#{zlib.crc32(msgspec.json.encode(value)):08x}"


def gemm_shape(m: Value, n: Value, k: Value, batch: Value = 1) -> Config:
    return {"M": m, "N": n, "K": k} | ({} if batch == 1 else {"batch": batch})


def conv_shape(image: Sequence[Value], weights: Sequence[Value]) -> Config:
    """From an NCHW image and OIHW weights."""
    sizes = dict(zip(["N", "C", "H", "W"], image, strict=True))
    return sizes | {"out_channels": weights[0], "kernel_h": weights[2], "kernel_w": weights[3]}
