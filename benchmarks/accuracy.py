"""How near the answers from a sparse log come to those from the whole sweep.

Error is the share of the gain credited to the wrong parameter: half the summed absolute error, over the gain.
With no file, the recorded sweeps are used. A given file must be exhaustive: what it lacks cannot be built.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from attribution.models.surrogate.model import Surrogate
from attribution.models.surrogate.prediction import predict
from attribution.readers.merging.merge import merge_trials
from attribution.records.column import Column
from attribution.records.trials import Trials
from attribution.records.typed import parse_assignments
from attribution.records.values import Config
from attribution.records.workloads import Workload
from attribution.retrospective.build import report_of
from attribution.retrospective.options import LogKeywords, RunOptions, options_in
from attribution.retrospective.report import WorkloadDetail
from attribution.retrospective.tuning import TuningRun
from attribution.split.mixes import find_mixes
from attribution.split.separation import Separation
from attribution.text.figures import percent
from attribution.timing.pooling import group_workloads
from benchmarks.searches import TUNERS, Sweep, Tuner, load_sweep, marked
from dashboard.examples import DATA
from dashboard.reports.tables import Table
from hwmodel.known import KnownHardware
from retrotune.commands.options import add_options, stated_in

RECORDED = DATA / "recorded"
OWN_SWEEPS = {
    RECORDED / "conv2d.csv": "block_m=32,block_n=16,block_k=32,split_k=false,num_warps=4,num_stages=1",
    RECORDED / "matmul.csv": "block_m=32,block_n=32,block_k=32,split_k=1,num_warps=4,num_stages=2,group_m=1",
    Path(__file__).parent / "data/matmul-ragged.csv.gz": (
        "BLOCK_M=32,BLOCK_N=32,BLOCK_K=32,SPLIT_K=1,num_warps=4,num_stages=2"
    ),
}
BUDGETS = (30, 100)
LEAST_GAIN = 0.15  # shares of a smaller gain are mostly noise
ASKED = 400
COLUMNS = ["30", "30 + 8", "100", "100 + 8", "held", "predict", "predict held", "new shape", "new shape held"]

Figures = dict[str, list[float]]


def main() -> None:
    args = _arguments()
    given = {args.file: args.baseline} if args.file else OWN_SWEEPS
    sweeps = [load_sweep(path, parse_assignments(text) or None, stated_in(args).read) for path, text in given.items()]
    sweeps = [_nameless(sweep) for sweep in sweeps] if args.hide_names else sweeps
    rows, by_trust = [], defaultdict[str, list[float]](list)
    for tuner in args.tuners.split(","):
        for sweep in sweeps:
            figures = measure(sweep, TUNERS[tuner], args.workloads, np.random.default_rng(args.seed), args.noise)
            rows.append([tuner, sweep.name, *(_summary(column, figures[column]) for column in COLUMNS)])
            for word in ("good", "rough", "unreliable"):
                by_trust[word] += figures[word]
    print(Table(["Tuner", "Sweep", *COLUMNS], rows, text_columns=2).text())
    for word, errors in by_trust.items():
        print(f"Called {word}: {len(errors)} splits, mean error {_summary(word, errors)}")


def measure(
    sweep: Sweep, tuner: Tuner, workloads: int, rng: np.random.Generator, noise: float | None = None
) -> Figures:
    """Logs are drawn until at least `workloads` have been searched at each budget."""
    figures: Figures = defaultdict(list)
    for _ in range(math.ceil(workloads / len(sweep.workloads))):
        baseline = sweep.pick_baseline(rng)
        for budget in BUDGETS:
            searched = [one.rows[tuner(one, int(one.matching(baseline)[0]), budget, rng)] for one in sweep.workloads]
            log = sweep.trials.take(np.concatenate(searched))
            if noise is not None:
                log = replace(log, time_us=log.time_us * rng.lognormal(0, noise, len(log)), repeats_us=None)
            _judge_splits(sweep, log, baseline, str(budget), figures)
        _judge_predictions(sweep, log, rng, figures)
    return figures


def _judge_splits(sweep: Sweep, log: Trials, baseline: Config, name: str, figures: Figures) -> None:
    first = report_of(TuningRun(log, RunOptions(baseline))).workloads
    for detail, error, held in _errors(sweep, first, baseline):
        figures[name].append(error)
        figures[detail.trust or "measured"].append(error)
        figures["held"] += held
    runs = [_run(sweep.by_key[detail.key], config) for detail in first for config in detail.next_experiments]
    second = report_of(TuningRun(merge_trials([log, *runs]), RunOptions(baseline))).workloads
    figures[f"{name} + 8"] += [error for _, error, _ in _errors(sweep, second, baseline)]


def _run(workload: Workload, config: Config) -> Trials:
    """The sweep's trial of it, or a failure where the sweep could not build it."""
    if len(found := workload.matching(config)):
        return workload.trials.take(workload.rows[found])
    params = {name: Column.of([value]) for name, value in config.items()}
    one = workload.trials.take(workload.rows[:1])
    return replace(one, params=params, time_us=np.array([np.nan]), failure=Column.of(["cannot be built"]))


def _errors(
    sweep: Sweep, details: list[WorkloadDetail], baseline: Config
) -> Iterator[tuple[WorkloadDetail, float, list[bool]]]:
    separation = Separation(sweep.workloads)
    for detail in details:
        truth = true_split(sweep.by_key[detail.key], separation, baseline, detail.best.params) if detail.best else {}
        if len(truth) < 2 or sum(truth.values()) < LEAST_GAIN:
            continue
        estimated = [part for part in detail.contributions if part.basis == "estimated"]
        held = [(part.low or 0) <= sum(map(truth.__getitem__, part.params)) <= (part.high or 0) for part in estimated]
        yield detail, misplaced_share(detail, truth), held


def misplaced_share(detail: WorkloadDetail, truth: dict[str, float]) -> float:
    said = {name: part.log_gain / len(part.params) for part in detail.contributions for name in part.params}
    return sum(abs(said.get(name, 0) - gain) for name, gain in truth.items()) / 2 / sum(truth.values())


def true_split(workload: Workload, separation: Separation, baseline: Config, best: Config) -> dict[str, float]:
    """The measured split of the whole sweep; empty where no order of the changes runs."""
    workload = replace(workload, trials=marked(workload.trials, complete=True))
    start, end = (int(workload.matching(config)[0]) for config in (baseline, best))
    if start == end or not workload.ran[start] or not (mixes := find_mixes(workload, start, end, separation)):
        return {}
    gains = zip(mixes.names, (mixes.weights @ np.nan_to_num(mixes.log_time)).tolist(), strict=True)
    return {} if any(len(group) > 1 for group in mixes.names) else {group[0]: gain for group, gain in gains}


def _judge_predictions(sweep: Sweep, log: Trials, rng: np.random.Generator, figures: Figures) -> None:
    """On untried configurations of every shape, then on a few shapes each left out of the log."""
    workloads = list(sweep.workloads)
    _ask(log, workloads, ASKED // len(workloads), rng, figures, "predict")
    searched = group_workloads(log)
    for left_out in rng.choice(len(workloads), 3, replace=False) if len(workloads) > 3 else ():
        rest = log.take(np.flatnonzero(searched.workload_of_trial != left_out))
        _ask(rest, [workloads[left_out]], ASKED // 8, rng, figures, "new shape")


def _ask(log: Trials, asked: list[Workload], each: int, rng: np.random.Generator, figures: Figures, name: str) -> None:
    model = Surrogate(group_workloads(log), KnownHardware()).model(0)
    for workload in asked:
        chosen = rng.choice(np.flatnonzero(workload.ran), each)
        answers = predict(model, workload.shape, [workload.config(index) for index in chosen])
        for said, true_us in zip(answers, workload.time_us[chosen].tolist(), strict=True):
            if said.basis == "estimated" and said.time_us and said.low_us and said.high_us:
                figures[name].append(abs(said.time_us / true_us - 1))
                figures[f"{name} held"].append(said.low_us <= true_us <= said.high_us)


def _nameless(sweep: Sweep) -> Sweep:
    """As if no parameter's name were recognised."""
    names = {name: f"p{place}" for place, name in enumerate(sweep.trials.params)}
    trials = replace(sweep.trials, params={names[name]: column for name, column in sweep.trials.params.items()})
    return Sweep(sweep.name, trials, sweep.baseline and {names[name]: value for name, value in sweep.baseline.items()})


def _summary(column: str, values: list[float]) -> str:
    average = np.median if column in ("predict", "new shape") else np.mean
    return percent(float(average(values)) if values else None)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="an exhaustive sweep of your own")
    parser.add_argument("--baseline", default="", help="else drawn from the slower half, for each log")
    parser.add_argument("--tuners", default=",".join(TUNERS))
    parser.add_argument("--workloads", type=int, default=32, help="searched at least, per sweep, tuner and budget")
    parser.add_argument("--hide-names", action="store_true", help="rename the parameters, so that none is recognised")
    parser.add_argument("--noise", type=float, help="as 0.1: add this much to the first trials, and drop their repeats")
    parser.add_argument("--seed", type=int, default=2027)
    add_options(parser, options_in(LogKeywords))
    return parser.parse_args()


if __name__ == "__main__":
    main()
