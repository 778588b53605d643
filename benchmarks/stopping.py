"""How often "stop" is said of random and TPE logs drawn from whole sweeps, and as many trials again gain over 5%."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from attribution.experiments.progress import Searches
from attribution.readers.options import ReadOptions
from attribution.records.column import Column
from attribution.records.trials import Trials
from attribution.records.workloads import Workload
from attribution.timing.review import review
from benchmarks.searches import load_sweep, tpe_trials

LENGTHS = {"random": (30, 50, 100, 200, 400, 800), "tpe": (30, 50, 100, 150)}
GAIN = 1.05


def searched(workload: Workload, tuner: str, rng: np.random.Generator) -> Trials:
    """Twice the longest log. What TPE asks for and the sweep lacks is a failed trial."""
    count, order = 2 * LENGTHS[tuner][-1], rng.permutation(len(workload))
    order, codes = (
        tpe_trials(workload, count, rng) if tuner == "tpe" else (order[:count], workload.codes[order[:count]])
    )
    trials = workload.trials.take(workload.rows[order])
    params = {name: Column(own, trials.params[name].levels) for name, own in zip(workload.names, codes.T, strict=True)}
    time_us, failure = (
        np.where(order < 0, np.nan, trials.time_us),
        trials.failure.overlaid(order < 0, "cannot be built"),
    )
    return replace(trials, params=params, time_us=time_us, failure=failure, sequence=None, started_s=None)


def verdicts(trials: Trials, lengths: tuple[int, ...]) -> Iterator[tuple[int, bool, bool]]:
    """For each length of log: whether it is told to stop, and whether going on would have gained."""
    for length in lengths:
        if length < len(trials) and trials.ran[:length].any():
            timing = review(trials.take(np.arange(length)))
            search = Searches(timing).of(timing.workloads[0])
            gains = np.nanmin(trials.time_us[:length]) > GAIN * np.nanmin(trials.time_us[: 2 * length])
            yield length, bool(search and search.advice == "stop"), bool(gains)


def summary(logs: pd.DataFrame) -> str:
    stops, others = logs[logs.stop], logs[~logs.stop]
    return (
        f"{len(logs):5} logs  stop {logs.stop.mean():4.0%}  then gained {stops.gains.sum():3} of {len(stops):4}"
        f" ({stops.gains.mean():.1%})  otherwise gained {others.gains.mean():.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stopping", description=__doc__)
    parser.add_argument("sweeps", nargs="+", type=Path)
    parser.add_argument("--random", type=int, default=96, help="searches of each sweep")
    parser.add_argument("--tpe", type=int, default=16)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rng, rows = np.random.default_rng(args.seed), []
    for sweep in (load_sweep(path, None, ReadOptions()) for path in args.sweeps):
        for tuner, lengths in LENGTHS.items():
            for turn in range(getattr(args, tuner)):
                trials = searched(sweep.workloads[turn % len(sweep.workloads)], tuner, rng)
                rows += [(tuner, sweep.name, *verdict) for verdict in verdicts(trials, lengths)]
    logs = pd.DataFrame(rows, columns=["tuner", "sweep", "length", "stop", "gains"])
    for columns in (["tuner"], ["tuner", "length"], ["tuner", "sweep"]):
        for name, own in logs.groupby(columns):
            print(f"{' '.join(map(str, name)):32}", summary(own))


if __name__ == "__main__":
    main()
