"""`example`: tune a real kernel on this CPU, then measure what each change bought."""

import argparse
import random
import shlex
import shutil
import sys
from itertools import product
from pathlib import Path
from typing import Any

from attribution.records.csv_text import to_csv
from attribution.records.errors import InputError, about_file, os_problem
from attribution.records.messages import Message, say
from retrotune.commands import measure
from retrotune.commands.output import write_file
from retrotune.example import blur

SPACE: dict[str, list[Any]] = {
    "rows": [1024, 256, 64, 32, 16],
    "columns": [64, 128, 256, 1024],
    "separable": [False, True],
    "in_place": [False, True],
}
FOLDER = "retrotune-example"
TRIALS, BUDGET, MINUTES = 24, 48, 0.6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=FOLDER, help=say("help.example_folder", folder=FOLDER))


def run(args: argparse.Namespace) -> int:
    script, log = args.folder / "blur.py", args.folder / "tuning.csv"
    if not log.exists():
        _make(args.folder, script)
        print(say("measure.example_tuning", count=TRIALS, file=str(log)), file=sys.stderr)
        write_file(log, _tuned())
    command = shlex.join([sys.executable, str(script)]) + "".join(f" {{{name}}}" for name in SPACE)
    arguments = [str(log), "--params", ",".join(SPACE), "--run", command, "--out", str(args.folder / "measured.csv")]
    arguments += ["--budget", str(BUDGET), "--minutes", str(MINUTES)]
    print(say("measure.example_measuring", command=shlex.join(["retrotune", "measure", *arguments])), file=sys.stderr)
    parser = argparse.ArgumentParser()
    measure.add_arguments(parser)
    return measure.run(parser.parse_args(arguments))


def _make(folder: Path, script: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not script.exists():
            shutil.copyfile(blur.__file__, script)
    except OSError as error:
        raise InputError(about_file(str(folder), Message("measure.cannot_write", cause=os_problem(error)))) from error


def _tuned() -> str:
    """A random search, after the baseline: each parameter's first value."""
    baseline, *others = product(*SPACE.values())
    configs = [baseline, *random.Random(0).sample(others, TRIALS - 1)]
    rows = [[*config, config == baseline, round(blur.time_us(*config), 1)] for config in configs]
    return to_csv([*SPACE, "is_baseline", "time_us"], rows)
