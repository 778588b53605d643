"""A file as readers see it."""

import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import charset_normalizer

from attribution.errors import InputError
from attribution.readers import limits

HEAD_CHARACTERS = 65_536
SAMPLE_BYTES = 1_000_000
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]


class UnknownFormat(InputError):
    """Not a log or a profile at all, as a README in a folder of logs."""


@dataclass
class Source:
    name: str  # the path relative to what the user gave, with forward slashes
    data: bytes  # unpacked
    memo: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)  # work that formats share

    @cached_property
    def encoding(self) -> str:
        end = SAMPLE_BYTES
        while 0 < end < len(self.data) and self.data[end - 1] > 127:  # a sample ends on a whole character
            end -= 2
        match = charset_normalizer.from_bytes(self.data[:end], cp_isolation=ENCODINGS).best()
        if match is None:
            raise self.unknown("it is a binary file, not a log or a profile")
        return "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding

    @cached_property
    def text(self) -> str:
        """The whole text, with every line ending in \\n."""
        limits.check_text(self.name, self.data)
        return self.open().read()

    @cached_property
    def head(self) -> str:
        """The start of the text: enough to recognise most formats, and cheap at any size."""
        return self.open().read(HEAD_CHARACTERS)

    @cached_property
    def utf8(self) -> bytes:
        """For parsers that take bytes; no copy where the file is UTF-8 already."""
        return self.data if self.encoding == "utf_8" else self.text.encode()

    def open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.data), self.encoding, errors="replace")

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}")

    def unknown(self, cause: str) -> UnknownFormat:
        return UnknownFormat(f"{self.name}: {cause}")
