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
from attribution.records.errors import InputError
from attribution.retrospective.options import OPTIONS
from retrotune.commands.options import add_options, keywords_of
from retrotune.commands.output import add_json_option, print_json

POLL_S = 0.2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The token comes from RETROTUNE_TOKEN; make one on the team's page."
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="files, folders or archives")
    parser.add_argument("--url", required=True, help="the dashboard's address")
    parser.add_argument("--run", type=UUID, metavar="ID", help="add to this run, and do not start another")
    parser.add_argument("--title")
    parser.add_argument("--step", metavar="NAME", help="make these files one step of a journey")
    parser.add_argument("--wait", type=float, nargs="?", const=600, metavar="SECONDS", help="wait for the report")
    add_json_option(parser)
    add_options(parser, OPTIONS)


def run(args: argparse.Namespace) -> int:
    token = os.environ.get("RETROTUNE_TOKEN", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise InputError(f"Set RETROTUNE_TOKEN to an API token. Make one at {args.url.rstrip('/')}/api-tokens/")
    console = Console(stderr=True)
    try:
        client = httpx.Client(base_url=f"{args.url.rstrip('/')}/api/v1/", headers={"Authorization": f"Bearer {token}"})
        client.timeout = httpx.Timeout(300, connect=10)
        with client, Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            status = _upload(client, args, progress)
            status = _wait(client, status, args.wait, progress) if args.wait else status
            if status.get("refused") and not args.run:
                client.delete(f"runs/{status['id']}")
                raise InputError(status["error"])
    except (httpx.TransportError, httpx.InvalidURL) as error:
        raise InputError(f"{args.url}: the dashboard could not be reached ({error}).") from error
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
            raise InputError(f"{path}: there is no such file, or it cannot be read.")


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
        task = progress.add_task("Uploading", total=int(whole.headers["Content-Length"]))

        def counted() -> Iterator[bytes]:
            assert isinstance(whole.stream, httpx.SyncByteStream)
            for chunk in whole.stream:
                yield chunk
                progress.advance(task, len(chunk))

        return _answer(client.post(address, content=counted(), headers=whole.headers))


def _wait(client: httpx.Client, status: dict[str, Any], seconds: float, progress: Progress) -> dict[str, Any]:
    task, deadline = progress.add_task("Analysing", total=1), time.monotonic() + seconds
    while status["status"] in ("queued", "running"):
        if time.monotonic() > deadline:
            raise InputError(f"The files are stored, but the report was not ready in {seconds:g} s: {status['url']}")
        time.sleep(POLL_S)
        status = _answer(client.get(f"runs/{status['id']}"))
        progress.update(task, completed=status["progress"])
    return status


def _answer(response: httpx.Response) -> dict[str, Any]:
    site = f"{response.url.scheme}://{response.url.netloc.decode()}"
    if response.status_code == httpx.codes.UNAUTHORIZED:
        raise InputError(f"{site}: RETROTUNE_TOKEN is not a token there. It may have been revoked.")
    if not response.headers.get("Content-Type", "").startswith("application/json"):
        raise InputError(f"{site}: it answered {response.status_code} {response.reason_phrase}. Check --url.")
    if not response.is_success:
        raise InputError(f"{site}: {response.json().get('detail', response.reason_phrase)}")
    return response.json()


def _report(status: dict[str, Any], args: argparse.Namespace) -> None:
    problems = [file["message"] for file in status["files"] if file["message"]] if args.wait else []
    if args.wait and status["status"] != "done":
        raise InputError("\n".join(filter(None, [*problems, status["error"], f"The run is at {status['url']}"])))
    for problem in problems:
        print(f"Left out {problem}", file=sys.stderr)
    if args.json:
        print_json({name: status[name] for name in ("id", "url", "status", "headline")})
    else:
        print("\n".join(filter(None, [status["headline"], status["url"]])))
