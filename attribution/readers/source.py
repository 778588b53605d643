"""A file as readers see it."""

import io
import math
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import IO, Any
from unicodedata import normalize

import charset_normalizer

from attribution.readers import limits
from attribution.readers.options import ReadOptions
from attribution.records.errors import InputError, about_file
from attribution.records.messages import Message

IN_MEMORY = FRAME, STUDY = "<DataFrame>", "<Study>"  # the names of what is no file
HEAD_CHARACTERS = 65_536
SAMPLE_BYTES = 1_000_000
# Bytes that fit both are read as GBK: that can misspell a Western name, but the reverse loses words such as 失败.
ENCODINGS = ["utf_8", "utf_16", "gbk", "cp1252"]
COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
FULL_WIDTH = re.compile(r"－?[０-９Ａ-Ｚａ-ｚ]+(?:[．＿][０-９Ａ-Ｚａ-ｚ]+)*")  # not commas, which would part cells
# Comments above JSON, or a Markdown fence.
WRAPPING = re.compile(r'(?:(?:#|//).*\n\s*)+(?=\[\s*[\[{"]|\{\s*"|\[\d+,\s*\[)|\s*(?P<fence>```\w*\n)(?![^`]*```\s*\S)')
NOT_IN_A_NUMBER = re.compile(r"\xa0(?:(?<!\d\xa0)|(?!\d))")
SQLITE = b"SQLite format 3\0"
BINARY_KINDS = {
    b"\xd0\xcf\x11\xe0": "file.old_excel",
    b"PAR1\x15": "file.parquet",
    SQLITE: "file.other_database",
    b"NVR\0": "file.ncu_report",
    b"NVIDIA Tegra Profiler Report": "file.nsys_report",
    **dict.fromkeys([b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!", b"\x28\xb5\x2f\xfd"], "file.other_archive"),
}

Stream = AbstractContextManager[IO[bytes]]


class UnknownFormat(InputError):
    """Not a log or a profile at all, as a README in a folder of logs."""


@dataclass
class Source:
    name: str  # the path relative to what the user gave, with forward slashes
    data: bytes  # unpacked
    mappings: Mapping[str, ReadOptions] = field(default_factory=dict, repr=False)  # saved answers, by fingerprint
    memo: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)  # work that formats share
    file_starts: Sequence[int] = ()  # where this joins the tables of several files: the first row of each later one

    @property
    def size(self) -> int:
        return len(self.data)

    @cached_property
    def start(self) -> bytes:
        return self.data[:SAMPLE_BYTES]

    @cached_property
    def encoding(self) -> str:
        if code := next((code for magic, code in BINARY_KINDS.items() if self.start.startswith(magic)), None):
            raise self.unknown(Message(code, file=shlex.quote("./" + self.name.rpartition("/")[2])))
        end = len(self.start) // 2 * 2
        while end and self.start[end - 1] > 127:  # a sample ends on a whole character
            end -= 2
        # Logs are not prose, so the library is given next to nothing to score for how well it reads.
        match = charset_normalizer.from_bytes(
            self.start[:end], steps=1, chunk_size=1, threshold=math.inf, cp_isolation=ENCODINGS
        ).best()
        if match is None:
            raise self.unknown(Message("file.binary"))
        return "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding

    @cached_property
    def text(self) -> str:
        """The whole text, with every line ending in \\n, and without the NULs that a crash can leave in a log."""
        return self.open().read().replace("\0", "")

    @cached_property
    def head(self) -> str:
        """The start of the text: enough to recognise most formats, and cheap at any size."""
        return self._decoding(self.start).read(HEAD_CHARACTERS).replace("\0", "")

    @cached_property
    def utf8(self) -> bytes:
        """For parsers that take bytes; no copy where the file is UTF-8 already."""
        if self.encoding != "utf_8":
            return self.text.encode()
        return self.data.replace(b"\0", b"") if b"\0" in self.data else self.data

    @cached_property
    def plain(self) -> "Source":
        """Without what a terminal, a web page, a chat or a Chinese keyboard adds, and with accents in one form."""
        has_odd_ends = re.search(rb"\r[^\n]", self.utf8[:HEAD_CHARACTERS])
        if self.utf8.isascii() and b"\x1b" not in self.utf8 and not has_odd_ends and not WRAPPING.match(self.head):
            return self
        text = NOT_IN_A_NUMBER.sub(" ", COLOUR.sub("", normalize("NFC", self.text)))
        text = FULL_WIDTH.sub(lambda found: normalize("NFKC", found[0]), text)
        if wrapping := WRAPPING.match(text):
            text = text[wrapping.end() :].rstrip().removesuffix("```") if wrapping["fence"] else text[wrapping.end() :]
        return Source(self.name, text.encode(), self.mappings, file_starts=self.file_starts)

    def open(self) -> io.TextIOWrapper:
        limits.check_text(self.name, self.size)
        return self._decoding(self.data)

    def stream(self) -> Stream:
        return io.BytesIO(self.data)

    def stream_utf8(self) -> Stream:
        return self.stream() if self.encoding == "utf_8" else io.BytesIO(self.utf8)

    def error(self, cause: Message) -> InputError:
        return InputError(about_file(self.name, cause))

    def unknown(self, cause: Message) -> UnknownFormat:
        return UnknownFormat(about_file(self.name, cause))

    def _decoding(self, data: bytes) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(data), self.encoding, errors="replace")


class LargeSource(Source):
    """Stays on disk, or packed, until a reader asks for all of it. A trace's reader never does."""

    def __init__(self, name: str, size: int, start: bytes, opener: Callable[[], Stream]) -> None:
        self.mappings = {}
        self.name, self.memo, self.start, self._size, self._opener = name, {}, start[:SAMPLE_BYTES], size, opener

    @property
    def size(self) -> int:
        return self._size

    @cached_property
    def data(self) -> bytes:  # type: ignore[override]
        with self.stream() as stream:
            return stream.read(self.size)

    @cached_property
    def utf8(self) -> bytes:
        """Only JSON may be longer than a text, and its values are counted before it is loaded."""
        if self.size > limits.TEXT_BYTES and self.head.lstrip().startswith(("[", "{")):
            with self.stream() as stream:
                limits.check_json(self.name, iter(partial(stream.read, SAMPLE_BYTES), b""), self.size)
        else:
            limits.check_text(self.name, self.size)
        return super().utf8

    def stream(self) -> Stream:
        return self._opener()
