"""`push`: upload files to a dashboard, as a CI job does."""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from uuid import UUID

import httpx
from rich.console import Console
from rich.progress import Progress

from attribution.readers.files import folder_of, names_of
from attribution.readers.mapping.questions import MAPPING_FILE
from attribution.readers.unpack import UnpackAllowance, files_in
from attribution.records.errors import InputError, about_file
from attribution.records.messages import Message, say
from attribution.retrospective.options import OPTIONS
from attribution.text.language import language
from retrotune.commands.options import add_options, keywords_of
from retrotune.commands.output import add_json_option, print_json

POLL_S = 0.2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = say("help.push_token")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=say("help.push_files"))
    parser.add_argument("--url", required=True, help=say("help.push_url"))
    parser.add_argument("--run", type=UUID, metavar="ID", help=say("help.push_run"))
    parser.add_argument("--title")
    parser.add_argument("--step", metavar="NAME", help=say("help.push_step"))
    parser.add_argument("--wait", type=float, nargs="?", const=600, metavar="SECONDS", help=say("help.push_wait"))
    add_json_option(parser)
    add_options(parser, OPTIONS)


def run(args: argparse.Namespace) -> int:
    token = os.environ.get("RETROTUNE_TOKEN", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise InputError(Message("push.no_token", url=args.url.rstrip("/")))
    console = Console(stderr=True)
    headers, spoken = {"Authorization": f"Bearer {token}"}, {"lang": language.get()}
    try:
        client = httpx.Client(base_url=f"{args.url.rstrip('/')}/api/v1/", headers=headers, params=spoken)
        client.timeout = httpx.Timeout(300, connect=10)
        with client, Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            status = _upload(client, args, progress)
            status = _wait(client, status, args.wait, progress) if args.wait else status
            if status.get("refused") and not args.run:
                client.delete(f"runs/{status['id']}")
                raise InputError(Message.literal(status["error"]))
    except (httpx.TransportError, httpx.InvalidURL) as error:
        raise InputError(Message("push.unreachable", url=args.url, detail=str(error))) from error
    _report(status, args)
    return 0


def _named_files(paths: list[Path]) -> Iterator[tuple[str, Path]]:
    for path, name in zip(paths, names_of(paths), strict=True):
        if path.is_dir():
            yield from (
                (f"{name}/{file.relative_to(path).as_posix()}", file)
                for file in files_in(path, name, UnpackAllowance())
            )
        elif path.is_file() and os.access(path, os.R_OK):
            yield name, path
        else:
            raise InputError(Message("push.no_file", file=str(path)))


def _upload(client: httpx.Client, args: argparse.Namespace, progress: Progress) -> dict[str, Any]:
    beside = dict.fromkeys(folder_of(path) / MAPPING_FILE for path in args.files if not path.is_dir())
    named = [
        *_named_files(args.files),
        *((MAPPING_FILE, path) for path in beside if path.is_file() and path not in args.files),
    ]
    fields = keywords_of(args) | {name: value for name in ("title", "step") if (value := getattr(args, name))}
    with ExitStack() as opened:
        files = [("files", ("file", opened.enter_context(path.open("rb")))) for _, path in named]
        address = f"runs/{args.run}/files" if args.run else "runs"
        whole = client.build_request("POST", address, data=fields | {"paths": [name for name, _ in named]}, files=files)
        task = progress.add_task(say("push.uploading"), total=int(whole.headers["Content-Length"]))

        def counted() -> Iterator[bytes]:
            assert isinstance(whole.stream, httpx.SyncByteStream)
            for chunk in whole.stream:
                yield chunk
                progress.advance(task, len(chunk))

        return _answer(client.post(address, content=counted(), headers=whole.headers))


def _wait(client: httpx.Client, status: dict[str, Any], seconds: float, progress: Progress) -> dict[str, Any]:
    task, deadline = progress.add_task(say("push.analysing"), total=1), time.monotonic() + seconds
    while status["status"] in ("queued", "running"):
        if time.monotonic() > deadline:
            raise InputError(Message("push.late", seconds=seconds, url=status["url"]))
        time.sleep(POLL_S)
        status = _answer(client.get(f"runs/{status['id']}"))
        progress.update(task, completed=status["progress"])
    return status


def _answer(response: httpx.Response) -> dict[str, Any]:
    site = f"{response.url.scheme}://{response.url.netloc.decode()}"
    if response.status_code == httpx.codes.UNAUTHORIZED:
        raise InputError(Message("push.bad_token", site=site))
    if not response.headers.get("Content-Type", "").startswith("application/json"):
        raise InputError(Message("push.not_api", site=site, status=response.status_code, phrase=response.reason_phrase))
    if not response.is_success:
        raise InputError(about_file(site, Message.literal(str(response.json().get("detail", response.reason_phrase)))))
    return response.json()


def _report(status: dict[str, Any], args: argparse.Namespace) -> None:
    problems = [file["message"] for file in status["files"] if file["message"]] if args.wait else []
    if args.wait and status["status"] != "done":
        lines = [*problems, status["error"], Message("push.run_at", url=status["url"])]
        raise InputError(Message("list.lines", of=list(filter(None, lines))))
    for problem in problems:
        print(say("run.left_out", cause=problem), file=sys.stderr)
    if args.json:
        print_json({name: status[name] for name in ("id", "url", "status", "headline")})
    else:
        print("\n".join(filter(None, [status["headline"], status["url"]])))
