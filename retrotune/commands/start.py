"""`start`: the web server, a worker and the sweep, in one command."""

import argparse
import gc
import os
import signal
import socket
import sys
from typing import Any

from attribution.records.errors import InputError, os_problem
from attribution.records.messages import Message, say
from retrotune.commands.installation import add_data_option, migrate, open_installation

WEB_THREADS = 8
OBJECTS_PER_PAUSE = 10_000  # charts leave many cycles, and a page would wait for more of them to be collected


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--host", default="127.0.0.1", help=say("help.start_host"))
    add_data_option(parser)
    parser.add_argument("--no-worker", action="store_true", help=say("help.start_no_worker"))


def run(args: argparse.Namespace) -> int:
    if args.host != "127.0.0.1" and not os.environ.get("RETROTUNE_URL"):
        raise InputError(Message("serve.host_needs_url"))
    listener = _listen(args.host, args.port)
    os.environ["RETROTUNE_URL"] = os.environ.get("RETROTUNE_URL") or f"http://127.0.0.1:{listener.getsockname()[1]}"
    open_installation(args)
    migrate()

    from dashboard.jobs.supervisor import supervising

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    with supervising(with_worker=not args.no_worker):
        server = _web_server(listener)
        gc.freeze()  # a full collection that walked every imported module would pause a page for 100 ms
        gc.set_threshold(OBJECTS_PER_PAUSE)
        print(_welcome(), flush=True)
        server.run()
    return 0


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = os_problem(error) if isinstance(error, OSError) else str(error)
        raise InputError(Message("serve.cannot_listen", host=host, port=port, cause=cause)) from error


def _web_server(listener: socket.socket) -> Any:
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.urls import get_resolver
    from waitress import create_server

    from attribution.readers import limits

    application = get_wsgi_application()
    _ = get_resolver().reverse_dict  # imports every view now, not during the first request
    # An https address means that a proxy in front ends TLS; it must pass the visitor's address on.
    proxy = {"url_scheme": "https", "trusted_proxy": "*", "trusted_proxy_headers": {"x-forwarded-for"}}
    return create_server(
        application,
        sockets=[listener],
        threads=WEB_THREADS,
        connection_limit=500,
        asyncore_use_poll=True,
        max_request_body_size=limits.FILE_BYTES,
        ident="Retrotune",
        **(proxy if settings.SITE_URL.startswith("https:") else {}),
    )


def _welcome() -> str:
    from django.conf import settings

    from dashboard.teams.first_run import setup_link

    lines = [say("serve.running", url=settings.SITE_URL, folder=settings.DATA_DIR)]
    if link := setup_link():
        lines += ["", say("serve.first_account"), f"  {link}"]
    return "\n".join(lines)
