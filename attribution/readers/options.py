"""The user's answers about a file: they override what was recognised, or supply what the file lacks."""

import hashlib
from collections.abc import Iterable
from typing import Literal

import msgspec

from attribution.readers.layout import ROW
from attribution.records.trials import Role
from attribution.records.values import Config


class ReadOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    """Each field but the last three is the command-line option of the same name."""

    shape: list[str] | None = None
    params: list[str] | None = None
    time: str | None = None
    unit: str | None = None
    direction: Literal["lower", "higher"] | None = None  # which is better
    set: Config = {}
    operator: str | None = None
    dtype: str | None = None
    device: str | None = None
    complete: bool = False
    ignore: list[str] | None = None
    guess: bool = False
    sizes: list[str] | None = None  # names for the sizes in the files' names
    roles: dict[str, Role] = {}  # a name in Provenance.columns, and what the user says it is
    kind: Literal["trials", "steps"] | None = None  # of a plain table that could hold either
    presumed: dict[str, Role] = {}  # what they were taken for before, which nobody confirmed of this file


def fingerprint(names: Iterable[str]) -> str:
    """The same for tables with the same header, in any order and case."""
    text = "\n".join(sorted(name.casefold() for name in names if name != ROW))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


def layered(earlier: ReadOptions, later: ReadOptions) -> ReadOptions:
    """Whatever the later one states replaces the earlier one's answer; roles do so column by column."""
    if later.time and earlier.roles.get(later.time, "time") != "time":  # one column's unit says nothing of another's
        earlier = msgspec.structs.replace(earlier, unit=None, direction=None)
    if later.unit:
        earlier = msgspec.structs.replace(earlier, direction=None)
    stated = msgspec.to_builtins(earlier) | msgspec.to_builtins(later) | {"roles": earlier.roles | later.roles}
    return msgspec.convert(stated, ReadOptions)
