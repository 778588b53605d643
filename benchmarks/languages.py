"""What a second language costs: the same commands and pages in Chinese, in English, and in 0.1.0, which had only that.

python -m benchmarks.languages [--released CHECKOUT]
"""

import argparse
from pathlib import Path

import pandas as pd

from attribution.text.language import CHINESE, ENGLISH
from benchmarks.analysis import MATMUL_BASELINE, measure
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
    """The least CPU time of each, in ms. The versions take turns."""
    rows = []
    for title, arguments in COMMANDS.items():
        words = list(map(str, arguments))
        commands = {name: [*RETROTUNE, *words, "--lang", name] for name in (CHINESE, ENGLISH)}
        commands |= {"0.1.0": [*versions_of(released)["0.1.0"], *words]} if released else {}
        rows += [(title, name, 1000 * measure(commands[name], 1).cpu_s) for name in [*commands] * ROUNDS]
    return pd.DataFrame(rows).pivot_table(2, index=0, columns=1, aggfunc="min").rename_axis(index=None, columns=None)


def page_times(released: Path | None = None) -> pd.DataFrame:
    """The least time of each kind of page and chart of a report, in ms."""
    with fresh_site(released) as (site, member):
        run = member.upload({SWEEP.name: SWEEP.read_bytes()}, baseline=MATMUL_BASELINE, device="H100 SXM").json()["id"]
        member.finished(run)
        site.wait_for_rest()
        loads = [load for _ in range(ROUNDS) for load in crawl(member, ["/", f"/runs/{run}/"], "/(reports|runs)/.")]
    return pd.DataFrame(loads).pivot_table("ms", index="kind", columns="language", aggfunc="min").dropna()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released", metavar="CHECKOUT", help="a checkout of 0.1.0")
    released = parser.parse_args().released
    times, pages = command_times(released), page_times()
    times.loc[f"{len(pages)} pages and charts"] = pages.mean()
    if released:
        pages = pages.assign(**{"0.1.0": page_times(Path(released))[ENGLISH]}).dropna()
        times.loc[f"the {len(pages)} that 0.1.0 had"] = pages.mean()
    ratios = times.drop(columns=CHINESE).rdiv(times[CHINESE], axis="index").add_prefix("Chinese over ")
    print(times.round(1).join(ratios.round(2)).to_string())


if __name__ == "__main__":
    main()
