"""What a second language costs: the same commands and pages in Chinese, in English, and in 0.1.0, which had only that.

python -m benchmarks.languages [--released CHECKOUT]
"""

import argparse
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pandas as pd

from attribution.text.language import CHINESE, ENGLISH
from benchmarks.analysis import MATMUL_BASELINE, in_turns
from benchmarks.member import fresh_site
from benchmarks.pages import crawl
from benchmarks.servers import RETROTUNE
from benchmarks.traces import versions_of
from dashboard.examples import DATA

SWEEP = DATA / "recorded/matmul.csv"
COMMANDS: dict[str, list[str | Path]] = {
    "analyze, 7 trials": ["analyze", DATA / "published/ascend-conv2d.csv"],
    "analyze, 36,864 trials": ["analyze", SWEEP, "--baseline", MATMUL_BASELINE],
    "recommend": ["recommend", SWEEP, "--for", "M=768,N=768,K=3072"],
    "compare, two traces": ["compare", *sorted(DATA.glob("recorded/resnet50-[12]-*"))],
}
ROUNDS = 7


def command_times(released: str | None) -> pd.DataFrame:
    """The least CPU time of each, in ms."""
    rows = {}
    for title, arguments in COMMANDS.items():
        words = list(map(str, arguments))
        commands = {name: [*RETROTUNE, *words, "--lang", name] for name in (CHINESE, ENGLISH)}
        commands |= {"0.1.0": [*versions_of(released)["0.1.0"], *words]} if released else {}
        rows[title] = {name: 1000 * cost.cpu_s for name, cost in in_turns(commands, ROUNDS).items()}
    return pd.DataFrame(rows).T


def page_times(released: str | None) -> pd.DataFrame:
    """The least time of each kind of page and chart of a report, in ms. The sites take turns."""
    with ExitStack() as stack:
        crawls = []
        for checkout in [None, *([Path(released)] if released else [])]:
            site, member = stack.enter_context(fresh_site(checkout))
            run = member.upload({SWEEP.name: SWEEP.read_bytes()}, baseline=MATMUL_BASELINE, device="H100 SXM").json()
            member.finished(run["id"])
            site.wait_for_rest()
            crawls.append((checkout, partial(crawl, member, ["/", f"/runs/{run['id']}/"], "/(reports|runs)/.")))
        loads = [
            load._replace(language="0.1.0") if checkout else load
            for checkout, loads_of in crawls * ROUNDS
            for load in loads_of()
            if load.group != "download" and (load.language == ENGLISH or not checkout)
        ]
    return pd.DataFrame(loads).pivot_table("ms", index="kind", columns="language", aggfunc="min")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released", metavar="CHECKOUT", help="a checkout of 0.1.0")
    released = parser.parse_args().released
    times, pages = command_times(released), page_times(released)
    own, shared = pages[[CHINESE, ENGLISH]].dropna(), pages.dropna()
    times.loc[f"{len(own)} pages and charts"] = own.mean()
    if released:
        times.loc[f"the {len(shared)} that 0.1.0 had"] = shared.mean()
    ratios = times.drop(columns=CHINESE).rdiv(times[CHINESE], axis="index").add_prefix("Chinese over ")
    print(times.round(1).join(ratios.round(2)).to_string())


if __name__ == "__main__":
    main()
