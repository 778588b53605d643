"""`recover`: a password link for any account, for whoever runs the server."""

import argparse

from attribution.records.errors import InputError
from attribution.records.messages import Message, say
from retrotune.commands.installation import add_data_option, migrate, open_installation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("username")
    add_data_option(parser)


def run(args: argparse.Namespace) -> int:
    open_installation(args)
    migrate()

    from dashboard.teams.models import User
    from dashboard.teams.recovery import recovery_link

    account = User.objects.filter(username=args.username).first()
    if account is None:
        known = list(User.objects.order_by("username").values_list("username", flat=True)[:50])
        raise InputError(Message("serve.no_account" if known else "serve.no_accounts", name=args.username, known=known))
    print(say("serve.recovery_link", name=str(account), link=recovery_link(account, None)))
    return 0
