"""The site under load: small uploads behind large ones and in a flood, a second worker, restarts, disk and exports."""

import argparse
import itertools
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.analysis import GENERATED_BASELINE, MATMUL_BASELINE, write_sweep
from benchmarks.member import fresh_site
from benchmarks.reliability import log_of
from benchmarks.servers import Postgres, Redis, Site, children, wait_until
from dashboard.examples import DATA

CLIENTS, REST_S = 8, 5
BASELINE = f"{GENERATED_BASELINE},num_stages=1,group_m=1"
ANALYSES = "FROM jobs_job WHERE kind = 'analyse_run'"


def sparse_log(folder: Path) -> bytes:
    """1.6 MB: 1,300 shapes of 30 trials, with seven parameters."""
    write_sweep(folder / "sweep.csv", 1300, 2)
    sweep = pd.read_csv(folder / "sweep.csv")
    drawn = sweep[sweep.index % 192 > 0].groupby(["M", "N", "K"]).sample(29, random_state=0)
    log = pd.concat([sweep[::192], drawn]).sort_index()
    is_baseline = ~log.duplicated(["M", "N", "K"])
    for seed, name in enumerate(["num_stages", "group_m"]):
        log[name] = np.where(is_baseline, 1, np.random.default_rng(seed).integers(1, 5, len(log)))
        log["time_us"] = (log.time_us * (1 + 0.1 / log[name])).round(3)
    return log.assign(dtype="f16").to_csv(index=False).encode()


def four_rows(number: int) -> dict[str, bytes]:
    """Its speedup is 2 + number / 1000."""
    rows = (
        f"block_m,num_warps,baseline,time_us\n1,1,True,{20 + number / 100}\n1,2,False,19\n2,1,False,12\n2,2,False,10\n"
    )
    return {f"log{number}.csv": rows.encode()}


def cpu_s(pid: int) -> float:
    """Of a process and all below it, those that have ended included."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_s, children(pid)))


def behind_large_jobs(released: Path | None) -> str:
    with fresh_site(released) as (site, member):
        numbers, large = itertools.count(), sparse_log(site.folder)

        def small_s() -> float:
            number, start = next(numbers), time.perf_counter()
            run_id = member.upload(four_rows(number), operator=f"small{number}").json()["id"]
            member.finished(run_id)
            taken = time.perf_counter() - start
            assert round(member.report(run_id)["workloads"][0]["speedup"] * 1000) == 2000 + number
            time.sleep(0.3)
            return taken

        idle = statistics.median([small_s() for _ in range(9)][4:])  # each process has then done its imports
        for copy in range(3):
            member.upload({"large.csv": large + b"\n" * copy}, baseline=BASELINE, operator=f"large{copy}")
        busy = [small_s()]
        while site.ask(f"SELECT count(*) {ANALYSES} AND state != 'done'"):  # their storing is the hardest moment
            busy.append(small_s())
        median, most = statistics.median(busy), max(busy)
        return (
            f"idle {idle:.2f} s; {len(busy)} uploads behind three large jobs: median {median:.2f} s "
            f"({median / idle:.1f}x), 9 in 10 within {np.quantile(busy, 0.9):.2f} s, slowest {most:.2f} s"
        )


def flood(released: Path | None, uploads: int) -> str:
    with fresh_site(released) as (site, member):

        def upload(number: int) -> str:
            """Half are of one operator, and each of the others has its own."""
            return member.upload(four_rows(number), operator=f"op{number % 2 * number}").raise_for_status().json()["id"]

        member.finished(upload(uploads))
        start, before = time.perf_counter(), cpu_s(site.process.pid)
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(upload, range(uploads)))
        site.wait_for_rest()
        wall, done = time.perf_counter() - start, cpu_s(site.process.pid)
        time.sleep(REST_S)
        resting = (cpu_s(site.process.pid) - done) / REST_S
        right = site.ask("SELECT count(*) FROM runs_report WHERE abs(speedup - 2 - substr(title, 4) / 1e3) < 1e-4") - 1
        return (
            f"{right} right of {uploads} in {wall:.1f} s, {(done - before) / uploads * 1000:.0f} ms of CPU each; "
            f"then {resting:.0%} of a core"
        )


def backlog_s(released: Path | None, workers: int, uploads: int) -> float:
    """From the end of the first tenth, by when the workers have started, to the end of the last analysis."""
    with ExitStack() as stack:
        servers = {"DATABASE_URL": stack.enter_context(Postgres()).url, "REDIS_URL": stack.enter_context(Redis()).url}
        site, member = stack.enter_context(fresh_site(released, "--no-worker", **servers))
        for number in range(uploads):
            member.upload(log_of(number), operator="one").raise_for_status()
        for _ in range(workers):
            worker = site.spawn("worker", "--jobs", "1")
            stack.callback(worker.wait)
            stack.callback(worker.terminate)
        while site.ask(f"SELECT count(*) {ANALYSES} AND state = 'done'") < uploads:
            time.sleep(1)
        ends = f"SELECT finished {ANALYSES} ORDER BY finished OFFSET {uploads // 10}"
        return float(site.ask(f"SELECT extract(epoch FROM max(finished) - min(finished)) FROM ({ends}) AS ends"))


def second_worker(released: Path | None, uploads: int = 60) -> str:
    one, two = (backlog_s(released, workers, uploads) for workers in (1, 2))
    return f"{one:.1f} s with one worker, {two:.1f} s with two: {one / two:.2f}x"


def restarts(released: Path | None) -> str:
    with fresh_site(released) as (site, member):
        run_id = member.upload({"large.csv": sparse_log(site.folder)}, baseline=BASELINE).json()["id"]
        for _ in range(3):
            wait_until(lambda: member.status(run_id)["status"] != "queued", "the job did not start")
            site.__exit__()
            site.__enter__()
        return f"after three clean restarts the job is {member.finished(run_id)['status']}"


def disk_mb(site: Site) -> float:
    """As `du` counts it, once SQLite has moved its journal into the database."""
    site.ask("PRAGMA wal_checkpoint(TRUNCATE)")
    blocks = {(stat := path.stat()).st_ino: stat.st_blocks for path in (site.folder / "data").rglob("*")}
    return sum(blocks.values()) * 512 / 1e6


def disk(released: Path | None) -> str:
    with fresh_site(released) as (site, member):
        log, sizes = sparse_log(site.folder), [disk_mb(site)]
        run_id = member.upload({"large.csv": log}, baseline=BASELINE).json()["id"]
        site.wait_for_rest()
        sizes.append(disk_mb(site))
        member.submit(f"/runs/{run_id}/device/", device="H100 SXM")
        site.wait_for_rest()
        first, second = np.diff([*sizes, disk_mb(site)])
        reports = site.ask("SELECT count(*) FROM runs_report")
        return f"a log of {len(log) / 1e6:.1f} MB takes {first:.1f} MB, and {second:.1f} MB more with {reports} reports"


def export(released: Path | None) -> str:
    with fresh_site(released) as (site, member):
        files = {"matmul.csv": (DATA / "recorded/matmul.csv").read_bytes()}
        run_id = member.upload(files, baseline=MATMUL_BASELINE).json()["id"]
        site.wait_for_rest()
        url = member.report(run_id)["url"]
        member.http.get(url)
        start = time.perf_counter()
        first = member.http.get(f"{url}export.html", headers={"Accept": "text/html"})
        answered = time.perf_counter() - start
        site.wait_for_rest()
        file = member.http.get(f"{url}export.html") if first.history else first
        ready = time.perf_counter() - start
        return f"answered in {answered * 1000:.0f} ms; {len(file.content) / 1e6:.1f} MB after {ready:.1f} s"


def compare(parts: dict[str, Callable[[Path | None], str]], released: Path | None) -> None:
    for title, part in parts.items():
        print(f"{title}\n  now    {part(None)}", flush=True)
        if released:
            print(f"  0.1.0  {part(released)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released", type=Path, metavar="CHECKOUT", help="a checkout of 0.1.0, to measure beside")
    parser.add_argument("--uploads", type=int, default=2000, help="in the flood; a tenth of it is measured too")
    parser.add_argument(
        "--only", nargs="+", choices=["behind", "tenth", "flood", "workers", "restarts", "disk", "export"]
    )
    args = parser.parse_args()
    parts: dict[str, Callable[[Path | None], str]] = {
        "behind": behind_large_jobs,
        "tenth": lambda released: flood(released, args.uploads // 10),
        "flood": lambda released: flood(released, args.uploads),
        "workers": second_worker,
        "restarts": restarts,
        "disk": disk,
        "export": export,
    }
    compare({name: parts[name] for name in args.only or parts}, args.released)


if __name__ == "__main__":
    main()
