"""A made-up kernel whose split is known, on a machine that is slower than the log's and drifts."""

import itertools
import math
import random

import pandas as pd

BASELINE = {"tile": 16, "unroll": 1, "layout": "col", "fused": False}
BEST = {"tile": 64, "unroll": 4, "layout": "row", "fused": True}
SPACE = {"tile": [16, 32, 64], "unroll": [1, 2, 4], "layout": ["col", "row"], "fused": [False, True]}
# The tile and the unrolling gain 1.5× more together than apart, and share that equally.
GAINS = {
    "tile": math.log(2 * 1.5**0.5),
    "unroll": math.log(1.2 * 1.5**0.5),
    "layout": math.log(1.3),
    "fused": math.log(1.1),
}


def true_us(tile, unroll, layout, fused, M=1):
    together = 1.5 if (tile, unroll) == (64, 4) else 1
    return (
        1000 * M / (tile / 16) ** 0.5 / unroll**0.1315 / (1.3 if layout == "row" else 1) / (1 + 0.1 * fused) / together
    )


def sparse_log(**shape):
    configs = [dict(zip(SPACE, values, strict=True)) for values in itertools.product(*SPACE.values())]
    tried = [BASELINE, *random.Random(3).sample(configs[1:-1], 10), BEST]
    return pd.DataFrame([shape | config | {"time_us": round(true_us(**config, **shape), 2)} for config in tried])


class Machine:
    def __init__(self, kernel=true_us, noise=0.005, drift=0.002):
        self.calls, self._kernel, self._noise, self._drift, self._random = [], kernel, noise, drift, random.Random(0)

    def __call__(self, **config):
        self.calls.append(config)
        return self._kernel(**config) * 1.2 * self._random.lognormvariate(self._drift * len(self.calls), self._noise)


def gains_in(detail):
    return {part.name: part.log_gain for part in detail.contributions}
