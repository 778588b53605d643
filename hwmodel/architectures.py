"""What all chips of one compute capability or gfx target have in common."""

import csv
import re
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

ARCHITECTURES_FILE = Path(__file__).parent / "data" / "architectures.csv"
_NAMED = re.compile(r"(?<![a-z0-9])(?:sm_?(\d{2,3})[af]?|(gfx\d{1,2}[\da-f]{2}))(?![a-z0-9])")

Family = Literal["nvidia", "amd", "ascend", "other"]


class Architecture(msgspec.Struct, frozen=True):
    name: str
    family: Family
    shared_kib: float  # the most that one block may have
    warp_threads: int
    source: str


@cache
def architectures() -> dict[str, Architecture]:
    with ARCHITECTURES_FILE.open(encoding="utf-8", newline="") as rows:
        return {row["name"]: msgspec.convert(row, Architecture, strict=False) for row in csv.DictReader(rows)}


def target_in(text: str | None) -> str | None:
    """The compiler's target that a text names: "sm_90" in "sm90a", "gfx942" in "gfx942:sramecc+:xnack-"."""
    found = _NAMED.search((text or "").lower())
    return found and (found[2] or f"sm_{found[1]}")
