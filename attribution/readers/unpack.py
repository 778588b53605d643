"""The one unpacker: files, folders, gzip, zip, tar and workbooks, under one budget. Nothing is written to disk."""

import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from zlib_ng import gzip_ng, zlib_ng

from attribution.readers import limits
from attribution.readers.limits import OverLimit
from attribution.readers.source import LargeSource, Source, Stream
from attribution.records.errors import InputError, about_file, os_problem
from attribution.records.messages import Message

GZIP, ZIP, TAR = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06"), b"ustar"
CHUNK_BYTES = 1 << 20
LARGE_BYTES = 1 << 22  # more than this is not held in memory
# What zipfile, tarfile and gzip raise on a damaged archive.
DAMAGE: tuple[Any, ...] = (zipfile.BadZipFile, tarfile.TarError, zlib.error, zlib_ng.error)
DAMAGE += (OSError, EOFError, ValueError, RuntimeError, OverflowError)

PACKED = re.compile(r"\.(gz|tgz|zip|bz2|xz|zst|parquet|xlsx)$", re.IGNORECASE)
PACKING = 10  # about what gzip makes of a log or a trace

Opener = Callable[[], Stream]


@dataclass
class UnpackAllowance:
    """Pass the same one for every file that should count together."""

    unpacked: int = 0
    members: int = 0

    def spend(self, name: str, size: int) -> None:
        self.unpacked += size
        if self.unpacked > limits.UNPACKED_BYTES:
            raise OverLimit(name, limits.UNPACKED_BYTES, "unpacked")

    def admit(self, name: str, members: int) -> None:
        self.members += members
        if self.members > limits.MEMBERS:
            raise OverLimit(name, limits.MEMBERS, "files")


def sources_from(path: Path, name: str | None = None, budget: UnpackAllowance | None = None) -> Iterator[Source]:
    """A gzipped file keeps its name; a member of a folder or archive is named `name/member`."""
    name, budget = name or path.resolve().name, budget or UnpackAllowance()
    if not path.is_dir():
        yield from _unpack(_read_file(path, name), budget, 0)
        return
    for file in files_in(path, name, budget):
        member = f"{name}/{file.relative_to(path).as_posix()}"
        yield from _unpack(_read_file(file, member), budget, 0)


def likely_size(name: str, size: int) -> int:
    """Once unpacked, judged without opening the file."""
    return size * (PACKING if PACKED.search(name) else 1)


def files_in(folder: Path, name: str, budget: UnpackAllowance) -> list[Path]:
    files = []
    for file in folder.rglob("*"):
        if file.is_file() and not _is_clutter(file.relative_to(folder).as_posix()):
            budget.admit(name, 1)
            files.append(file)
    if not files:
        raise InputError(about_file(name, Message("file.empty_folder")))
    return sorted(files)


def _is_clutter(member: str) -> bool:
    return any(part == "__MACOSX" or (part.startswith((".", "~$")) and part.strip(".")) for part in member.split("/"))


def _read_file(path: Path, name: str) -> Source:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # a pipe has none to check first
            data = file.read(CHUNK_BYTES if size > LARGE_BYTES else size or limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(about_file(name, Message("file.cannot_open", cause=os_problem(error)))) from error
    if max(size, len(data)) > limits.FILE_BYTES:
        raise OverLimit(name, limits.FILE_BYTES, "file")
    return LargeSource(name, size, data, lambda: path.open("rb")) if size > LARGE_BYTES else Source(name, data)


def _unpack(source: Source, budget: UnpackAllowance, depth: int) -> Iterator[Source]:
    members_of = _unpacker_of(source.start)
    if members_of is None:
        yield source
        return
    if depth >= limits.NESTING:
        raise OverLimit(source.name, limits.NESTING, "archives")
    budget.spend(source.name, 0 if depth else source.size)
    try:
        for member in members_of(source, budget):
            yield from _unpack(member, budget, depth + 1)
    except DAMAGE as error:
        raise InputError(about_file(source.name, Message("file.damaged_archive", detail=str(error)))) from error


def _unpacker_of(data: bytes) -> Callable[[Source, UnpackAllowance], Iterator[Source]] | None:
    if data.startswith(GZIP):
        return _gzip_content
    if data.startswith(ZIP):
        return _zip_members
    return _tar_members if data[257:262] == TAR and data[262:263] in (b"\0", b" ") and b"\0" in data[:257] else None


def _drain(archive: str, name: str, stream: Stream, reopen: Opener, budget: UnpackAllowance) -> Source:
    """Counts what really comes out, since declared sizes can be wrong. Of a large member, only the start is kept."""
    chunks, size = [], 0
    with stream as opened:
        while chunk := opened.read(CHUNK_BYTES):
            budget.spend(archive, len(chunk))
            chunks += [chunk] if size <= LARGE_BYTES else []
            size += len(chunk)
    return LargeSource(name, size, chunks[0], reopen) if size > LARGE_BYTES else Source(name, b"".join(chunks))


def _gzip_content(packed: Source, budget: UnpackAllowance) -> Iterator[Source]:
    @contextmanager
    def inflated() -> Iterator[Any]:
        with packed.stream() as stream, gzip_ng.open(stream) as content:
            yield content

    yield _drain(packed.name, packed.name, inflated(), inflated, budget)


def _zip_members(packed: Source, budget: UnpackAllowance) -> Iterator[Source]:
    name, data = packed.name, packed.data
    # Counted before zipfile builds an object for each entry.
    budget.admit(name, data.count(b"PK\x01\x02"))
    archive = zipfile.ZipFile(io.BytesIO(data))
    entries = [entry for entry in archive.infolist() if not entry.is_dir() and not _is_clutter(entry.filename)]
    _check_entries(name, archive.infolist(), budget)
    if not entries:
        raise InputError(about_file(name, Message("file.empty_archive")))
    members = (
        _drain(name, f"{name}/{_tidy(entry.filename)}", archive.open(entry), partial(archive.open, entry), budget)
        for entry in entries
    )
    if "xl/workbook.xml" in archive.namelist():
        from attribution.readers.parsing.workbook import sheets_as_csv

        parts = ((entry.filename, member.data) for entry, member in zip(entries, members, strict=True))
        yield from (Source(*sheet) for sheet in sheets_as_csv(name, data, parts))
    else:
        yield from members


def _check_entries(name: str, entries: list[zipfile.ZipInfo], budget: UnpackAllowance) -> None:
    if budget.unpacked + sum(entry.file_size for entry in entries) > limits.UNPACKED_BYTES:
        raise OverLimit(name, limits.UNPACKED_BYTES, "unpacked")
    if any(entry.flag_bits & 1 for entry in entries):
        raise InputError(about_file(name, Message("file.password")))
    # One read of a bzip2 or LZMA member can take any amount of memory.
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise InputError(about_file(name, Message("file.zip_method")))


def _tar_members(packed: Source, budget: UnpackAllowance) -> Iterator[Source]:
    @contextmanager
    def reopened(entry: tarfile.TarInfo) -> Iterator[Any]:
        with packed.stream() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            yield archive.extractfile(entry)

    with packed.stream() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        for entry in archive:
            budget.admit(packed.name, 1)
            is_file = entry.isreg() and not entry.issparse() and not _is_clutter(entry.name)
            if is_file and (content := archive.extractfile(entry)):
                name = f"{packed.name}/{_tidy(entry.name)}"
                yield _drain(packed.name, name, content, partial(reopened, entry), budget)


def _tidy(member: str) -> str:
    parts = member.encode(errors="replace").decode().replace("\\", "/").split("/")
    return "/".join(part for part in parts if part.strip("."))
