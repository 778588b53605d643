"""Accuracy of the guide and the smaller space: each shape in turn is left out, and then asked about.

    python -m benchmarks.guide [LOG...]

Without arguments it uses the project's recorded sweeps. A log must have tried every configuration on every shape.
"""

import sys
from pathlib import Path

import numpy as np

from attribution.guide.build import DEFAULT_CUT, Study
from attribution.guide.families import families_of
from attribution.readers.options import ReadOptions
from attribution.records.trials import Trials
from attribution.records.values import Config
from attribution.workloads import Workload, group_workloads
from dashboard.commands.inputs import read_records

HERE = Path(__file__).resolve().parent
RECORDED = HERE.parent / "dashboard/examples/data/recorded"
SWEEPS = [RECORDED / "conv2d.csv", RECORDED / "matmul.csv", *sorted((HERE / "data").glob("matmul-*.csv.gz"))]
COLUMNS = ["recommend", "promised", "rules", "nearest", "1/16", "promised", "values"]


def loss(workload: Workload, configs: list[Config]) -> float:
    """Of the fastest of `configs`; 100% if none runs."""
    times = workload.time_us[np.concatenate([workload.matching(config) for config in configs])]
    return float(np.nanmin(times) / np.nanmin(workload.time_us) - 1) if np.isfinite(times).any() else 1.0


def judge(trials: Trials, left_out: Workload) -> list[float | None]:
    rest = trials.take(np.setdiff1d(np.arange(len(trials)), left_out.trial_rows))
    study = Study(families_of(rest)[0])
    answer, guide = study.recommend(left_out.shape), study.guide(max(1, len(left_out) // DEFAULT_CUT))
    rule = next(rule for rule in guide.rules if all(each.holds(left_out.shape) for each in rule.conditions))
    grid, kept = study.grid, {each.name: each.kept for each in guide.space.values}
    nearest = grid.view.read([left_out.shape]).distances(grid.shapes).argmin()
    everything = map(left_out.config, range(len(left_out)))
    return [
        loss(left_out, [answer.params]),
        answer.expected_loss,
        loss(left_out, [rule.params]),
        loss(left_out, [grid.configs.values[grid.winners[nearest]]]),
        loss(left_out, guide.space.configs),
        guide.space.chosen.expected_loss,
        loss(left_out, [config for config in everything if all(config[name] in kept[name] for name in config)]),
    ]


def main() -> None:
    print(f"{'mean loss':<28}{'shapes':>7}", *(f"{name:>9}" for name in COLUMNS))
    for path in [Path(argument) for argument in sys.argv[1:]] or SWEEPS:
        [(_, trials)] = read_records([path], ReadOptions())
        rows = np.array([judge(trials, workload) for workload in group_workloads(trials)], dtype=float)
        print(f"{path.name:<28}{len(rows):>7}", *(f"{mean:>9.2%}" for mean in rows.mean(axis=0)), flush=True)


if __name__ == "__main__":
    main()
