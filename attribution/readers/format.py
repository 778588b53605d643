"""How a format is declared."""

from collections.abc import Callable
from dataclasses import dataclass

from attribution.readers.source import Source


@dataclass(frozen=True)
class Format:
    name: str  # and the key of its title in sentences/format.toml
    recognises: Callable[[Source], bool]  # by content, and cheap: every file meets every format
    reader: str  # "module:function", imported on use; the function takes (Source, ReadOptions) and returns a record
