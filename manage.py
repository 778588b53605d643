#!/usr/bin/env python3
"""Set up .venv on first use, then hand over to the command line. Uses the standard library only."""

import os
import sys
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"


def install(requirements: str, stamp: Path, wanted: str) -> None:
    import fcntl
    import subprocess

    with (ROOT / ".venv.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_current(stamp, wanted):
            return
        print(f"Installing {requirements} into .venv (first use only)...", file=sys.stderr)
        create = (
            []
            if (VENV / "bin" / "pip").exists() and PYTHON.exists()
            else [[sys.executable, "-m", "venv", "--clear", str(VENV)]]
        )
        pip = [str(PYTHON), "-m", "pip", "install", "-q", "--disable-pip-version-check", "-r", str(ROOT / requirements)]
        for step in [*create, pip]:
            # Standard output belongs to the command: with --json it holds one object and nothing else.
            if subprocess.run(step, stdout=sys.stderr).returncode:
                sys.exit("Could not set up .venv; the messages above say why. Run the same command to try again.")
        stamp.write_text(wanted)


def is_current(stamp: Path, wanted: str) -> bool:
    return PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs under whatever python3 is
        sys.exit("Retrotune needs Python 3.11 or newer.")
    requirements = "requirements-dev.txt" if sys.argv[1:2] == ["test"] else "requirements.txt"
    wanted = str(zlib.crc32((ROOT / "requirements.txt").read_bytes() + (ROOT / requirements).read_bytes()))
    stamp = VENV / f"{requirements}.stamp"
    if not is_current(stamp, wanted):
        install(requirements, stamp, wanted)
    if Path(sys.prefix).resolve() != VENV.resolve():
        os.execv(PYTHON, [str(PYTHON), str(ROOT / "manage.py"), *sys.argv[1:]])

    from dashboard.cli import main as run

    run()


if __name__ == "__main__":
    main()
