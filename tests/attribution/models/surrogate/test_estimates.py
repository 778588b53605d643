import csv
import random

import numpy as np
import pytest

from attribution.models.surrogate import model
from attribution.models.surrogate.kernel import Covariance, Design
from attribution.readers.files import read_records
from attribution.readers.options import ReadOptions
from attribution.timing.pooling import group_workloads
from hwmodel.known import KnownHardware
from tests.analysis import CONV_BASELINE, analyze, assignments, gains, log_text
from tests.data import RECORDED
from tests.sparse_logs import BASELINE, sparse_log, trial, true_gain

OPTIONS = ["--shape", "M", "--baseline", assignments(BASELINE)]


def assert_near_the_truth(workloads):
    estimated = [part for workload in workloads for part in workload["contributions"] if part["basis"] == "estimated"]
    assert estimated
    for workload in workloads:
        for part in workload["contributions"]:
            (name,) = part["params"]
            assert part["log_gain"] == pytest.approx(true_gain(name, workload["best"]["params"][name]), abs=0.04)


def test_numbers_flags_and_names_get_their_own_factors():
    assert_near_the_truth(analyze(sparse_log(), *OPTIONS)["workloads"])


@pytest.mark.parametrize("neighbours", [700, 12], ids=["blocks of shapes", "nearest trials"])
def test_a_pool_too_large_to_take_whole_gives_the_same_split(monkeypatch, neighbours):
    monkeypatch.setattr(model, "WHOLE_POOL", 10)
    monkeypatch.setattr(model, "BLOCKS", [(np.inf, 40)])
    monkeypatch.setattr(model, "NEIGHBOURS", neighbours * 3)
    assert_near_the_truth(analyze(sparse_log(each=20 if neighbours > 12 else 40), *OPTIONS)["workloads"])


def test_the_order_of_rows_and_columns_changes_nothing():
    log = sparse_log()
    shuffled = [dict(reversed(row.items())) for row in random.Random(3).sample(log, len(log))]
    for first, second in zip(*(analyze(rows, *OPTIONS)["workloads"] for rows in (log, shuffled)), strict=True):
        assert gains(first) == pytest.approx(gains(second), abs=1e-5)


def test_the_unit_changes_nothing():
    log = sparse_log()
    in_ms = [{name: row[name] for name in row if name != "time_us"} | {"time_ms": row["time_us"] / 1000} for row in log]
    for first, second in zip(*(analyze(rows, *OPTIONS)["workloads"] for rows in (log, in_ms)), strict=True):
        assert gains(first) == pytest.approx(gains(second), abs=1e-4)


def test_one_wild_timing_does_not_bend_the_split():
    log = sparse_log(each=25)
    next(row for row in log if row["layout"] == "col" and row["tile"] > 16)["time_us"] *= 30
    assert_near_the_truth(analyze(log, *OPTIONS)["workloads"])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("absurd", [{"block_m": 1e-320}, {"num_warps": 1e-320}, {"block_m": 1e308}], ids=str)
def test_an_absurd_size_raises_no_warning(absurd):
    start = {"block_m": 16, "block_n": 16, "num_warps": 2}
    configs = [start, {"block_m": 64, "block_n": 32, "num_warps": 4}, start | absurd]
    log = [
        {"M": 512, "N": 512, "K": 512, **one, "time_us": time} for one, time in zip(configs, (90, 30, 70), strict=True)
    ]
    (workload,) = analyze(log, "--shape", "M,N,K", "--baseline", assignments(start))["workloads"]
    assert sum(gains(workload).values()) == pytest.approx(np.log(3))


def test_a_family_is_fitted_once_though_its_model_is_let_go(tmp_path, monkeypatch):
    monkeypatch.setattr(model, "MOST_KEPT", 1)
    (tmp_path / "log.csv").write_text(log_text([row | {"device": name} for name in "AB" for row in sparse_log(each=4)]))
    ((_, trials),) = read_records([tmp_path / "log.csv"], ReadOptions())
    first, other, again = map(model.Surrogate(group_workloads(trials), KnownHardware()).model, (0, 1, 0))
    assert again is not first
    assert again.fit is first.fit is not other.fit


def test_two_trials_are_not_trusted():
    log = [trial(256, BASELINE), trial(256, {"tile": 64, "unroll": 2, "layout": "row", "fused": False})]
    log.append(trial(256, {"tile": 16, "unroll": 4, "layout": "col", "fused": True}))
    (workload,) = analyze(log, *OPTIONS)["workloads"]
    assert workload["trust"] != "good"


def test_suggested_runs_are_untried_mixes_and_settle_a_recorded_sweep():
    with (RECORDED / "conv2d.csv").open() as file:
        sweep = [row for row in csv.DictReader(file) if row["N"] == "8" and row["kernel"] == "3"]
    options = ["--baseline", assignments(CONV_BASELINE), "--shape", "N,C,H,W,out_channels,kernel"]

    def rows_of(values):
        return [row for row in sweep if all(row[name] == str(value) for name, value in values.items())]

    log = rows_of(CONV_BASELINE) + random.Random(0).sample(sweep, 90)
    before = analyze(log, *options)["workloads"]
    runs = [row for one in before for config in one["next_experiments"] for row in rows_of(one["shape"] | config)]
    assert runs
    assert not any(row in log for row in runs)
    for one in before:
        ends = (CONV_BASELINE, one["best"]["params"])
        assert all(config[name] in [end[name] for end in ends] for config in one["next_experiments"] for name in config)
    after = analyze(log + runs, *options)["workloads"]
    widths = [
        sum(part["high"] - part["low"] for one in said for part in one["contributions"]) for said in (before, after)
    ]
    assert widths[1] < 0.6 * widths[0]


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    design = Design(rng.integers(3, size=25), *(rng.normal(size=(25, width)) for width in (4, 2, 3)))
    kernel = Covariance(*(rng.normal(-0.3, 0.4, shape) for shape in (4, 2, (4, 2), 4, 2, 2)))
    target, doubt = rng.normal(size=25), rng.uniform(1, 2, 25)

    def loss(settings):
        placed = settings.place(design)
        covariance = settings.between(placed, placed) + np.diag(settings.noise(design) * doubt + 1e-3)
        covariance += design.basis @ design.basis.T
        return (target @ np.linalg.solve(covariance, target) + np.linalg.slogdet(covariance)[1]) / 2

    gradient = kernel.gradient(design, target, doubt)[0]
    for name, held in kernel._asdict().items():
        nudge = 0.01 * rng.normal(size=held.shape)
        change = loss(kernel._replace(**{name: held + nudge})) - loss(kernel._replace(**{name: held - nudge}))
        assert np.vdot(getattr(gradient, name), nudge) == pytest.approx(change / 2, rel=0.02, abs=2e-5), name
