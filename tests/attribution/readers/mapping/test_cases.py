"""Tables whose names mislead: the cells decide, or there is a question."""

import math
import re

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


def test_the_measure_that_an_earlier_version_took_stays_until_it_is_confirmed():
    trials = log((CASES / "vllm.csv").read_text(), presumed={"latency_ms": "time"})
    assert (trials.provenance.time_column, in_doubt(trials)) == ("latency_ms", ["latency_ms"])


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


def test_a_name_with_a_comma_can_be_listed():
    trials = log('"tile (m, n)",mode,time_us', "a,x,2.5", "b,x,1.5", params=["tile (m", "n)", "mode"])
    assert list(trials.params) == ["tile (m, n)", "mode"]


def test_a_size_that_the_configuration_decides_is_in_doubt():
    rows = ["1,2,17552,20.4", "1,4,17720,18.7", "2,2,17584,6.4", "2,4,17584,7.2"]
    assert in_doubt(log("unroll,vec,size,time_s", *rows)) == ["size"]


NOTES = "| Block size | Time |\n|--|--|\n| 256 | 1.25 ms |\n| 512 | 950 us |\n"
ORDERS = ["M,order,time_us", *(f"{m},{order},{m}.5" for m in (1024, 2048, 4096, 8192) for order in ("aBc", "Abc"))]


@pytest.mark.parametrize(
    ("clean", "saved"),
    [
        (NOTES, NOTES.replace("\n", "\r")),
        (NOTES, NOTES.replace(" ", "\xa0")),
        (NOTES, f"\x1b[32m{NOTES}".replace("|\n", "|\x1b[0m\n", 1)),
        (text := "\n".join(ORDERS), re.sub(r"(?m)^(\d)(\d+)", r'"\1,\2"', text)),
        (text, text.replace("\n", "\nm,,-\n", 1)),
        (text := "\n".join(ORDERS).replace("Abc", "row"), text.replace("row", " Row. ", 1)),
        (
            text := '{"M": 8, "trials": [{"tile": 2, "times_us": [1.5, 2]}, {"tile": 4, "times_us": [3, 3.5]}]}',
            re.sub(r"([\d.]+)", r'"\1"', text),
        ),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(clean, saved):
    def rows(trials):
        return [(trials.shape_of(row), trials.config(row), trials.time_us[row]) for row in range(len(trials))]

    assert rows(log(saved)) == rows(log(clean))


def test_values_that_differ_in_case_and_were_tried_alike_stay_apart():
    assert log(*ORDERS).params["order"].levels == ("Abc", "aBc")


@pytest.mark.parametrize(("name", "asked"), [("bounds_check", ["bounds_check"]), ("correct", [])])
def test_a_check_that_half_of_a_random_search_fails_may_be_a_switch(name, asked):
    rows = [f"{16 * (1 + row)},{row % 3 + 1},{row % 2 == 0},{9 + row * 7 % 5}.5" for row in range(10)]
    assert in_doubt(log(f"block_m,num_warps,{name},time_us", *rows)) == asked


def test_a_flag_under_a_name_of_failure_is_proposed_as_a_parameter():
    rows = [f"{block},{skip},{170 / block / (1 + skip)}" for block in (16, 32, 64) for skip in (0, 1)]
    trials = log("block,skip,time_us", *rows)
    assert (list(trials.params), trials.ran.all(), in_doubt(trials)) == (["block", "skip"], True, ["skip"])
