"""`test`: pytest, since Django's own runner would find none of these tests and report success."""

import argparse
import os
import subprocess
import sys

from attribution.records.errors import InputError
from attribution.records.messages import Message, say
from dashboard import paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("only", nargs="*", help=say("help.test_only"))
    parser.add_argument("--all", action="store_true", help=say("help.test_all"))


def run(args: argparse.Namespace) -> int:
    if paths.INSTALLED:
        raise InputError(Message("command.no_tests"))
    command = [sys.executable, "-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "worksteal"]
    command += [*args.only, *["--all"] * args.all]
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    return min(subprocess.run(command, cwd=paths.ROOT, env=environment).returncode, 1)
