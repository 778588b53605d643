"""The user's answers about a file: they override what was recognised, or supply what the file lacks."""

from typing import Literal

import msgspec

from attribution.records.trials import Role
from attribution.records.values import Config


class ReadOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    """Each field but `roles` is the command-line option of the same name."""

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
    roles: dict[str, Role] = {}  # corrections from the upload page: a name in Provenance.columns, and what it is
