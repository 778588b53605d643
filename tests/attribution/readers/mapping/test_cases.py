"""Tables whose names mislead: the cells decide, or there is a question."""

import math

import pytest

from attribution.readers.options import ReadOptions
from attribution.readers.registry import read
from attribution.readers.source import Source
from tests.analysis import analyze, call, gains
from tests.data import CASES, RECORDED
from tests.reader_fixtures import in_doubt


def log(*lines, **options):
    return read(Source("log.csv", "\n".join([*lines, ""]).encode()), ReadOptions(**options))


@pytest.mark.parametrize("options", [[], ["--baseline", "atoms=64000,block=32,unroll=1"]])
def test_a_column_that_the_time_grows_with_is_proposed_as_a_size(options):
    status, _, errors = call(CASES / "atoms.csv", *options)
    assert (status, "--params block,unroll --shape atoms" in errors) == (2, True)


def test_a_flag_that_is_tried_both_ways_is_no_status():
    (workload,) = analyze(CASES / "flag_named_pass.csv", "--baseline", "block=64,two_pass=false")["workloads"]
    assert gains(workload)["two_pass"] == pytest.approx(math.log(2))


def test_parameters_that_were_only_changed_together_both_stay():
    assert analyze(CASES / "fft_v2.csv")["workloads"][0]["best"]["params"] == {"radix": 8, "threads": 128}


def test_a_rate_and_a_latency_that_disagree_are_a_question():
    status, _, errors = call(CASES / "vllm.csv")
    assert (status, "latency_ms and tokens_per_s disagree" in errors) == (2, True)


def test_cutlass_kernels_that_differ_in_name_are_no_repeats():
    baseline = "cta_m=128,cluster_m=1"
    (workload,) = analyze(CASES / "cutlass_cluster_in_name.csv", "--baseline", baseline)["workloads"]
    assert gains(workload) == pytest.approx({"cta_m": math.log(4 / 3), "cluster_m": math.log(1.25)}, abs=0.01)


def test_a_clock_is_not_taken_for_the_time():
    times = [3.1, 2.2, 4.3, 1.4, 2.5, 3.6, 1.7, 2.8]
    rows = [f"{8 << row},{10.2 * (row + 1):.1f},{time}" for row, time in enumerate(times)]
    trials = log("block,time_s,wall_s", *rows)
    assert (trials.provenance.time_column, in_doubt(trials)) == ("wall_s", ["wall_s"])


def test_with_no_telling_name_the_cells_give_the_roles_and_it_asks():
    _, *rows = (CASES / "atoms.csv").read_text().splitlines()
    trials = log("c1,c2,c3,c4", *rows)
    assert [column.role for column in trials.provenance.columns] == ["shape", "param", "param", "time"]
    assert {"c1", "c4"} <= set(in_doubt(trials))


@pytest.mark.parametrize("name", ["conv2d.csv", "matmul-rerun.csv"])
def test_the_usual_names_raise_no_question(name):
    assert in_doubt(log((RECORDED / name).read_text())) == []


def test_rows_that_differ_in_an_input_are_never_repeats():
    lines = ["dtype,M,mode,block,time_us"]
    lines += [f"{d},64,{m},{b},{b + i}.5" for d in ("fp16", "int8") for i, m in enumerate("ab") for b in (16, 32)]
    assert log(*lines, params=["block"], shape=["M"]).workload_count() == 4
    assert log(*lines, params=["block"], ignore=["mode"]).workload_count() == 2


def test_a_device_is_one_wherever_it_stands():
    rows = [f"{size},{block},{size / block},{gpu}" for size, gpu in ((70, "T4"), (900, "A100")) for block in (16, 32)]
    assert set(log("N,block,time_us,device", *rows).device.levels) == {"A100", "T4"}


def test_a_failed_check_marks_a_timed_row_as_wrong():
    trials = log("block,ok,time_us", "16,1,9.5", "32,1,7.5", "64,0,2.5", "128,0,")
    assert trials.is_wrong.tolist() == [False, False, True, False]


def test_versions_and_confirmed_labels_are_setups():
    rows = [f"{block},{name},3.{at}.0,{block + at}.5" for at, name in enumerate("ab") for block in (16, 32)]
    assert list(log("block,server,triton,time_us", *rows, roles={"server": "label"}).setup) == ["server", "triton"]
