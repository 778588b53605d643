"""A file as readers see it."""

from dataclasses import dataclass
from functools import cached_property

import charset_normalizer

from attribution.errors import InputError

HEAD_BYTES = 65_536
ENCODINGS = ["ascii", "utf_8", "utf_16", "gb18030", "cp1252"]


@dataclass
class Source:
    name: str  # the path relative to what the user gave, with forward slashes
    data: bytes  # unpacked

    @cached_property
    def text(self) -> str:
        match = charset_normalizer.from_bytes(self.data, cp_isolation=ENCODINGS).best()
        if match is None:
            raise self.error("it is a binary file, not a log or a profile")
        return str(match)

    @cached_property
    def head(self) -> str:
        """The start of the text: enough to recognise most formats."""
        return self.text[:HEAD_BYTES]

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}")
