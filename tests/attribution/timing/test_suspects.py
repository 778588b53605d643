import math

import numpy as np
import pandas as pd
import pytest

import retrotune
from attribution.readers.options import ReadOptions
from attribution.records.errors import InputError
from benchmarks.accidents import outcomes
from benchmarks.faults import Kernel, changed, cold_first, fastest, retimed, scaled
from benchmarks.searches import load_sweep
from benchmarks.suspects import alarms, random_logs
from tests.analysis import CONV_BASELINE, codes
from tests.data import RECORDED, corpus
from tests.timing_logs import CLAIMS, PARAMS, assert_the_truth, config_of, on_shapes, report_on, said

ODD = {"tile": 256, "width": 128, "depth": 32, "warps": 16, "stages": 64}
ODD_TEXT = ",".join(f"{name}={value}" for name, value in ODD.items())


def with_odd(log, **cells):
    return [row | cells if config_of(row) == ODD else row for row in log]


def suspects(workload):
    return [(suspect["code"], suspect["params"]) for suspect in workload["suspects"]]


@pytest.mark.parametrize("count", [1, 2, 30])
def test_configurations_that_did_no_work_are_left_out(count, rng):
    log = Kernel(repeats=1).log(rng)
    log[-count:] = [row | {"time_us": rng.uniform(2, 2.1)} for row in log[-count:]]
    (workload,) = report_on(log)["workloads"]
    assert_the_truth(workload)
    assert [code for code, _ in suspects(workload)] == ["implausible_time"] * count
    assert workload["failed"] == 0


def test_an_empty_launch_is_known_again_on_a_shape_where_it_leads_by_little(rng):
    log = with_odd(on_shapes(Kernel(repeats=1).log(rng), [0.012, 1, 2]), time_us=2.0)
    assert [suspects(one) for one in report_on(log, shape="M")["workloads"]] == [[("implausible_time", ODD)]] * 3


def test_a_time_far_above_a_roof_that_the_others_respect_is_left_out(rng):
    log = [{"M": 4096, "N": 4096, "K": 4096} | scaled(row, 0.55) for row in Kernel(repeats=1).log(rng)]
    log = with_odd(log, time_us=70.0)  # 137 GFLOP at 989 TFLOP/s take 138.9 us
    assert not report_on(log)["workloads"][0]["suspects"]
    report = report_on(log, device="H100 SXM", dtype="fp16")
    assert "1.98× faster than the device's peak" in said(report, "implausible_time")


def test_a_better_algorithm_is_no_suspect():
    log = [
        {"algo": algo, "n": n, "time_us": time + n} for algo, time in [("naive", 9e5), ("blas", 900)] for n in range(4)
    ]
    assert not report_on(log, params="algo,n")["workloads"][0]["suspects"]
    assert not report_on([log[0] | {"n": 1}, *log[4:]], params="algo,n")["workloads"][0]["suspects"]


@pytest.mark.parametrize("fault", [{"time_us": 2.0}, {"time_us": 200.0, "max_err": math.nan}])
def test_a_suspect_is_never_recommended_predicted_or_exported(fault):
    log = [row | {"max_err": 1e-3} for row in Kernel(repeats=1).log(np.random.default_rng(0))]
    frame = pd.DataFrame(on_shapes(with_odd(log, **fault)))
    assert retrotune.recommend(frame, "M=3").to_dict()["params"]["tile"] == 64
    assert ODD not in retrotune.shrink(frame, 30).to_dict()["configs"]
    assert retrotune.predict(frame, {"M": 2} | ODD).to_dict()["predictions"][0]["time_us"] is None


@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_a_unit_that_changes_gives_the_truth_or_says_why_not(factor, rng):
    log = Kernel(repeats=1).log(rng)
    late = report_on(changed(log, lambda number: factor if number >= 192 else 1))
    assert_the_truth(*late["workloads"])
    assert "48 trials whose times differ from the rest by a factor of about 1,000" in said(late, "implausible_time")
    early = report_on(changed(log[:160], lambda number: factor if number >= 90 else 1))["workloads"][0]
    assert (early["contributions"], "another unit" in early["no_split"]) == ([], True)


@pytest.mark.parametrize(
    ("error", "options", "is_wrong"),
    [
        (math.nan, {}, True),
        (math.inf, {}, True),
        (700, {}, True),
        (5e-4, {}, False),
        (5e-4, {"tolerance": 1e-5}, True),
        (700, {"tolerance": 1e3}, False),
    ],
)
def test_a_wrong_result_never_wins(error, options, is_wrong):
    log = [row | {"rel_error": 2e-7} for row in Kernel(repeats=1).log(np.random.default_rng(0))]
    report = report_on(with_odd(log, time_us=200.0, rel_error=error), **options)
    (workload,) = report["workloads"]
    assert (suspects(workload), workload["best"]["params"] == ODD) == ([("wrong_result", ODD)] * is_wrong, not is_wrong)
    assert ("larger_error" in codes(report)) == (not is_wrong and not options)


def test_errors_that_are_all_large_are_those_of_the_dtype(rng):
    log = [row | {"max_abs_err": rng.uniform(0.1, 2)} for row in Kernel().log(rng)]
    assert not report_on(log)["workloads"][0]["suspects"]


def test_one_failed_check_condemns_the_other_repeats(rng):
    log = with_odd([row | {"correct": True} for row in Kernel(repeats=1).log(rng)], time_us=200.0)
    report = report_on([*log, fastest(log) | {"correct": False}])
    assert_the_truth(*report["workloads"])
    assert "failed its check in 1 of 2 runs" in said(report, "wrong_result")


@pytest.mark.parametrize(
    "kernel", [Kernel(), Kernel(repeats=1), Kernel(flat=True), Kernel(flat=True, trials=60, repeats=1)]
)
def test_a_cold_first_row_never_changes_the_advice(kernel, rng):
    log = kernel.log(rng)
    warm, cold = report_on(log), report_on(cold_first(log, math.exp(rng.uniform(0.3, 6))))
    before, after = warm["workloads"][0], cold["workloads"][0]
    assert (after["best"], after["verdict"], codes(cold) & CLAIMS) == (
        before["best"],
        before["verdict"],
        codes(warm) & CLAIMS,
    )
    assert suspects(after) == [("cold_start", config_of(log[0]))]
    assert after["speedup"] == pytest.approx(before["speedup"], rel=0.03)
    assert {part["basis"] for part in after["contributions"]} <= {"estimated"}
    assert after["next_experiments"][0] == config_of(log[0])


def test_a_cold_first_row_is_found_through_even_noise():
    details = outcomes(Kernel(0.1, 1), lambda kernel, log, rng: cold_first(log, 3), 20)
    assert sum(detail.suspect_count for detail in details) >= 18
    assert np.median([detail.speedup or 0 for detail in details]) < 3.6  # the luckiest best flatters it by a fifth


def test_a_cold_baseline_that_is_timed_again_takes_its_new_time(rng):
    kernel = Kernel()
    log = kernel.log(rng)
    (workload,) = report_on(retimed(kernel, cold_first(log, 1.6), [log[0], fastest(log)], 1, rng))["workloads"]
    assert_the_truth(workload)
    assert workload["contributions"][0]["basis"] == "measured"


def test_a_cold_baseline_in_a_rugged_sweep_is_found_too():
    sweep = pd.read_csv(RECORDED / "conv2d.csv").iloc[:432, :14]
    is_baseline = (sweep[list(CONV_BASELINE)] == pd.Series(CONV_BASELINE)).all(axis=1)
    log = pd.concat([sweep[is_baseline].assign(time_us=lambda rows: rows.time_us * 300), sweep[~is_baseline]])
    report = retrotune.analyze(log, baseline=CONV_BASELINE).to_dict()
    assert suspects(report["workloads"][0]) == [("cold_start", CONV_BASELINE)]
    assert (report["workloads"][0]["speedup"] or 0) < 12


@pytest.mark.parametrize("wide", [True, False])
def test_cold_first_repeats_are_left_out(wide, rng):
    log = [row | {"time_us_1": row["time_us_1"] + rng.uniform(1e3, 1e5)} for row in Kernel(repeats=2).log(rng)]
    if wide:
        log = [row | {"time_us": (row["time_us_1"] + row["time_us_2"]) / 2} for row in log]
    else:
        log = [
            config_of(row) | {"baseline": row["baseline"], "time_us": row[f"time_us_{n}"]}
            for row in log
            for n in (1, 2)
        ]
    report = report_on(log)
    assert report["workloads"][0]["speedup"] == pytest.approx(2.772, rel=0.05)
    assert "first repeats of 240 trials" in said(report, "cold_start")


def test_a_person_can_restore_a_suspect_and_set_another_trial_aside(rng):
    log = Kernel(repeats=1).log(rng)
    best, log = config_of(fastest(log)), with_odd(log, time_us=2.0)
    report = report_on(log, restore=f"{ODD_TEXT}: it is cached")
    assert (report["workloads"][0]["best"]["params"], said(report, "restored").endswith("it is cached")) == (ODD, True)
    assert report_on(log, restore="all")["workloads"][0]["best"]["params"] == ODD

    (workload,) = report_on(log, set_aside=[(best, "the GPU was shared"), "TILE=16, width=32"])["workloads"]
    assert workload["best"]["params"] not in (best, ODD)
    assert workload["timing"]["suspects"] == {"implausible_time": 1, "set_aside": 13}
    assert workload["suspects"][1]["evidence"] == "It was set aside: the GPU was shared"


def test_a_baseline_or_a_whole_shape_that_is_set_aside_leaves_no_figure():
    log = on_shapes(Kernel(repeats=1).log(np.random.default_rng(0)), [1, 2])
    first, second = report_on(log, set_aside=["M=2", config_of(log[0])])["workloads"]
    assert (first["speedup"], first["no_split"].startswith("The baseline's trial is set aside")) == (None, True)
    assert (second["best"], second["headline"]) == (None, "Every trial is suspect, so there is no best.")


@pytest.mark.parametrize(
    "options", [{"set_aside": "tile=17"}, {"restore": "tyle=16"}, {"set_aside": {}}, {"tolerance": "-1"}]
)
def test_a_ruling_that_means_nothing_is_refused(options):
    with pytest.raises(InputError):
        report_on([dict.fromkeys(PARAMS, 16) | {"time_us": 1.0}], **options)


@pytest.mark.parametrize("name", ["conv2d.csv", "matmul.csv", "tuners/kernel-tuner/convolution_MI250X.json.gz"])
def test_honest_logs_raise_next_to_no_alarms(name):
    sweep = load_sweep(corpus(name) if "/" in name else RECORDED / name, None, ReadOptions())
    assert set(+alarms(sweep.trials)) == {"logs"}
    for size in (30, 100):
        found = alarms(random_logs(sweep, size, 200, seed=1))
        assert max(found["winner"], found["cold"] / 2, found["drift"] / 2) <= 1


def test_a_configuration_that_is_wrong_on_one_shape_is_advised_for_none():
    log = on_shapes(with_odd(Kernel(repeats=1).log(np.random.default_rng(0)), time_us=200.0))
    log = [row | {"max_err": 50 if row["M"] == 1 and config_of(row) == ODD else 1e-3} for row in log]
    assert [one["best"]["params"] == ODD for one in report_on(log)["workloads"]] == [False, True, True]
    assert ODD not in retrotune.shrink(pd.DataFrame(log), 30).to_dict()["configs"]


def dozen(times_us):
    configs = [(tile, width, stages) for tile in (16, 32) for width in (16, 32) for stages in (2, 3, 4)]
    log = pd.DataFrame(configs, columns=["tile", "width", "stages"]).assign(time_us=times_us)
    return report_on(log, params="tile,width,stages", baseline="tile=16,width=16,stages=2")["workloads"][0]


def test_an_empty_launch_stands_out_among_a_dozen_that_are_close_together():
    workload = dozen([90, 90.5, 89.7, 64, 2.3, 64.4, 50, 50.3, 49.8, 36, 36.2, 36.1])
    assert (workload["speedup"], len(workload["suspects"])) == (pytest.approx(2.5), 1)


def test_a_few_rows_in_another_unit_are_not_taken_for_empty_launches():
    workload = dozen([900, 905, 897, 640, 642, 644, 500, 503, 0.498, 0.36, 0.362, 0.361])
    assert (workload["contributions"], "another unit" in workload["no_split"]) == ([], True)
