"""Generated spaces, whose truth is known: each parameter multiplies the time by a factor of its own."""

import itertools
import math
import random

import optuna
import pytest

import retrotune
from tests.analysis import analyze, assignments, codes, gains
from tests.spaces import Space


def split_of(space, configs):
    rows = [dict.fromkeys(space.names) | config | {"time_us": space.time_us(config)} for config in configs]
    report = analyze(rows, "--params", ",".join(space.names), "--baseline", assignments(configs[0]))
    return report, report["workloads"][0]


def error_of(space, workload):
    """The share of the gain that went to the wrong parameters."""
    before, after = workload["baseline"]["params"], workload["best"]["params"]
    truth = [sum(space.gain(name, before, after) for name in part["params"]) for part in workload["contributions"]]
    wrong = sum(abs(part["log_gain"] - gain) for part, gain in zip(workload["contributions"], truth, strict=True))
    return wrong / 2 / math.log(workload["speedup"])


@pytest.mark.parametrize("seed", range(12))
def test_a_whole_sweep_is_measured_with_nothing_left_to_run(seed):
    space = Space(seed)
    report, workload = split_of(space, sorted(space.every_config(), key=space.time_us, reverse=True))
    assert {part["basis"] for part in workload["contributions"]} == {"measured"}
    assert (workload["next_experiments"], "cannot_separate" in codes(report)) == ([], False)
    assert error_of(space, workload) < 1e-6


@pytest.mark.parametrize("seed", range(12, 20))
def test_a_sample_suggests_only_what_can_exist(seed):
    space = Space(seed, plain=4)
    _, workload = split_of(space, sorted(space.sample(60), key=space.time_us, reverse=True))
    assert workload["next_experiments"] and all(map(space.exists, workload["next_experiments"]))
    assert error_of(space, workload) < 0.15


def test_a_switch_earns_the_gain_of_its_settings():
    settings = [{"split": False}, *({"split": True, "slices": n, "sum": s} for n in (2, 8) for s in ("atomic", "tree"))]
    rows = [
        {"M": size, "block_m": block, "slices": None, "sum": None}
        | one
        | {
            "time_us": size
            * (1.8 if block == 32 else 1)
            / (2 if one.get("slices") == 8 else 1)
            * (1 + 0.1 * (one.get("sum") == "atomic"))
        }
        for size, block, one in itertools.product((100, 200), (32, 128), settings)
    ]
    report = analyze(rows, "--params", "block_m,split,slices,sum", "--baseline", "block_m=32,split=false")
    assert gains(report["workloads"][0]) == pytest.approx({"slices+sum+split": math.log(2), "block_m": math.log(1.8)})
    assert "split contributed the most, 2.00×" in report["headline"]
    assert "conditional" in codes(report)


def test_none_as_a_value_like_any_other_is_not_conditional():
    rows = [
        {"warps": warps, "maxnreg": limit, "block": block, "time_us": 960 / warps / block * (1 if limit else 1.5)}
        for warps, limit, block in itertools.product((2, 4, 8), (None, 64, 128), (16, 32, 64))
        if (warps, limit, block) != (2, 64, 16)
    ]
    report = analyze(rows, "--params", "warps,maxnreg,block", "--baseline", "warps=2,block=16,maxnreg=None")
    assert gains(report["workloads"][0]).keys() == {"warps", "maxnreg", "block"}


@pytest.mark.parametrize("seed", range(3))
def test_continuous_parameters_are_told_apart(seed):
    rng = random.Random(seed)
    slopes = {name: rng.uniform(0, 0.8) for name in ("ratio", "ahead", "share")} | {"inert": 0}
    configs = [dict.fromkeys(slopes, 0), *({name: rng.random() for name in slopes} for _ in range(50 + 30 * seed))]
    rows = [one | {"time_us": 800 * math.exp(-sum(slopes[name] * one[name] for name in one))} for one in configs]
    report = analyze(rows, "--params", ",".join(slopes), "--baseline", assignments(configs[0]))
    (workload,) = report["workloads"]
    truth = {name: slope * workload["best"]["params"][name] for name, slope in slopes.items()}
    assert gains(workload) == pytest.approx(truth, abs=0.02)
    assert {part["basis"] for part in workload["contributions"]} == {"estimated"}
    assert "extend_range" not in codes(report)


@pytest.mark.parametrize("follow", [lambda x: 1 - x, lambda x: (x - 0.5) ** 2])
def test_a_continuous_parameter_that_follows_another_is_not(follow):
    draws = [0.01, *(random.Random(seed).random() for seed in range(60))]
    rows = [{"share": x, "rest": follow(x), "time_us": 900 - 500 * x} for x in draws]
    (workload,) = analyze(rows, "--params", "share,rest", "--baseline", "share=0.01")["workloads"]
    assert gains(workload).keys() == {"share+rest"}


def test_a_baseline_may_be_typed_as_a_page_shows_it():
    draws = [random.Random(seed).random() for seed in range(20)]
    rows = [{"share": x, "time_us": 900 - 500 * x} for x in draws]
    (workload,) = analyze(rows, "--params", "share", "--baseline", f"share={draws[1]:.5g}")["workloads"]
    assert workload["baseline"]["time_us"] == pytest.approx(900 - 500 * draws[1])


def test_a_real_study_with_a_branch_and_a_log_scale():
    def time_us(config):
        tiled = 0.4 * config["tile"] ** -0.1 if config["kind"] == "tiled" else 1 - 0.01 * config["unroll"]
        return 100 * tiled * config["step"] ** -0.1

    def objective(trial):
        trial.suggest_float("step", 1e-5, 1, log=True)
        tiled = trial.suggest_categorical("kind", ["plain", "tiled"]) == "tiled"
        trial.suggest_int(*(("tile", 8, 64) if tiled else ("unroll", 1, 4)))
        return time_us(trial.params)

    start = {"step": 1e-4, "kind": "plain", "unroll": 1}
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.enqueue_trial(start)
    study.optimize(objective, n_trials=50)
    (workload,) = retrotune.analyze(study, baseline=start, unit="us").to_dict()["workloads"]

    by_step = 0.1 * math.log(study.best_params["step"] / 1e-4)
    truth = {"step": by_step, "kind+unroll+tile": math.log(time_us(start) / study.best_value) - by_step}
    assert gains(workload) == pytest.approx(truth, abs=0.05)
    assert workload["next_experiments"]
    for config in workload["next_experiments"]:
        assert {name for name in config if config[name]} == {
            "step",
            "kind",
            "tile" if config["kind"] == "tiled" else "unroll",
        }


def test_operators_on_which_nothing_ran_have_no_switches_to_find():
    rows = [{"operator": name, "tile": tile, "time_us": ""} for name in "abc" for tile in (1, 2)]
    rows[0]["time_us"] = 5
    assert len(analyze(rows, "--params", "tile")["workloads"]) == 3


def test_a_prediction_ignores_a_setting_that_is_off_and_needs_one_that_is_on():
    rows = [
        {"tile": tile, "split": bool(slices), "slices": slices, "time_us": 6400 / tile / (slices or 1)}
        for tile, slices in itertools.product((16, 32, 64), (None, 2, 4))
    ]
    asked = [{"tile": 32, "split": False, "slices": 4}, {"tile": 32, "split": True, "slices": None}]
    off, blank = retrotune.predict(rows, asked, params=["tile", "split", "slices"]).to_dict()["predictions"]
    assert (off["time_us"], blank["time_us"]) == (200, None)
    assert blank["failure"] == "slices needs a value when split == true"
