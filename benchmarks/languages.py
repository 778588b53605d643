"""What a second language costs: the same commands and pages in Chinese, in English, and in 0.1.0, which had only that.

python -m benchmarks.languages [--released CHECKOUT]
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import pandas as pd

from attribution.text.language import CHINESE, ENGLISH
from benchmarks.analysis import MATMUL_BASELINE, in_turns
from benchmarks.member import fresh_site
from benchmarks.pages import Load, crawl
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


@contextmanager
def site_with_report(released: Path | None) -> Iterator[Callable[[], Iterator[Load]]]:
    """Gives a function that loads every page of the report once more."""
    with fresh_site(released) as (site, member):
        run = member.upload({SWEEP.name: SWEEP.read_bytes()}, baseline=MATMUL_BASELINE, device="H100 SXM").json()["id"]
        member.finished(run)
        site.wait_for_rest()
        yield partial(crawl, member, ["/", f"/runs/{run}/"], "/(reports|runs)/.")


def page_times(released: str | None) -> pd.DataFrame:
    """The least time of each kind of page and chart of a report, in ms. The sites take turns."""
    loads: list[Load] = []
    with site_with_report(None) as now, site_with_report(Path(released)) if released else nullcontext(list) as old:
        for _ in range(ROUNDS):
            loads += now()
            loads += [load._replace(language="0.1.0") for load in old() if load.language == ENGLISH]
    shown = pd.DataFrame(loads).query("group != 'download'")
    return shown.pivot_table("ms", index="kind", columns="language", aggfunc="min")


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
