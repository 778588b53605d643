"""Inputs that are small for the work they cause: many sparse shapes, many files, many columns.

python -m benchmarks.awkward [--released CHECKOUT] [--large]
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from attribution.readers.limits import COLUMNS
from attribution.records.typed import parse_assignments
from benchmarks.analysis import GENERATED_BASELINE, in_turns, write_sweep
from benchmarks.traces import versions_of

SHAPE = ["M", "N", "K"]


def sparse_shapes(shapes: int, folder: Path) -> list[str]:
    """The baseline and 29 random others of each shape's 192 configurations."""
    write_sweep(path := folder / "sparse.csv", shapes, 2)
    sweep, baseline = pd.read_csv(path), pd.Series(parse_assignments(GENERATED_BASELINE))
    is_baseline = (sweep[baseline.index] == baseline).all(axis="columns")
    drawn = sweep[~is_baseline].groupby(SHAPE).sample(29, random_state=0)
    pd.concat([sweep[is_baseline], drawn]).sort_index().to_csv(path, index=False)
    return ["analyze", str(path), "--baseline", GENERATED_BASELINE]


def small_files(files: int, folder: Path) -> list[str]:
    """One for each shape, with four configurations."""
    write_sweep(path := folder / "whole.csv", files, 1)
    sweep = pd.read_csv(path).query("block_m < 64 and block_n < 64 and block_k == 32 and num_warps == 2")
    (logs := folder / "logs").mkdir()
    for number, (_, rows) in enumerate(sweep.groupby(SHAPE)):
        rows.drop(columns=["block_k", "num_warps", "unroll"]).to_csv(logs / f"part{number}.csv", index=False)
    return ["analyze", str(logs), "--baseline", "block_m=16,block_n=16"]


def wide_table(folder: Path) -> list[str]:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(1, 9, (17, COLUMNS - 1))).add_prefix("tile_")
    frame.assign(time_us=rng.uniform(10, 20, len(frame)).round(2)).to_csv(path := folder / "wide.csv", index=False)
    return ["analyze", str(path)]


def answers(output: Path) -> dict[str, tuple[dict[str, int], float]]:
    """Each shape's best configuration and speedup."""
    workloads = json.loads(output.read_bytes())["workloads"]
    return {str(one["shape"]): (one["best"]["params"], round(one["speedup"] or 0, 9)) for one in workloads}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released", metavar="CHECKOUT", help="a checkout of 0.1.0")
    parser.add_argument("--large", action="store_true", help="also 13,000 shapes")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    cases: dict[str, Callable[[Path], list[str]]] = {
        "1,300 shapes of 30 trials": partial(sparse_shapes, 1300),
        "2,000 small files": partial(small_files, 2000),
        "5,000 columns": wide_table,
    }
    if args.large:
        cases["13,000 shapes of 30 trials"] = partial(sparse_shapes, 13000)
    for title, write in cases.items():
        # A child writes and reads the files, since a process's peak memory counts its parent's.
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as child:
            arguments = [*child.submit(write, Path(folder)).result(), "--json"]
            commands = {name: [*program, *arguments] for name, program in versions_of(args.released).items()}
            outputs = {name: Path(folder, f"{name}.json") for name in commands}
            print(title)
            costs = in_turns(commands, args.rounds, outputs)
            for name, cost in costs.items():
                print(f"  {name:6}", cost.beside(costs["now"]), flush=True)
            first, *others = child.map(answers, outputs.values())
            for other in others:
                print(
                    f"  equal answers: {sum(first.get(shape) == own for shape, own in other.items())} of {len(other)}"
                )


if __name__ == "__main__":
    main()
