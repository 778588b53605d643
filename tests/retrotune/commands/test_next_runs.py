import json

import optuna
import pytest

import retrotune
from retrotune.cli import run
from tests.analysis import log_text
from tests.sparse_logs import BASELINE, SPACE, filled_in, sparse_log, true_us

OPTIONS = ["--baseline", ",".join(f"{name}={value}" for name, value in BASELINE.items()), "--shape", "M"]


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "log.csv").write_text(log_text(sparse_log(sizes=[256], each=9)))
    return path


def shape_of(*files):
    (detail,) = retrotune.analyze(files, baseline=BASELINE, shape=["M"]).workloads
    return detail


def saved(log, name, lines):
    (path := log.with_name(name)).write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def sheet(log):
    assert run(["analyze", str(log), *OPTIONS, "--next-runs", str(log.with_name("next.csv"))]) == 0
    return log.with_name("next.csv").read_text()


def test_the_sheet_holds_the_baseline_and_the_best_so_a_slower_day_changes_no_contribution(log, sheet):
    before = shape_of(log)
    same, slower = (
        shape_of(log, saved(log, "done.csv", filled_in(sheet, lambda by=by, **run: by * true_us(**run)).splitlines()))
        for by in (1, 1.3)
    )
    assert same.trials == before.trials + len(before.next_experiments) + 2
    assert [part.log_gain for part in slower.contributions] == pytest.approx(
        [part.log_gain for part in same.contributions], abs=1e-3
    )


def test_a_sheet_that_comes_half_filled_and_then_whole_counts_each_row_once(log, sheet):
    whole = filled_in(sheet).splitlines()
    half = saved(log, "half.csv", [*whole[:4], whole[4] + "9", *sheet.splitlines()[5:]])  # with a slip, since corrected
    once = shape_of(log, saved(log, "whole.csv", whole))
    for files in ([half, log.with_name("whole.csv")], [log.with_name("whole.csv"), half]):
        twice = shape_of(log, *files)
        assert (twice.trials, twice.contributions) == (once.trials, once.contributions)


def test_a_sheet_that_is_timed_again_counts_again(log, sheet):
    times = [
        saved(log, f"{by}.csv", filled_in(sheet, lambda by=by, **run: by * true_us(**run)).splitlines())
        for by in (1, 1.01)
    ]
    assert shape_of(log, *times).trials == shape_of(log).trials + 2 * (len(sheet.splitlines()) - 1)


def test_optuna_runs_what_is_exported(log):
    assert run(["analyze", str(log), *OPTIONS, "--enqueue", str(log.with_name("next.json"))]) == 0
    study, wanted = optuna.create_study(), json.loads(log.with_name("next.json").read_text())
    for params in wanted:
        study.enqueue_trial(params)
    study.optimize(
        lambda trial: true_us(1, **{name: trial.suggest_categorical(name, SPACE[name]) for name in SPACE}), len(wanted)
    )
    detail = shape_of(log)
    assert [trial.params for trial in study.trials] == [BASELINE, detail.best.params, *detail.next_experiments]
