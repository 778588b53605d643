"""From file to answer through the command line, the API and the browser, and then every page, at several sizes."""

import argparse
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.analysis import GENERATED_BASELINE, MATMUL_BASELINE, generated, measure
from benchmarks.member import Member, fresh_site
from benchmarks.pages import browser_of, slowest
from benchmarks.servers import RETROTUNE, Site, wait_until
from dashboard.examples import DATA
from dashboard.jobs.lanes import Lane

DRAWN = "[data-chart][data-state=drawn]"
MORE_RUNS = """
import uuid
from dashboard.runs.models import Report, Run
run = Run.objects.get(title="small")
report, operator = run.current_report, run.operators.get()
runs = Run.objects.bulk_create(
    Run(team=run.team, title=f"copy {n}", search_text=run.search_text) for n in range(%d - Run.objects.count())
)
kept = {name: getattr(report, name) for name in "team kind headline summary inputs schema_version speedup".split()}
for copy, made in zip(runs, Report.objects.bulk_create(Report(run=copy, number=1, **kept) for copy in runs)):
    copy.current_report = made
Run.objects.bulk_update(runs, ["current_report"], 500)
operator.runs.add(*runs)
"""


@dataclass(frozen=True)
class Case:
    title: str
    files: list[Path]
    baseline: str = ""
    command: str = "analyze"

    @property
    def options(self) -> dict[str, str]:
        return {"baseline": self.baseline, "device": "H100 SXM"} if self.baseline else {}


def many_files(folder: Path) -> list[Path]:
    """One sweep, in pieces of 12 trials."""
    folder.mkdir()
    header, *rows = Path(generated(folder.parent, 125, 2)).read_text().splitlines(keepends=True)
    for start in range(0, len(rows), 12):
        (folder / f"{start:05}.csv").write_text("".join([header, *rows[start : start + 12]]))
    return sorted(folder.iterdir())


def cases(folder: Path, large: bool) -> Iterator[Case]:
    yield Case("small", [DATA / "published/ascend-conv2d.csv"])
    yield Case("36,864 trials", [DATA / "recorded/matmul.csv"], MATMUL_BASELINE)
    yield Case("four traces", sorted(DATA.glob("recorded/resnet50-*")), command="compare")
    yield Case("2,000 files", many_files(folder / "many"), GENERATED_BASELINE)
    sizes = {"241,632 trials": (1, 2517), "1,300 shapes": (1300, 2)}
    sizes |= {"2.4 million trials": (1, 25170), "13,000 shapes": (13000, 2)} if large else {}
    for title, size in sizes.items():
        yield Case(title, [Path(generated(folder, *size))], GENERATED_BASELINE)


def through_command_line(case: Case) -> float:
    options = [part for name, value in case.options.items() for part in (f"--{name}", value)]
    return measure([*RETROTUNE, case.command, *map(str, case.files), *options, "--json"], rounds=1).wall_s


def through_api(member: Member, case: Case) -> tuple[float, str]:
    files = {path.name: path.read_bytes() for path in case.files}
    start = time.perf_counter()
    run_id = member.upload(files, title=case.title, operator=case.title, **case.options).json()["id"]
    if error := member.finished(run_id)["error"]:
        raise SystemExit(error)
    member.report(run_id)
    return time.perf_counter() - start, run_id


def through_browser(page: Page, case: Case) -> float:
    """From the drop to the first drawn chart. No baseline is chosen yet, as for anyone who drops a log."""
    page.goto("/upload/")
    start = time.perf_counter()
    page.set_input_files("input[name=files]", case.files)
    page.wait_for_url("**/reports/**")
    page.locator("[data-chart]").first.scroll_into_view_if_needed()
    page.wait_for_selector(DRAWN)
    return time.perf_counter() - start


def first_chart(page: Page, url: str) -> float:
    start = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.locator("[data-chart]").first.scroll_into_view_if_needed()
    page.wait_for_selector(DRAWN)
    return time.perf_counter() - start


def worker_peak(site: Site, before: list[int]) -> str:
    if site.job_processes != before:
        return "large enough for the process to be replaced"
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in before]
    peak_kb = max(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) for status in statuses)
    return f"{peak_kb / 1024:.0f} MB"


def time_case(site: Site, member: Member, page: Page, case: Case) -> None:
    wait_until(lambda: len(site.job_processes) == 2 * len(Lane), "the worker did not start")
    workers = site.job_processes
    command_s, browser_s = through_command_line(case), through_browser(page, case)
    page.goto("about:blank")
    site.wait_for_rest()
    member.http.delete(f"/api/v1/runs/{member.http.get('/api/v1/runs').json()['items'][0]['id']}")  # and its cache
    site.wait_for_rest()
    api_s, run_id = through_api(member, case)
    site.wait_for_rest()
    print(f"{case.title}: command line {command_s:.2f} s, API {api_s:.2f} s, browser {browser_s:.2f} s")
    print(slowest(member, [f"/runs/{run_id}/", f"/api/v1/runs/{run_id}", f"/api/v1/runs/{run_id}/report"]))
    drawn_s = first_chart(page, f"/runs/{run_id}/")
    print(f"  first chart drawn after {drawn_s:.2f} s; worker peak {worker_peak(site, workers)}", flush=True)
    page.goto("about:blank")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="add 2.4 million trials and 13,000 shapes")
    large = parser.parse_args().large
    with fresh_site() as (site, member), browser_of(member) as page:
        for case in cases(site.folder, large):
            time_case(site, member, page, case)
        small = site.python("from dashboard.runs.models import Run; print(Run.objects.get(title='small').id)")
        lists = [f"/runs/{small}/", "/", "/?q=copy+99", "/?page=30", "/operators/?q=small", "/api/v1/runs"]
        for count in (1000, 10_000):
            site.python(MORE_RUNS % count)
            print(f"{count:,} runs in a team\n{slowest(member, lists, within='/')}")


if __name__ == "__main__":
    main()
