"""How near `measure` comes to the split of a whole sweep, on a simulated machine.

Each log is a baseline from the slower half and 100 random trials, with 1% of noise. The machine replays the sweep 8%
slower, slows by 3% more over 64 runs, has 1% of noise, and fails where the sweep has no time.
With no file, the recorded H100 sweeps are used. A given file must be exhaustive.
"""

import argparse
import math
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import retrotune
from attribution.records.values import Config, Value
from attribution.records.workloads import Workload
from attribution.retrospective.options import LogKeywords, options_in
from attribution.retrospective.report import WorkloadDetail
from attribution.split.separation import Separation
from attribution.text.figures import number, percent
from benchmarks.accuracy import LEAST_GAIN, OWN_SWEEPS, misplaced_share, true_split
from benchmarks.searches import Sweep, load_sweep, random_search
from dashboard.reports.tables import Table
from retrotune.commands.options import add_options, stated_in

TRIALS, SLOWER, DRIFT = 100, 1.08, 0.03 / 64
SHARES = ["log alone", "measured", "speedup off", "held"]


class Replay:
    """It also times what happens between its runs, which is choosing the next."""

    def __init__(self, workload: Workload, noise: float, rng: np.random.Generator) -> None:
        self._workload, self._noise, self._rng = workload, noise, rng
        self.pauses_s: list[float] = []
        self._ended = math.nan

    def __call__(self, **config: Value) -> float:
        self.pauses_s.append(time.process_time() - self._ended)
        found = self._workload.matching(config)
        factor = SLOWER * (1 + DRIFT * len(self.pauses_s)) * self._rng.lognormal(0, self._noise)
        self._ended = time.process_time()
        return float(self._workload.time_us[found[0]]) * factor if len(found) else math.nan


def main() -> None:
    args, rows = _arguments(), []
    for path in args.files or OWN_SWEEPS:
        sweep, rng = load_sweep(path, None, stated_in(args).read), np.random.default_rng(args.seed)
        figures: dict[str, list[float]] = defaultdict(list)
        for case in range(args.cases):
            _one_case(sweep, sweep.workloads[case % len(sweep.workloads)], args, rng, figures)
        means = {name: float(np.mean(values)) for name, values in figures.items()}
        counts = [number(figure) for figure in (len(figures["runs"]), means["runs"], means["ms"])]
        rows.append([sweep.name, *(percent(means.get(name)) for name in SHARES), *counts])
    print(Table(["Sweep", *SHARES, "cases", "runs", "ms to choose"], rows).text())


def _one_case(
    sweep: Sweep,
    workload: Workload,
    args: argparse.Namespace,
    rng: np.random.Generator,
    figures: dict[str, list[float]],
) -> None:
    start = int(rng.choice(np.flatnonzero(workload.time_us > np.nanmedian(workload.time_us))))
    tried = random_search(workload, start, TRIALS, rng)
    times = workload.time_us[tried] * rng.lognormal(0, args.noise, len(tried))
    log = [
        workload.config(index) | {"status": "ok" if time_us > 0 else "failed", "time_us": time_us}
        for index, time_us in zip(tried.tolist(), times.tolist(), strict=True)
    ]
    baseline, machine, names = workload.config(start), Replay(workload, args.noise, rng), list(workload.names)
    (before,) = retrotune.analyze(log, baseline=baseline, params=names).workloads
    target = before.best.params if before.best and args.no_log else None
    result = retrotune.measure(
        None if args.no_log else log, run=machine, baseline=baseline, target=target, params=names, budget=args.budget
    )
    assert isinstance(result, retrotune.MeasureResult)
    (after,), separation = result.workloads, Separation(sweep.workloads)
    first, truth = (_truth(workload, separation, baseline, detail) for detail in (before, after))
    if first and truth:
        figures["log alone"].append(_error(before, first))
        figures["measured"].append(_error(after, truth))
        figures["speedup off"].append(abs((after.speedup or 0) / math.exp(sum(truth.values())) - 1))
        parts = after.contributions
        figures["held"] += [
            (one.low or 0) <= sum(map(truth.__getitem__, one.params)) <= (one.high or 0) for one in parts
        ]
        figures["runs"].append(result.runs)
        figures["ms"] += [1000 * pause for pause in machine.pauses_s[1:]]


def _truth(workload: Workload, separation: Separation, baseline: Config, detail: WorkloadDetail) -> dict[str, float]:
    truth = true_split(workload, separation, baseline, detail.best.params) if detail.best else {}
    return truth if sum(truth.values()) >= LEAST_GAIN else {}


def _error(detail: WorkloadDetail, truth: dict[str, float]) -> float:
    return misplaced_share(detail, truth) if detail.contributions else 1


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="exhaustive sweeps of your own")
    parser.add_argument("--cases", type=int, default=12, help="logs for each sweep; its shapes or devices take turns")
    parser.add_argument("--budget", type=int, default=64)
    parser.add_argument("--noise", type=float, default=0.01)
    parser.add_argument("--no-log", action="store_true", help="give `measure` only the baseline and the log's best")
    parser.add_argument("--seed", type=int, default=2027)
    add_options(parser, options_in(LogKeywords))
    return parser.parse_args()


if __name__ == "__main__":
    main()
