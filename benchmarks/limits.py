"""Input past each limit is refused within seconds under a 4 GB cap, and the largest real input is read.

Each file is written to a temporary folder and given to `inspect` in a process of its own. It needs 2 GB of disk.
"""

import os
import resource
import subprocess
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from attribution.readers import limits
from benchmarks.readers import MB, sweep
from benchmarks.servers import RETROTUNE

MEMORY_CAP = 4 * 2**30


def gzipped(head: bytes, piece: bytes, copies: int, tail: bytes = b"") -> bytes:
    """Gzip members can be laid end to end, so the piece is compressed only once."""
    first, middle, last = (zlib.compress(part, wbits=31) for part in (head, piece, tail))
    return first + middle * copies + last


def sparse_file(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)


def many_members(path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(10 * limits.MEMBERS):
            archive.writestr(str(number), b"")


def nested(path: Path) -> None:
    data = b"tile,time_ms\n16,1.5\n"
    for _ in range(50):
        data = zlib.compress(data, wbits=31)
    path.write_bytes(data)


def worded_lines(path: Path) -> None:
    letters = str.maketrans("0123456789", "abcdefghij")
    path.write_text("".join(f"kind={str(number).translate(letters)} tile=16 time=1ms\n" for number in range(MB)))


def trials(rows: int) -> Callable[[Path], object]:
    def write(path: Path) -> None:
        header, _, body = sweep(min(rows, 240_000)).to_csv(index=False).partition("\n")
        with path.open("w") as file:
            file.writelines([header, "\n", *[body] * (rows // 240_000)])

    return write


def packed(head: bytes, piece: bytes, copies: int, tail: bytes = b"") -> Callable[[Path], object]:
    return lambda path: path.write_bytes(gzipped(head, piece, copies, tail))


CASES: dict[str, Callable[[Path], object]] = {
    "file bytes": sparse_file,
    "unpacked bytes": packed(b"", bytes(100 * MB), 200),
    "members": many_members,
    "nesting": nested,
    "text bytes": packed(b"tile,time_ms,log\n", (b"16,1.5," + b"x" * 992 + b"\n") * 10_000, 100),
    "rows": packed(b"tile,time_ms\n", b"16,1.5\n" * MB, 50),
    "columns": packed(
        b"time_ms," + b",".join(b"p%d" % n for n in range(50_000)) + b"\n", b"1.5" + b",1" * 50_000 + b"\n", 100
    ),
    "cells": packed(
        b"time_ms," + b",".join(b"p%d" % n for n in range(99)) + b"\n", (b"1.5" + b",1" * 99 + b"\n") * 10_000, 200
    ),
    "JSON values": packed(b"[", b"{}," * MB, 150, b"{}]"),
    "JSON nesting": packed(b"", b'{"a":' * MB, 10),
    "JSON nesting, 65": packed(b"[" * 65, b"", 0, b"]" * 65),
    "wordings": worded_lines,
    "240,000 trials": trials(240_000),
    "2.4 million trials": trials(2_400_000),
    "7.2 million trials": trials(7_200_000),
}


def capped_inspect(path: Path, program: list[str] = RETROTUNE, options: tuple[str, ...] = ()) -> str:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))

    with subprocess.Popen(
        [*program, "inspect", path, *options], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, preexec_fn=cap
    ) as process:
        said = process.stdout.read().decode().strip().splitlines() if process.stdout else []
        _, status, usage = os.wait4(process.pid, 0)
    code, seconds = os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime
    outcome = "".join(said[-1:] if code else said[1:2]).strip().partition(". ")[0]
    return f"exit {code} {seconds:5.1f} s {usage.ru_maxrss / 1000:6,.0f} MB  {outcome}"


def main() -> None:
    for name, write in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, "input"))
            print(f"{name:<20} {capped_inspect(Path(folder, 'input'), options=('--guess',))}", flush=True)


if __name__ == "__main__":
    main()
