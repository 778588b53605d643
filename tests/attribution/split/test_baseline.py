import math

import pytest

from attribution.readers.files import read_records
from attribution.readers.options import ReadOptions
from attribution.retrospective.build import report_of
from attribution.retrospective.options import RunOptions
from attribution.retrospective.tuning import TuningRun
from tests.analysis import analyze, call, codes, grid, log_text
from tests.data import RECORDED

NAMES = ["block", "warps"]


def sweep(**constants):
    return grid(NAMES, lambda moved: 90 / (1 + len(moved)), **constants)


def marked(rows, at):
    return [row | {"baseline": number == at} for number, row in enumerate(rows)]


def baseline_of(rows, *options):
    return analyze(rows, *options)["workloads"][0]["baseline"]


def test_no_baseline_is_made_up():
    (workload,) = analyze(sweep())["workloads"]
    assert (workload["baseline"], workload["speedup"], workload["verdict"]) == (None, None, None)
    assert workload["contributions"] == []
    assert workload["best"] == {"params": {"block": 2, "warps": 2}, "time_us": 30}


@pytest.mark.parametrize(
    ("rows", "given", "expected"),
    [
        (sweep(), None, ("saved", 45)),
        (marked(sweep(), 0), None, ("marked", 90)),
        (marked(sweep(), 0), {"block": 2, "warps": 2}, ("given", 30)),
        (marked(sweep(), 0), {"block": 2}, ("given", 45)),
    ],
)
def test_given_beats_marked_beats_saved(tmp_path, rows, given, expected):
    (tmp_path / "log.csv").write_text(log_text(rows))
    ((_, trials),) = read_records([tmp_path / "log.csv"], ReadOptions())
    run = TuningRun(trials, RunOptions(given), saved_baselines={"": {"block": 1, "warps": 2}})
    baseline = report_of(run).workloads[0].baseline
    assert (baseline.source, baseline.time_us) == expected


def test_a_baseline_may_be_typed_in_another_case():
    assert baseline_of(sweep(), "--baseline", "BLOCK=1, Warps=1.0")["params"] == {"block": 1, "warps": 1}


def test_a_bare_time_gives_a_speedup_and_no_split():
    (workload,) = analyze(sweep(baseline_us=120))["workloads"]
    assert (workload["baseline"]["params"], workload["speedup"], workload["contributions"]) == (None, 4, [])


@pytest.mark.parametrize(
    ("baseline", "cause"),
    [
        ("blok=1,warps=1", "Did you mean block?"),
        ("block=1", "Give warps too"),
        ("block=7,warps=1", "the log has 1, 2"),
    ],
)
def test_a_baseline_that_fits_nothing_is_refused_with_the_cause(baseline, cause):
    status, out, errors = call(sweep(), "--baseline", baseline)
    assert (status, out) == (2, "")
    assert errors.startswith("log.csv: ")
    assert cause in errors


def test_a_shape_without_the_baseline_says_so_and_asks_for_that_run():
    report = analyze(sweep(M=64) + sweep(M=128)[1:], "--baseline", "block=1,warps=1")
    whole, lacking = report["workloads"]
    assert (whole["speedup"], lacking["speedup"], lacking["contributions"]) == (3, None, [])
    assert lacking["next_experiments"] == [{"block": 1, "warps": 1}]
    assert "baseline_not_run" in codes(report)


def test_a_baseline_that_failed_gives_no_speedup():
    report = analyze(grid(NAMES, lambda moved: 50 / len(moved) if moved else math.nan), "--baseline", "block=1,warps=1")
    assert report["workloads"][0]["speedup"] is None
    assert "baseline_failed" in codes(report)


@pytest.mark.parametrize(
    ("name", "code"), [("tunableop_results0.csv", "winners_only"), ("inductor-max-autotune.log", "biased_sample")]
)
def test_a_log_that_cannot_be_split_says_why(name, code):
    report = analyze(RECORDED / name)
    assert code in codes(report)
    assert all(workload["no_split"] and not workload["contributions"] for workload in report["workloads"])


def test_a_baseline_may_name_a_constant_and_a_size_that_it_names_stays_a_size():
    assert baseline_of(sweep(M=64), "--baseline", "block=1,warps=1,M=64")["time_us"] == 90
    report = analyze(sweep(M=64) + sweep(M=128), "--baseline", "block=1,warps=1,M=64")
    assert [(one["shape"], one["speedup"]) for one in report["workloads"]] == [({"M": 64}, 3), ({"M": 128}, 3)]


def test_a_best_that_is_slower_than_a_bare_time_is_not_called_noise():
    (workload,) = analyze(sweep(baseline_us=15))["workloads"]
    assert (workload["speedup"], workload["verdict"]) == (0.5, None)
    assert workload["headline"].startswith("No gain: the best trial is 2.00× slower")
