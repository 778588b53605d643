"""What a comparison of two runs finds and what it invents, with one value made 10% slower or faster.

The first table's pairs are two real timings of one sweep. The second's are other sweeps, timed again by drawing each
configuration's change from those of the real matmul pair. Every run goes through the review of its timings.
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from attribution.comparison.build import Comparer
from attribution.comparison.pairing import NamedRun
from attribution.comparison.report import Difference
from attribution.readers.options import ReadOptions
from attribution.records.trials import Floats, Trials
from attribution.records.values import Value
from attribution.retrospective.tuning import TuningRun
from attribution.timing.noise import TIE
from benchmarks.searches import load_sweep
from dashboard.examples import DATA

Twins = tuple[Trials, Trials]  # one workload twice, with the same configuration in each row
Plant = tuple[str, Value, float]
SIZES: dict[str, tuple[int | None, bool]] = {  # trials in each run, and whether they are the same ones
    "whole": (None, True),
    "100 shared": (100, True),
    "30 shared": (30, True),
    "100 apart": (100, False),
}


def recorded(name: str) -> Twins:
    old, new = (load_sweep(DATA / f"recorded/{name}{tail}.csv", None, ReadOptions()) for tail in ("", "-rerun"))
    again = new.workloads[0]
    first = old.by_key[again.key]
    return old.trials.take(first.rows), new.trials.take(again.rows)


def scaled(trials: Trials, factor: Floats) -> Trials:
    repeats_us = None if trials.repeats_us is None else trials.repeats_us * factor[:, None]
    return replace(trials, time_us=trials.time_us * factor, repeats_us=repeats_us)


def retimed(paths: list[Path]) -> Callable[[np.random.Generator], Twins]:
    old, new = recorded("matmul")
    ratios = (new.time_us / old.time_us)[old.ran]
    workloads = [one for path in paths for one in load_sweep(path, None, ReadOptions()).workloads]

    def draw(rng: np.random.Generator) -> Twins:
        workload = workloads[rng.integers(len(workloads))]
        trials = workload.trials.take(workload.rows)
        return trials, scaled(trials, rng.choice(ratios, len(trials)))

    return draw


def planted(trials: Trials, size: float, rng: np.random.Generator) -> tuple[Trials, Plant]:
    tuned = {name: np.unique(column.codes[trials.ran]) for name, column in trials.params.items()}
    name = str(rng.choice([name for name, codes in tuned.items() if len(codes) > 1]))
    code, factor = rng.choice(tuned[name]), 1 + size * rng.choice([-1, 1])
    column = trials.params[name]
    return scaled(trials, np.where(column.codes == code, factor, 1)), (name, column.levels[code], math.log(factor))


def compared(old: Trials, new: Trials) -> Difference:
    return Comparer(NamedRun("old", TuningRun(old)), NamedRun("new", TuningRun(new))).comparison().workloads[0]


def outcomes(twins: Twins, size: float, trials: int | None, same: bool, rng: np.random.Generator) -> Iterator[str]:
    old, again = twins
    new, plant = planted(again, size, rng)
    rows = [np.sort(rng.permutation(len(old))[:trials]) for _ in range(2)]
    before, after = old.take(rows[0]), rows[not same]
    found = compared(before, new.take(after))
    is_right = [(move.param, move.value, move.log_change > 0) == (*plant[:2], plant[2] > 0) for move in found.moved]
    yield from ["found"] * any(is_right) + ["false"] * (not all(is_right))
    yield from ["false if unchanged"] * bool(compared(before, again.take(after)).moved)
    loss = float(new.time_us[rows[0][np.nanargmin(before.time_us)]] / np.nanmin(new.time_us[after]) - 1)
    yield from ["decided"] * (found.decision != "unsure")
    yield from ["wrongly"] * {"keep": loss > 2 * TIE, "retune": loss < TIE / 2}.get(found.decision, False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.comparison", description=__doc__)
    parser.add_argument("sweeps", nargs="*", type=Path, help="whole sweeps for the second table")
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--change", type=float, default=0.1)
    parser.add_argument("--only", choices=SIZES)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    real = [recorded("matmul"), recorded("conv2d")]
    sources = {"real reruns": lambda rng: real[rng.integers(2)]} | (
        {"retimed": retimed(args.sweeps)} if args.sweeps else {}
    )
    for source, draw in sources.items():
        for name in [args.only] if args.only else SIZES:
            rng, counts = np.random.default_rng(args.seed), Counter[str]()
            for _ in range(args.pairs):
                counts.update(outcomes(draw(rng), args.change, *SIZES[name], rng))
            shares = (
                f"{one} {counts[one] / args.pairs:.1%}"
                for one in ("found", "false", "false if unchanged", "decided", "wrongly")
            )
            print(f"{source:12} {name:11}", *shares, sep="  ", flush=True)


if __name__ == "__main__":
    main()
