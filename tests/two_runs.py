"""Pairs of logs with a known change between them."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from tests.data import RECORDED

SPACE = {"block_m": [32, 64, 128], "block_n": [32, 64, 128], "num_warps": [2, 4, 8], "num_stages": [2, 3]}
WINNER = {"block_m": 128, "block_n": 64, "num_warps": 8, "num_stages": 3}
BASELINE = {"block_m": 32, "block_n": 32, "num_warps": 2, "num_stages": 2}
FACTORS = {
    "block_m": {32: 2.0, 64: 1.4},
    "block_n": {32: 1.7, 128: 1.25},
    "num_warps": {2: 1.5, 4: 1.1},
    "num_stages": {2: 1.2},
}


def sweep(seed=0, sizes=(512,), noise=0.005):
    """The winner takes size/5.12 µs, and each other value multiplies that by its factor."""
    rows = [
        {"M": size} | dict(zip(SPACE, values, strict=True)) for size in sizes for values in product(*SPACE.values())
    ]
    log = pd.DataFrame(rows).assign(status="ok")
    time = log.M / 5.12 * np.prod([log[name].map(factors).fillna(1) for name, factors in FACTORS.items()], axis=0)
    repeats = time.to_numpy()[:, None] * np.random.default_rng(seed).lognormal(0, noise, (len(log), 3))
    return log.assign(time_us=np.median(repeats, axis=1), **{f"time_us_{n + 1}": repeats[:, n] for n in range(3)})


def slowed(log, factor, where="index == index"):
    log = log.copy()
    log.loc[log.eval(where), log.filter(like="time_us").columns] *= factor
    return log


def failing(log, where, reason="out of resources"):
    log = slowed(log, np.nan, where)
    log.loc[log.eval(where), "status"] = reason
    return log


def at(config):
    return " and ".join(f"{name} == {value}" for name, value in config.items())


@cache
def triton_upgrade():
    """The recorded 4096³ sweep, and the same with num_warps=8 made 30% slower."""
    old = pd.read_csv(RECORDED / "matmul.csv").query("M == N == K == 4096")
    return {"matmul_triton3.5.csv": old, "matmul_triton3.6.csv": slowed(old, 1.3, "num_warps == 8")}


def saved(folder, logs):
    for name, log in logs.items():
        log.to_csv(folder / name, index=False)
    return [folder / name for name in logs]
