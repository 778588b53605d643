"""A made-up kernel whose time is known everywhere, and sparse logs of it."""

import csv
import io
import itertools
import json
import math
import random

from retrotune.cli import run
from tests.analysis import log_text

SPACE = {"tile": [16, 32, 64, 128], "unroll": [1, 2, 4], "layout": ["row", "col", "tiled"], "fused": [False, True]}
BASELINE = {"tile": 16, "unroll": 1, "layout": "row", "fused": False}
CONFIGS = [dict(zip(SPACE, values, strict=True)) for values in itertools.product(*SPACE.values())]


def true_us(M, tile, unroll, layout, fused):
    """A product, so each parameter's contribution is its own factor."""
    return M * (1 + 48 / tile) * unroll**-0.3 * {"row": 1, "col": 1.4, "tiled": 0.8}[layout] * (0.7 if fused else 1)


def true_gain(name, value):
    return math.log(true_us(1, **BASELINE) / true_us(1, **BASELINE | {name: value}))


def trial(size, config):
    return {"M": size, **config, "status": "ok", "time_us": round(true_us(size, **config), 4)}


def sparse_log(sizes=(256, 512, 1024), each=14, seed=1):
    rng = random.Random(seed)
    return [trial(size, config) for size in sizes for config in [BASELINE, *rng.sample(CONFIGS[1:], each)]]


def filled_in(sheet, time_of=true_us):
    """A sheet of runs as its user hands it back."""
    rows = list(csv.DictReader(io.StringIO(sheet)))
    for row in rows:
        values = {name: row[name] if name == "layout" else json.loads(row[name]) for name in ("M", *SPACE)}
        row[list(row)[-1]] = time_of(**values)
    return log_text(rows)


def predict(folder, capsys, log, configs, *options):
    """(exit status, predictions or the message). `configs` is rows or text."""
    (folder / "log.csv").write_text(log_text(log))
    (folder / "asked.csv").write_text(configs if isinstance(configs, str) else log_text(configs))
    status = run(["predict", str(folder / "log.csv"), "--configs", str(folder / "asked.csv"), "--json", *options])
    out, errors = capsys.readouterr()
    return status, errors if status else json.loads(out)["predictions"]
