import math

import pytest

from benchmarks.accidents import outcomes
from benchmarks.faults import Kernel, drifting
from tests.analysis import codes
from tests.timing_logs import CLAIMS, assert_the_truth, report_on, said


def with_clock(log, factor):
    return [row | {"sm_clock": round(1500 / factor ** (at / len(log)))} for at, row in enumerate(drifting(log, factor))]


@pytest.mark.parametrize("accident", [drifting, with_clock])
@pytest.mark.parametrize("trials", [None, 120], ids=["nested", "shuffled"])
def test_drift_alone_is_no_gain(accident, trials, rng):
    report = report_on(accident(Kernel(flat=True, trials=trials).log(rng), rng.uniform(0.7, 0.88)))
    (workload,) = report["workloads"]
    assert (workload["verdict"], workload["contributions"]) == ("within_noise", [])
    assert workload["timing"]["drift"]["corrected"] == bool(trials)
    assert codes(report) & {"drift", *CLAIMS} == {"drift"}


@pytest.mark.parametrize("accident", [drifting, with_clock])
def test_in_a_random_order_drift_is_taken_out_of_a_real_gain(accident, rng):
    assert_the_truth(*report_on(accident(Kernel(trials=240).log(rng), 1.3))["workloads"])


def test_heat_in_nested_loops_widens_the_intervals_to_hold_the_truth(rng):
    log = [row | {"gpu_temp": 45 + at // 6} for at, row in enumerate(drifting(Kernel().log(rng), 1.3))]
    report = report_on(log)
    tile = report["workloads"][0]["contributions"][0]
    assert tile["log_gain"] < math.log(1.7)
    assert tile["low"] < math.log(1.8) < tile["high"]
    assert "temperature moved between 45 and 84" in said(report, "drift")


def test_a_clock_that_explains_nothing_changes_nothing(rng):
    log = Kernel().log(rng)
    clocked = report_on([row | {"sm_clock": rng.integers(1400, 1900)} for row in log])
    assert clocked["workloads"][0]["speedup"] == report_on(log)["workloads"][0]["speedup"]
    assert "drift" not in codes(clocked)


@pytest.mark.parametrize("descending", [False, True])
def test_a_table_sorted_by_time_shows_no_drift_and_no_cold_start(descending, rng):
    report = report_on(sorted(Kernel(0.03, 1).log(rng), key=lambda row: row["time_us"], reverse=descending))
    assert not codes(report) & {"drift", "cold_start"}


def test_an_interaction_of_the_outer_loops_is_no_drift(rng):
    log = [
        row | {"time_us": row["time_us"] * (0.7 if row["tile"] > 32 < row["width"] else 1)}
        for row in Kernel(repeats=1).log(rng)
    ]
    assert codes(report_on(log)) & {"drift", "synergy"} == {"synergy"}


def test_drift_shows_in_a_dozen_numbered_trials_that_each_beat_the_last(rng):
    log = [row for row in Kernel(0.003, flat=True).log(rng) if row["tile"] <= 64 and row["width"] <= 32]
    log = [row for row in log if row["warps"] == row["stages"] == 16]
    log = [log[0], *(log[at] for at in 1 + rng.permutation(11))]
    report = report_on([{"trial": at} | row for at, row in enumerate(drifting(log, 0.75))])
    assert (report["workloads"][0]["verdict"], codes(report) & {"drift", *CLAIMS}) == ("within_noise", {"drift"})


def test_drift_in_a_noisy_nested_sweep_is_seldom_a_gain():
    details = outcomes(Kernel(0.1, 1, flat=True), lambda kernel, log, rng: drifting(log, 0.75), 40)
    assert sum(bool(detail.contributions) for detail in details) <= 3
