"""How much slower than a device's best the list for a new device is, with each device of a table held out in turn."""

import argparse
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

import retrotune

CAP = 1.0  # a list that is over twice as slow, or does not run, counts as twice as slow


def losses(table: pd.DataFrame, device: str, budget: int) -> dict[str, float]:
    """Looked up in the table, and not taken from the product's own check."""
    params = [name for name in table.columns if name not in ("device", "status", "time_us")]
    own, rest = table[table.device == device], table[table.device != device]

    def loss(configs: pd.DataFrame) -> float:
        return float(np.fmin(own.merge(configs[params]).time_us.min() / own.time_us.min() - 1, CAP))

    listed = retrotune.shrink(rest, budget, new_device="new", params=params)
    winners = rest.loc[rest.groupby("device").time_us.idxmin()]
    return {
        "list": loss(pd.DataFrame(listed.configs)),
        "promised": np.nan if listed.expected_loss is None else listed.expected_loss,
        "random": fmean([loss(own.sample(budget, random_state=seed)) for seed in range(100)]),
        "copied": fmean([loss(winners.iloc[[at]]) for at in range(len(winners))]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.transfer", description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help="whole sweeps: device, parameters, status and time_us")
    parser.add_argument("--budget", type=int, default=16)
    args = parser.parse_args()
    for path in args.tables:
        table = pd.read_csv(path)
        figures = pd.DataFrame({device: losses(table, device, args.budget) for device in table.device.unique()}).T
        figures.loc["mean"] = figures.mean()
        print(path.name, figures.to_string(float_format="{:.1%}".format), sep="\n", flush=True)


if __name__ == "__main__":
    main()
