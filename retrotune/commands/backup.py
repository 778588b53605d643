"""`backup`: everything stored, in one archive."""

import argparse
from pathlib import Path

from attribution.records.errors import InputError, os_problem
from attribution.records.messages import Message, say
from retrotune.commands.installation import add_data_option, open_installation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path, metavar="OUT.zip")
    add_data_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.archive.exists():
        raise InputError(Message("serve.backup_exists", file=str(args.archive)))
    open_installation(args)

    from dashboard.backups.writing import write_backup

    try:
        write_backup(args.archive)
    except OSError as error:
        raise InputError(Message("serve.not_backed_up", file=str(args.archive), cause=os_problem(error))) from error
    print(say("serve.backed_up", file=args.archive, size=args.archive.stat().st_size))
    return 0
