"""`analyze` as a whole process: beside Optuna on a large sweep, and at one and ten times the size.

Give the UCI SGEMM file as an argument to compare on it; without one, a generated sweep of its size stands in.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.servers import RETROTUNE
from dashboard.examples import DATA
from dashboard.paths import PACKAGE

ANALYZE = [*RETROTUNE, "analyze", "--json"]
OPTUNA = [sys.executable, "-c", "import sys, benchmarks.analysis as b; b.optuna_importances(sys.argv[1])"]
PARAMS = {"block_m": [16, 32, 64, 128], "block_n": [16, 32, 64, 128], "block_k": [32, 64, 128], "num_warps": [2, 4]}
GENERATED_BASELINE = ",".join([*(f"{name}={values[0]}" for name, values in PARAMS.items()), "unroll=1"])
MATMUL_BASELINE = "block_m=32,block_n=32,block_k=32,split_k=1,num_warps=4,num_stages=2,group_m=1"
LONG_S, NOWHERE = 30, Path(os.devnull)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:6.2f} s, {self.cpu_s:6.2f} s of CPU, {self.peak_mb:5.0f} MB"

    def beside(self, other: "Cost") -> str:
        return f"{self}; {self.wall_s / other.wall_s:.1f}x the time, {self.cpu_s / other.cpu_s:.1f}x the CPU time"


def measure(command: list[str], rounds: int = 3) -> Cost:
    return in_turns({"": command}, rounds)[""]


def in_turns(commands: dict[str, list[str]], rounds: int, outputs: dict[str, Path] | None = None) -> dict[str, Cost]:
    """The least of some rounds, in turns so that a busy spell slows all alike. One is enough of a long command."""
    least: dict[str, Cost] = {}
    for name in [*commands] * rounds:
        if name not in least or least[name].wall_s < LONG_S:
            cost = _run(commands[name], outputs[name] if outputs else NOWHERE)
            least[name] = Cost(*map(min, cost, least.get(name, cost)))
    return least


def _run(command: list[str], output: Path = NOWHERE) -> Cost:
    start = time.perf_counter()
    with output.open("wb") as printed:
        process = subprocess.Popen(command, stdout=printed, cwd=PACKAGE.parent)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def optuna_importances(path: str) -> None:
    """What someone does today: load the trials into a study and ask for its default importances."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    frame = pd.read_csv(path)
    times = frame.filter(regex="(?i)^run|^time")
    params = frame.drop(columns=times.columns)
    choices = {name: optuna.distributions.CategoricalDistribution(params[name].unique().tolist()) for name in params}
    study = optuna.create_study()
    rows = zip(params.to_dict("records"), times.mean(axis=1), strict=True)
    study.add_trials(optuna.trial.create_trial(params=row, distributions=choices, value=value) for row, value in rows)
    print(optuna.importance.get_param_importances(study))


def write_sweep(path: Path, shapes: int, unrolls: int) -> None:
    """Every configuration of a made-up kernel on each shape: 96 for each value of `unroll`."""
    values = PARAMS | {"unroll": list(range(1, unrolls + 1))}
    frame = pd.DataFrame(itertools.product(*values.values()), columns=list(values))
    if shapes > 1:
        at = np.arange(shapes)
        sizes = pd.DataFrame({"M": 16 * (1 + at % 40), "N": 64 * (1 + at // 40 % 25), "K": 128 * (1 + at // 1000)})
        frame = sizes.merge(frame, how="cross")
    work = frame.M * frame.N * frame.K / 2e6 if shapes > 1 else 500
    time_us = work * (1 + 20 / frame.block_m + 20 / frame.block_n + 10 / frame.block_k) * (1 + 0.3 / frame.unroll)
    time_us += 30 / frame.num_warps + frame.block_m * frame.block_n / 3000
    frame["time_us"] = (time_us * np.random.default_rng(0).lognormal(0, 0.02, len(frame))).round(3)
    frame.to_csv(path, index=False)


def generated(folder: Path, shapes: int, unrolls: int) -> str:
    """Written by a child, since a process's peak memory counts its parent's at the time of the fork."""
    path = folder / f"{shapes}x{unrolls}.csv"
    code = f"import sys, benchmarks.analysis as b; b.write_sweep(b.Path(sys.argv[1]), {shapes}, {unrolls})"
    _run([sys.executable, "-c", code, str(path)])
    return str(path)


def _tenfold(label: str, small: str, large: str) -> None:
    first, second = (measure([*ANALYZE, path, "--baseline", GENERATED_BASELINE], rounds=1) for path in (small, large))
    print(f"{label}\n  one        {first}\n  ten times  {second}")
    print(f"  {second.cpu_s / first.cpu_s:.1f}x the CPU time, {second.peak_mb / first.peak_mb:.1f}x the memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sgemm", nargs="?", type=Path)
    sgemm = parser.parse_args().sgemm
    print("synergy.csv ", measure([*ANALYZE, str(DATA / "published/synergy.csv")]))
    print("matmul.csv  ", measure([*ANALYZE, str(DATA / "recorded/matmul.csv"), "--baseline", MATMUL_BASELINE]))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sweep = generated(folder, 1, 2517)
        large = str(sgemm.resolve()) if sgemm else sweep
        ours, theirs = measure([*ANALYZE, large]), measure([*OPTUNA, large], rounds=1)
        print(f"{Path(large).name}\n  Retrotune  {ours}\n  Optuna     {theirs.beside(ours)}")
        _tenfold("241,632 trials of one shape", sweep, generated(folder, 1, 25170))
        _tenfold("1,300 shapes of 192 trials", generated(folder, 1300, 2), generated(folder, 13000, 2))


if __name__ == "__main__":
    main()
