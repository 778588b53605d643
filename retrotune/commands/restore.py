"""`restore`: a backup into an empty installation."""

import argparse
from pathlib import Path

from attribution.records.errors import InputError, os_problem
from attribution.records.messages import Message, say
from retrotune.commands.installation import add_data_option, migrate, open_installation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path, metavar="BACKUP.zip")
    add_data_option(parser)


def run(args: argparse.Namespace) -> int:
    open_installation(args)

    from dashboard.backups.restoring import restore_backup

    try:
        restore_backup(args.archive)
    except OSError as error:
        raise InputError(Message("serve.not_restored", file=str(args.archive), cause=os_problem(error))) from error
    migrate()
    print(say("serve.restored", file=args.archive))
    return 0
