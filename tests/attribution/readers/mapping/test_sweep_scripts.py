"""What sweep scripts write beside their parameters and times, and where they put it."""

import json

import pytest

from attribution.readers.options import ReadOptions
from attribution.readers.registry import read
from attribution.readers.source import Source
from attribution.readers.summary import summarise
from tests.reader_fixtures import in_doubt


def log(*lines, end="\n"):
    return read(Source("log", end.join([*lines, ""]).encode()), ReadOptions())


def seen(trials, *keys):
    return tuple(summarise(trials)[key] for key in keys)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("title", [[], ["GPU: A100"]])
def test_an_appended_header_brings_its_new_column(title, end):
    first = ["N,tile,time_us", "64,8,5.5", "64,16,4.5"]
    second = ["N,tile,unroll,time_us", "64,8,2,3.5", "64,8,4,2.5"]
    trials = log(*title, *first, "N,tile,time_us", *second, end=end)
    assert list(trials.params) == ["tile", "unroll"]
    assert trials.time_us.tolist() == [5.5, 4.5, 3.5, 2.5]


def test_a_title_that_starts_like_the_header_is_no_run():
    assert log("N,512", "N,tile,time_us", "64,8,5.5", "64,16,4.5").time_us.tolist() == [5.5, 4.5]


@pytest.mark.parametrize("size", ["size_bytes", "input_kb", "VectorSize"])
def test_an_amount_of_data_is_a_shape(size):
    rows = [f"{n},{threads},{n / threads + 0.5}" for n in (1024, 8192) for threads in (2, 4)]
    assert seen(log(f"{size},threads,time_us", *rows), "shape", "params") == ([size], ["threads"])


def test_a_vector_register_and_bytes_of_output_are_no_shapes():
    trials = log("vector_size,time_us,size_bytes", "2,5.5,1210", "4,4.5,1377", "8,3.5,1902")
    assert seen(trials, "shape", "params") == ([], ["vector_size"])


@pytest.mark.parametrize(("name", "tried"), [("tag", "ab"), ("sm_count", (16, 32))])
def test_a_label_is_the_parameter_only_where_nothing_else_is(name, tried):
    assert list(log(f"N,{name},time_us", f"64,{tried[0]},5.5", f"64,{tried[1]},4.5").params) == [name]
    beside = log(f"tile,{name},time_us", f"8,{tried[0]},5.5", f"16,{tried[1]},4.5")
    assert list(beside.params) == ["tile"] or in_doubt(beside) == [name]


def test_a_fraction_after_the_time_is_a_parameter_only_if_it_tells_trials_apart():
    header = "tile,time_us,alpha"
    assert list(log(header, "8,5.5,0.25", "16,4.5,0.25", "32,3.5,0.5", "64,3.7,0.5").params) == ["tile"]
    assert list(log(header, "8,5.5,0.25", "16,4.5,0.25", "8,3.5,0.5", "16,3.7,0.5").params) == ["tile", "alpha"]


def test_the_order_of_running_and_a_count_of_blocks_are_not_parameters():
    rows = [f"{run},{run % 2},{32 << run % 5},{4096 >> run % 5},{run + 0.5}" for run in range(1, 21)]
    assert list(log("order,replicate,block_size,number_of_blocks,time_us", *rows).params) == ["block_size"]


def test_work_per_watt_is_no_rate():
    assert seen(log("tile,gflops_per_watt,gflops", "8,9.5,100.5", "16,7.5,140.5"), "best_rate") == (140.5,)


@pytest.mark.parametrize("name", ["baseline", "reference"])
def test_a_record_to_compare_with_is_not_a_workload(name):
    runs = [{"tile": tile, "time_us": time} for tile, time in ((8, 5.5), (16, 4.5), (32, 6.5))]
    trials = log(json.dumps({name: runs[0], "runs": runs}))
    assert seen(trials, "trials", "workloads") == (3, 1)
    assert name != "baseline" or trials.is_baseline.tolist() == [True, False, False]


def test_named_records_under_one_key_are_trials():
    trials = log(json.dumps({"gpu": "A100", "results": {"plain": {"time_us": 9.5}, "tiled": {"time_us": 4.5}}}))
    assert seen(trials, "trials", "workloads", "best_us", "devices") == (2, 1, 4.5, ["A100"])


def test_a_cross_table_may_also_hold_rates_and_a_library():
    def case(time):
        return {"cublas_us": 1.5, "warps2_us": time, "warps2_tflops": 8.5, "warps4_us": time - 1, "warps4_tflops": 9.5}

    trials = log(json.dumps({"results": {"small": case(4.5), "large": case(40.5)}}))
    assert seen(trials, "trials", "workloads", "best_us", "params") == (4, 2, 3.5, ["warps"])


@pytest.mark.parametrize("heading", ["attn {}:", "== {} ==", "[{}]", "attn {}: all 2 that compiled"])
def test_a_heading_that_names_a_phase_starts_a_workload(heading):
    forward, backward = ["tile=8 1.5 ms", "tile=16 1.2 ms"], ["tile=8 1.6 ms", "tile=32 1.3 ms"]
    trials = log(heading.format("fwd"), *forward, heading.format("bwd"), *backward)
    assert seen(trials, "trials", "workloads", "shape", "params") == (4, 2, ["phase"], ["tile"])


def test_a_check_of_each_phase_is_no_heading():
    trials = log("forward: check passed", "tile=8 1.5 ms", "backward: check passed", "tile=16 1.2 ms")
    assert seen(trials, "trials", "workloads") == (2, 1)


def test_a_letter_among_the_parameters_is_one():
    trials = log(*(f"N=64 parameters: {{'tile': {n}, 'C': {n + 1}}} time: {n}.5 ms" for n in (2, 4, 8)))
    assert seen(trials, "shape", "params") == (["N"], ["tile", "C"])


def test_unnamed_benchmark_arguments_are_told_apart_by_the_time():
    rows = [
        f"BM_{kernel}/{n}/{tile},{n * n / slow + 64 / tile}"
        for kernel, slow in (("plain", 10), ("tiled", 20))
        for n in (128, 512)
        for tile in (8, 16)
    ]
    assert seen(log("name,time_us", *rows), "shape", "params") == (["arg_1"], ["kernel", "arg_2"])
