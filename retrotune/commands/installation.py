"""What the commands that open the stored data share."""

import argparse
import os

from attribution.records.messages import say
from attribution.text.language import ENGLISH, speaking


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", metavar="DIR", help=say("help.data"))


def open_installation(args: argparse.Namespace) -> None:
    import django

    if args.data:
        os.environ["RETROTUNE_DATA"] = args.data
    django.setup()


def migrate() -> None:
    from django.conf import settings
    from django.core.management import call_command
    from filelock import FileLock

    with FileLock(settings.DATA_DIR / "migrate.lock"), speaking(ENGLISH):  # what is stored never depends on the locale
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
