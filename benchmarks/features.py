"""Each feature through Python, the command line, the API and the browser, on a small and a large input.

Python's imports are done beforehand. The API's and the browser's times run from the request to the finished answer.
"""

import argparse
import pkgutil
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from queue import Queue
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Page

import attribution
import retrotune
from benchmarks.analysis import GENERATED_BASELINE, write_sweep
from benchmarks.member import Member, fresh_site
from benchmarks.pages import browser_of, slowest
from benchmarks.servers import RETROTUNE, Site

SIZES = {"small": 4, "large": 1300}  # shapes of 192 trials
DEVICES = ["H100 SXM", "A100 SXM 80GB", "MI300X", "L40S"]
COUNTERS = ["GRBM_GUI_ACTIVE", "SQ_VALU_MFMA_BUSY_CYCLES", "SQ_INSTS_VALU_MFMA_MOPS_F16", "FETCH_SIZE", "WRITE_SIZE"]
WITH_BASELINE = {"baseline": GENERATED_BASELINE}
RULING = "M=16,N=64,K=128,block_m=128,block_n=128: the GPU was shared"
REPORT = re.compile(r"/reports/[\w-]+/(\?|$)")
NOTICES: Queue[bytes] = Queue()


class Chat(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        NOTICES.put(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *said: Any) -> None:
        pass


class Tour:
    """Later features use the runs of earlier ones."""

    def __init__(self, site: Site, member: Member, page: Page, size: str) -> None:
        self.site, self.member, self.page, self.size, self.shapes = site, member, page, size, SIZES[size]
        write_sweep(site.folder / "sweep.csv", self.shapes, 2)
        self.sweep, self.random = pd.read_csv(site.folder / "sweep.csv"), np.random.default_rng(1)
        self.log = self._saved("matmul", self.sweep.assign(device=DEVICES[0]))
        self.first_pages: list[list[str]] = []
        self.run, self.times = "", dict[str, float]()

    def report(self) -> None:
        self._offline("analyze", self.log, **WITH_BASELINE)
        with self._timed("API"):
            self.run = self._pushed(self.log, **WITH_BASELINE)
        with self._timed("browser"):
            self.page.goto(f"/runs/{self.run}/")

    def chinese(self) -> None:
        retrotune.set_language("zh")
        with self._timed("Python"):
            str(retrotune.analyze(self.log, baseline=GENERATED_BASELINE))
        retrotune.set_language("en")
        with self._timed("command"):
            _command("analyze", self.log, "--lang=zh", f"--baseline={GENERATED_BASELINE}")
        with self._timed("API"):
            self.member.http.get(f"/api/v1/runs/{self.run}/report?lang=zh").raise_for_status()
        with self._timed("browser"):
            self.page.goto(f"/runs/{self.run}/?lang=zh")
        self.page.goto("/?lang=en")

    def column_question(self) -> None:
        """The question and then the answer."""
        log, other = (
            self._saved(name, self.sweep.rename(columns={"M": name + self.size})) for name in ("atoms", "cells")
        )
        shape = f"atoms{self.size},N,K"
        with self._timed("Python"):
            with suppress(retrotune.AmbiguousInput):
                retrotune.analyze(log)
            retrotune.analyze(log, shape=shape)
        with self._timed("command"):
            _command("analyze", log, status=2)
            _command("analyze", log, "--shape", shape)
        with self._timed("API"):
            self._changed(self._pushed(log, "question"), shape=shape)
        self.page.goto("/upload/")
        with self._timed("browser"):
            self.page.set_input_files("input[name=files]", other)
            self._press("form[data-mapping] .primary")

    def set_aside(self) -> None:
        self._offline("analyze", self.log, set_aside=RULING, **WITH_BASELINE)
        with self._timed("API"):
            self._changed(self.run, set_aside=[RULING])
        self.page.goto(f"{self._report_url()}trials/100/set-aside/")
        self.page.fill("[name=reason]", "The GPU was shared")
        with self._timed("browser"):
            self._press("form.card .primary")

    def restore(self) -> None:
        with self._timed("API"):
            self._changed(self.run, restore=[RULING])

    def missing_fact(self) -> None:
        """The roofs, once the dtype is given."""
        self._offline("analyze", self.log, dtype="fp16", **WITH_BASELINE)
        self.page.goto(self._report_url())
        self.page.goto(self._link("a[href$='/fact/']"))
        self.page.fill("[name=value]", "bf16")
        with self._timed("browser"):
            self._press("form.card .primary")
        with self._timed("API"):
            self._changed(self.run, dtype="fp16")

    def what_if(self) -> None:
        asked = self.sweep.drop(columns="time_us")[:1].assign(block_k=256)
        with self._timed("Python"):
            retrotune.predict(self.log, asked)
        with self._timed("command"):
            _command("predict", self.log, "--configs", self._saved("asked", asked))
        self.page.goto(self._report_url())
        with self._timed("browser"):
            self.page.evaluate("document.getElementById('what-if').scrollIntoView()")
            self.page.wait_for_function("() => document.getElementById('what-if-answer')")

    def compare_runs(self) -> None:
        again = self._saved("again", self._retimed(self.sweep).assign(device=DEVICES[0]))
        self._offline("compare", self.log, again, **WITH_BASELINE)
        new = self._pushed(again, operator=self.log.stem, dtype="fp16")
        with self._timed("API"):
            self._awaited(self.member.http.post("/api/v1/compare", json={"old": self.run, "new": new}).json()["id"])
        self.page.goto(f"/runs/{new}/compare/")
        with self._timed("browser"):
            self._press(f"form:has([name=new][value='{self.run}']) button")

    def across_devices(self) -> None:
        part = self.sweep[: 192 * max(self.shapes // len(DEVICES), 2)]
        log = self._saved("devices", pd.concat(self._retimed(part).assign(device=name) for name in DEVICES))
        self._offline("transfer", log)
        with self._timed("API"):
            self._pushed(log)
            self.site.wait_for_rest()
        self.page.goto(f"/operators/?q={log.stem}")
        operator = self._link("main a[href^='/operators/']").partition("?")[0]
        with self._timed("browser"):
            self.page.goto(f"{operator}devices/")

    def when_to_stop(self) -> None:
        write_sweep(self.site.folder / "space.csv", 1, 2 * self.shapes)
        search = pd.read_csv(self.site.folder / "space.csv").sample(frac=0.5, random_state=0)
        log = self._saved("search", search.assign(trial=range(len(search))))
        self._offline("analyze", log)
        self._uploaded(log)

    def amd_profile(self) -> None:
        launches = pd.DataFrame({"Dispatch_Id": range(15 * self.shapes), "Agent_Id": "Agent 1", "Grid_Size": 262144})
        start = launches.Dispatch_Id * 2_000_003 + 10**15
        launches["Kernel_Name"] = "kernel_" + (launches.Dispatch_Id % 50).astype(str)
        launches = launches.assign(Workgroup_Size=256, Start_Timestamp=start, End_Timestamp=start + 1_000_000)
        counters = pd.DataFrame({"Counter_Name": COUNTERS, "Counter_Value": [1.6e7, 1e9, 2e8, 1e6, 5e4]})
        profile = self._saved("counter_collection", launches.merge(counters, how="cross"))
        self._offline("compare", profile, device="MI300X")
        self._uploaded(profile, device="MI300X")

    def manual(self) -> None:
        """Drafting it."""
        self.page.goto(self._report_url())
        with self._timed("browser"):
            self.page.locator("form[action^='/manuals/from/'] button").first.dispatch_event("click")
            self.page.wait_for_url("**/draft/")
        self.first_pages.append([self.page.url.removeprefix(self.site.url)])

    def notice(self) -> None:
        """From asking for a review to the webhook's call."""
        with self._timed("browser"):
            self.page.click("form[action$='/submit/'] .primary")
            NOTICES.get(timeout=60)

    @contextmanager
    def _timed(self, interface: str) -> Iterator[None]:
        self.site.wait_for_rest()
        start = time.perf_counter()
        yield
        self.times[interface] = time.perf_counter() - start

    def _offline(self, name: str, *logs: Path, **options: str) -> None:
        with self._timed("Python"):
            str(getattr(retrotune, name)(*logs, **options))
        with self._timed("command"):
            _command(name, *logs, *(f"--{key.replace('_', '-')}={value}" for key, value in options.items()))

    def _uploaded(self, file: Path, **options: str) -> None:
        with self._timed("API"):
            self._pushed(file, "done", **options)
        file.write_text(file.read_text() + "\n")  # or it is known again
        self.page.goto("/upload/")
        with self._timed("browser"):
            self.page.set_input_files("input[name=files]", file)
            self.page.wait_for_url(REPORT)

    def _link(self, selector: str) -> str:
        return self.page.locator(selector).first.get_attribute("href") or ""

    def _saved(self, name: str, table: pd.DataFrame) -> Path:
        table.to_csv(path := self.site.folder / f"{self.size}_{name}.csv", index=False)
        return path

    def _retimed(self, sweep: pd.DataFrame) -> pd.DataFrame:
        tilt = sweep.block_m ** self.random.uniform(-0.2, 0.2)
        return sweep.assign(time_us=(sweep.time_us * tilt * self.random.lognormal(0, 0.02, len(sweep))).round(3))

    def _pushed(self, file: Path, ending: str = "done", **options: str) -> str:
        options = {"operator": file.stem} | options
        return self._awaited(self.member.upload({file.name: file.read_bytes()}, **options).json()["id"], ending)

    def _changed(self, run: str, **options: object) -> None:
        self.member.http.patch(f"/api/v1/runs/{run}", json=options).raise_for_status()
        self._awaited(run)

    def _awaited(self, run: str, ending: str = "done") -> str:
        status = self.member.finished(run)
        assert status["status"] == ending, status
        if ending == "done" and (first := [f"/runs/{run}/", f"/api/v1/runs/{run}/report"]) not in self.first_pages:
            self.first_pages.append(first)
        return run

    def _report_url(self) -> str:
        return self.member.report(self.run)["url"]

    def _press(self, button: str) -> None:
        self.page.locator(button).first.click()
        self.page.wait_for_url(REPORT)


FEATURES = [name for name in vars(Tour) if not name.startswith("_")]


def _command(*arguments: object, status: int = 0) -> None:
    done = subprocess.run([*RETROTUNE, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr


@contextmanager
def _chat_host() -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), Chat) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def _times(tour: Tour, feature: str) -> str:
    tour.times.clear()
    getattr(tour, feature)()
    return ", ".join(f"{interface} {seconds:.2f} s" for interface, seconds in tour.times.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    sizes = parser.parse_args().sizes
    for module in pkgutil.walk_packages(attribution.__path__, "attribution."):
        pkgutil.resolve_name(module.name)
    with (
        _chat_host() as chat,
        fresh_site(RETROTUNE_NOTICE_HOSTS=chat, no_proxy="*") as (site, member),
        browser_of(member) as page,
    ):
        webhook = {"service": "json", "address": f"http://{chat}/", "topics": "review_request", "language": "en"}
        member.submit("/team/notices/", **{f"webhook-{name}": value for name, value in webhook.items()})
        for size in sizes:
            tour = Tour(site, member, page, size)
            for feature in FEATURES:
                print(f"{size} {feature:16} {_times(tour, feature)}", flush=True)
            page.goto("about:blank")
            site.wait_for_rest()
            print(slowest(member, *tour.first_pages, within="/(reports|runs|operators|manuals)/."), flush=True)


if __name__ == "__main__":
    main()
