"""Which column a name means, as people type it or another file spells it. `Column.level_called` does so for values."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import lru_cache

from attribution.records.column import Column
from attribution.records.messages import Message
from attribution.records.values import Config, Value, dimensions_in
from attribution.text.strings import folded

MOST_LISTED = 30


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """The same for block_m, BLOCK_M, blockM and "Block M"."""
    return re.sub(r"[^\w%]|_", "", folded(name)) or name


def keyword(value: Value) -> str:
    """The same for gemm, GEMM and " gemm.", as people retype a word in a spreadsheet."""
    return folded(str(value)).strip().removesuffix(".")


def find_name(typed: str, names: Collection[str]) -> str | None:
    """Exactly, else in another case, else with other separators. A name that fits two equally means neither."""
    if typed in names:
        return typed
    alike = [name for name in names if plain_name(name) == plain_name(typed)]
    closest = [name for name in alike if folded(name) == folded(typed)] or alike
    return closest[0] if len(closest) == 1 else None


def respelled(given: Mapping[str, Value], names: Collection[str]) -> Config:
    """Under `names`. One that means none of them stays as it is, as does `k` where `K` is given too."""
    config: Config = {}
    for typed, value in given.items():
        name = find_name(typed, names)
        config[typed if name is None or name in given or name in config else name] = value
    return config


def spread_over(names: Collection[str], given: Mapping[str, Value]) -> Config:
    """`respelled`, and `tile=64x32` as tile_m=64 and tile_n=32 where `names` shows that a reader split that column."""
    config: Config = {}
    for name, value in respelled(given, names).items():
        sizes = () if name in names else dimensions_in(value) or ()
        stem = re.sub(r"\W+", "_", folded(name)).strip("_") if sizes else ""
        parts = [part for part in names if folded(part)[:-1] == f"{stem}_"] if sizes else []
        config |= dict(zip(parts, sizes, strict=True)) if parts and len(parts) == len(sizes) else {name: value}
    return config


def as_logged(given: Mapping[str, Value], columns: Mapping[str, Column]) -> Config:
    """Names and values in a log's own spelling, without the names that it lacks."""
    named = spread_over(columns, given)
    return {name: columns[name].level_called(value) for name, value in named.items() if name in columns}


def suggestion(typed: str, names: Collection[str]) -> Message:
    """What to say of a name that means none of `names`."""
    by_spelling = {plain_name(name): name for name in names}
    if close := get_close_matches(plain_name(typed), by_spelling, n=1):
        return Message("names.nearest", name=by_spelling[close[0]])
    shown: list[str | Message] = [*list(names)[:MOST_LISTED]]
    shown += [Message("list.more", count=len(names) - MOST_LISTED)] * (len(names) > MOST_LISTED)
    return Message("names.known", names=shown) if names else Message("names.none")
