"""Kill the worker, the web process and Redis during 100 uploads, and browse with 20 people while 5 upload.

With --small-disk, an empty folder on a file system of a few hundred MB, that disk is filled once too. Linux only.
"""

import argparse
import json
import math
import os
import re
import signal
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from benchmarks.member import Member
from benchmarks.servers import Postgres, Redis, Site, children, wait_until
from dashboard.examples import DATA

UPLOADS, UPLOADERS, READERS = 100, 5, 20
Harm = Callable[[], None]
ENDINGS = """
import collections, json
from dashboard.jobs.models import Job
from dashboard.runs.models import Report
jobs = Job.objects.filter(kind="analyse_run")
print(json.dumps({
    "unfinished": Job.objects.filter(state__in=["queued", "running"]).count(),
    "started twice": jobs.filter(attempt=2).count(),
    "most reports of one run": max(collections.Counter(Report.objects.values_list("run", flat=True)).values()),
}))
"""


def log_of(number: int) -> dict[str, bytes]:
    """Its speedup is 2 + number, so that each report shows which upload it came from."""
    rows = [
        f"{size},{block},{warps},{(block, warps) == (1, 1)},{size * (2 + number if block == 1 else 1)}"
        for size in range(100, 140)
        for block in (1, 2)
        for warps in (1, 2)
    ]
    return {f"log{number}.csv": "\n".join(["size,block_m,num_warps,baseline,time_us", *rows]).encode()}


def upload_through(member: Member, harms: list[Harm]) -> tuple[dict[int, str], Counter[str]]:
    """The accepted uploads by number, and what the others were told. A refused one is sent again, as a person would."""
    accepted: dict[int, str] = {}
    refusals: Counter[str] = Counter()

    def send(number: int) -> None:
        for _ in range(200):
            try:
                response = member.upload(log_of(number))
                if response.is_success:
                    accepted[number] = response.json()["id"]
                    return time.sleep(1)
                refusals[f"{response.status_code} {response.text[:60]}"] += 1
            except httpx.TransportError:
                refusals["no answer"] += 1
            time.sleep(0.5)
        raise TimeoutError(f"upload {number} was never accepted")

    with ThreadPoolExecutor(UPLOADERS) as pool:
        sent = pool.map(send, range(UPLOADS))
        for at, harm in enumerate(harms, 1):
            due = at * UPLOADS // (len(harms) + 1)
            wait_until(lambda due=due: len(accepted) >= due, "the uploads stalled")  # type: ignore[misc]
            harm()
        list(sent)
    return accepted, refusals


def judge(title: str, site: Site, harms: list[Harm]) -> None:
    member = Member(site)
    accepted, refusals = upload_through(member, harms)
    failed = {run_id: status["error"] for run_id in accepted.values() if (status := member.finished(run_id))["error"]}
    for run_id in failed:
        member.submit(re.findall(r"/jobs/[\w-]+/retry/", member.http.get(f"/runs/{run_id}/").text)[0])
    right = sum(
        member.finished(run_id)["status"] == "done"
        and math.isclose(member.report(run_id)["workloads"][0]["speedup"], 2 + number)
        for number, run_id in accepted.items()
    )
    wait_until(lambda: not json.loads(site.python(ENDINGS))["unfinished"], "jobs were left unfinished", 300)
    print(f"{title}: {right} of {len(accepted)} accepted uploads have the right report; {site.python(ENDINGS)}")
    print(f"  refused and sent again: {dict(refusals)}\n  failed, then retried: {dict(Counter(failed.values()))}")


def restart_web(site: Site) -> None:
    site.process.kill()
    site.process.wait()
    site.__enter__()


def fill_disk(site: Site) -> None:
    filler = site.folder / "filler"
    with filler.open("wb", buffering=0) as file:
        until = time.monotonic() + 5
        while time.monotonic() < until:
            try:
                file.write(bytes(1 << 20))
            except OSError:
                time.sleep(0.01)
    filler.unlink()


@contextmanager
def folder_on(disk: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=disk) as folder:
        yield Path(folder)


def one_machine(disk: Path | None) -> None:
    with folder_on(disk) as folder, Site(folder) as site:
        wait_until(lambda: site.job_processes, "the worker did not start")
        harms: list[Harm] = [
            lambda: os.kill(site.job_processes[0], signal.SIGKILL),
            lambda: os.kill(children(site.process.pid)[0], signal.SIGKILL),
            lambda: restart_web(site),
        ]
        judge("One machine", site, harms + [lambda: fill_disk(site)] * bool(disk))


def team(disk: Path | None) -> None:
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        folder = stack.enter_context(folder_on(disk))
        site = stack.enter_context(Site(folder, "--no-worker", DATABASE_URL=postgres.url, REDIS_URL=redis.url))
        workers = [site.spawn("worker", "--jobs", "1") for _ in range(2)]

        def stop_workers(how_many: int) -> None:
            for _ in range(how_many):
                with suppress(ProcessLookupError):
                    os.killpg(workers.pop(0).pid, signal.SIGKILL)

        def restart_worker() -> None:
            stop_workers(1)
            workers.append(site.spawn("worker", "--jobs", "1"))

        def restart_redis() -> None:
            redis.__exit__()
            time.sleep(3)
            redis.__enter__()

        stack.callback(stop_workers, 2)
        harms: list[Harm] = [restart_worker, restart_redis, lambda: restart_web(site)]
        judge("PostgreSQL, Redis, two workers", site, harms + [lambda: fill_disk(site)] * bool(disk))


def crowd(seconds: float = 30) -> None:
    sweep = (DATA / "recorded/conv2d.csv").read_bytes()
    with folder_on(None) as folder, Site(folder) as site:
        member, until = Member(site), time.monotonic() + seconds
        first = member.upload({"conv2d.csv": sweep}).json()["id"]
        member.finished(first)
        report = member.report(first)["url"]
        pages = ["/", report, f"{report}trials/", f"/runs/{first}/files/", "/operators/", "/manuals/", "/devices/"]

        def browse(person: int) -> list[tuple[int, float]]:
            seen: list[tuple[int, float]] = []
            while time.monotonic() < until:
                response = member.http.get(pages[(person + len(seen)) % len(pages)])
                seen.append((response.status_code, response.elapsed.total_seconds()))
                time.sleep(0.5)
            return seen

        def upload(person: int) -> list[str]:
            ended: list[str] = []
            while time.monotonic() < until:
                sent = member.upload({"conv2d.csv": sweep + b"\n" * (person + UPLOADERS * len(ended))})
                ended.append(member.finished(sent.raise_for_status().json()["id"])["status"])
            return ended

        with ThreadPoolExecutor(READERS + UPLOADERS) as pool:
            browsing, uploading = pool.map(browse, range(READERS)), pool.map(upload, range(UPLOADERS))
            views, uploads = [view for seen in browsing for view in seen], Counter(sum(uploading, []))  # noqa: RUF017
        errors = site.log.read_text().count("ERROR")
        median = statistics.median(elapsed for _, elapsed in views)
        print(
            f"{READERS} browse while {UPLOADERS} upload, on SQLite: page statuses {dict(Counter(s for s, _ in views))},"
        )
        print(f"  median {median * 1000:.0f} ms; uploads {dict(uploads)}; {errors} errors logged")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small-disk", type=Path, metavar="DIR")
    parser.add_argument("--only", choices=["one-machine", "team", "crowd"])
    args = parser.parse_args()
    parts = {"one-machine": lambda: one_machine(args.small_disk), "team": lambda: team(args.small_disk), "crowd": crowd}
    for name, part in parts.items():
        if args.only in (None, name):
            part()


if __name__ == "__main__":
    main()
