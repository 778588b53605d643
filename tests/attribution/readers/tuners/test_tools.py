"""Tools that declare their own columns. The files of hyperfine, llama-bench and `families` are real output."""

import json

import numpy as np
import pytest

from attribution.readers.options import ReadOptions
from attribution.readers.registry import read
from attribution.readers.source import Source
from attribution.records.errors import InputError
from tests.analysis import analyze, codes
from tests.reader_fixtures import FOLDER, fixture, in_doubt


def inputs(trials, row):
    return {name: value for name, value in (trials.shape_of(row) | trials.config(row)).items() if value is not None}


def of_text(name, text, **options):
    return read(Source(name, text.encode()), ReadOptions(**options))


@pytest.mark.parametrize("name", ["hyperfine/gzip.json", "hyperfine-csv/gzip.csv"])
def test_hyperfine_gives_its_mean_for_each_set_of_values(name):
    trials = fixture(name).read()
    assert (inputs(trials, 1), trials.time_us[1]) == ({"file": "small.bin", "level": 6}, pytest.approx(79280.983))


def hyperfine(*results):
    figures = {"mean": 1.5, "user": 1, "system": 0}
    return of_text("results.json", json.dumps({"results": [figures | result for result in results]}))


def test_hyperfine_tells_commands_apart_and_an_exit_code_is_a_failure():
    runs = [("xz -T1 a1", 1, 0), ("zstd -T1 a1", 1, 0), ("xz -T2 a1", 2, 0), ("zstd -T2 a1", 2, 3)]
    trials = hyperfine(*({"command": c, "parameters": {"threads": str(n)}, "exit_codes": [0, e]} for c, n, e in runs))
    assert [inputs(trials, row) for row in (1, 2)] == [
        {"command": "zstd -T{threads} a1", "threads": 1},
        {"command": "xz -T{threads} a1", "threads": 2},
    ]
    assert [trials.failure.value(row) for row in (2, 3)] == [None, "exit code 3"]


def test_hyperfine_keeps_every_repeat():
    trials = fixture("hyperfine/threads.json").read()
    assert (list(trials.params), trials.repeats_us[0].tolist()) == (["threads"], pytest.approx([2e6, 2.01e6, 2.02e6]))


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("google-benchmark-console/families.txt", [45.1, 181.012]),
        ("google-benchmark-csv/families.csv", [35.5978, 258.655]),
    ],
)
def test_google_benchmark_has_its_inputs_in_its_names(name, times):
    trials = fixture(name).read()
    assert (len(trials), trials.time_us[[0, 6]].tolist()) == (17, pytest.approx(times))
    assert [trials.dtype.value(row) for row in (0, 6)] == ["float", "double"]
    assert inputs(trials, 0) == {"BM_transpose arg1": 128, "BM_transpose arg2": 2}
    assert inputs(trials, 6) == {"n": 256, "block": 2}
    assert [trials.failure.value(row) for row in (4, 16)] == ['block, too "large"', "no avx"]


def test_google_benchmarks_statistics_are_not_trials():
    trials = fixture("google-benchmark/repeated.json").read()
    assert (len(trials), trials.setup["library_version"].levels) == (9, ("v1.9.5",))
    assert trials.time_us[:3].tolist() == pytest.approx([42.5747, 33.9757, 44.8317], abs=1e-4)


def printed(*lines, counters="UserCounters..."):
    return of_text("out.txt", "\n".join([f"Benchmark   Time   CPU   Iterations {counters}", "-" * 50, *lines, ""]))


def test_the_mean_stands_in_where_google_benchmark_kept_nothing_else():
    statistics = [f"BM_a/8_{kind}  {time} ns  1 ns  3" for kind, time in [("mean", 20), ("median", 19), ("stddev", 2)]]
    trials = printed(*statistics, "BM_mean  7 ns  7 ns  99")
    assert (trials.operator.levels, trials.time_us.tolist()) == (("BM_a", "BM_mean"), pytest.approx([0.02, 0.007]))


def test_google_benchmarks_counters_in_colour_or_in_columns():
    coloured = printed("\x1b[0;32mBM_a<64, 2>  \x1b[m\x1b[0;33m 5.5 ms  5 ms  \x1b[m 9 rate=1.5Ki/s\x1b[m a label")
    tabular = printed("BM_a<64, 2>  5.5 ms  5 ms  9  1.536k/s a label", counters="rate")
    for trials in (coloured, tabular):
        assert (inputs(trials, 0), trials.time_us[0]) == ({"template1": 64, "template2": 2}, 5500)
        assert trials.outcomes["counter:rate"][0] == pytest.approx(1536)


@pytest.mark.parametrize("name", ["nvbench/reduce.json", "nvbench-csv/reduce.csv", "nvbench-console/reduce.txt"])
def test_nvbench_gives_its_cold_gpu_time(name):
    trials = fixture(name).read()
    np.testing.assert_allclose(trials.time_us, [24, 16, 360, 250, 44, 31])
    assert trials.provenance.complete  # so that what it skipped is never suggested
    assert (trials.shape_of(2), trials.config(2)) == ({"T": "F32", "Elements": 2**24}, {"BlockSize": 128})
    assert (trials.operator.levels, trials.device.levels) == (("reduce",), ("NVIDIA A30",))


@pytest.mark.parametrize(
    ("name", "rate"),
    [
        ("llama-bench/tiny.jsonl", 4123.31),
        ("llama-bench-csv/tiny.csv", 4123.31),
        ("llama-bench-markdown/tiny.txt", 3958.43),
    ],
)
def test_llama_bench_compares_settings_within_a_test(name, rate):
    trials = fixture(name).read()
    assert 1e6 / trials.time_us[0] == pytest.approx(rate, abs=0.01)
    assert trials.shape_of(0) != trials.shape_of(1) and trials.config(0) == trials.config(1)
    assert (trials.config(0)["n_ubatch"], [column.levels for column in trials.setup.values()]) == (4, [("#3c585b3",)])


def test_llama_bench_keeps_two_models_of_one_name_apart():
    rows = [
        f"| llama 8B | {size} | 8 B | CPU | 4 | tg 128 | {rate} ± 0.1 |" for size, rate in [("4 GiB", 9), ("8 GiB", 5)]
    ]
    trials = of_text("out.md", "\n".join(["| model | size | params | backend | threads | test | t/s |", *rows]))
    assert trials.workload_count() == 2


def test_serving_runs_are_ranked_by_throughput_and_say_where_latency_disagrees():
    sample = fixture("vllm-serving-console/concurrency.txt")
    trials = sample.read()
    assert (trials.config(2), 1e6 / trials.time_us[2]) == ({"max_concurrency": 64}, pytest.approx(3100))
    findings = [finding["text"] for finding in analyze(FOLDER / str(sample))["findings"]]
    assert any("is 20.6, against 10 with max_concurrency=4" in text for text in findings), findings
    by_latency = sample._replace(options=ReadOptions(time="mean_tpot_ms")).read()
    assert by_latency.time_us.tolist() == pytest.approx([10_000, 12_310, 20_650])


def test_a_serving_sweeps_own_settings_are_parameters_and_dropped_requests_fail_a_run():
    trials = fixture("vllm-serving/sweep.jsonl").read()
    assert trials.config(3).items() >= {"max_num_seqs": 64, "chunked_prefill": True}.items()
    assert (trials.workload_count(), trials.ran.tolist()) == (1, [True] * 4 + [False])
    assert "latency_cost" not in codes(analyze(FOLDER / "vllm-serving/sweep.jsonl"))


def test_at_a_set_rate_serving_runs_are_ranked_by_latency():
    sample = fixture("vllm-serving/sweep.jsonl")
    trials = sample.read(sample.data.replace(b'"inf"', b"4.0"))
    assert (trials.time_us[0], trials.shape_of(0)["request_rate"]) == (30_500, 4)


def test_ytopts_clock_is_not_its_objective():
    trials = fixture("ytopt/results.csv").read()
    np.testing.assert_allclose(trials.time_us, [45.8, 24.8, 33.7, np.nan, 21.5])
    assert trials.provenance.relative_time and list(trials.params) == ["p0", "p1", "p2"]


@pytest.mark.parametrize("values", [range(1, 30), [-5, -3, -4]], ids=["rising", "negative"])
def test_ytopts_columns_from_a_search_that_may_have_maximised_are_a_question(values):
    lines = [f"{place},{value},{place}" for place, value in enumerate(values)]
    text = "\n".join(["tile,objective,elapsed_sec", *lines, ""])
    assert in_doubt(of_text("results.csv", text)) == ["objective"]
    assert of_text("results.csv", text, unit="s").time_us.min() == 1e6 * min(map(abs, values))


def test_gptune_gives_what_was_measured_and_where():
    trials = fixture("gptune/PDGEQRF.json")._replace(options=ReadOptions(unit="s")).read()
    assert (trials.time_us.tolist(), trials.repeats_us[1].tolist()) == ([2e6, 1e6, 16e6, 6e6], [0.75e6, 1.25e6])
    assert (trials.shape_of(3), trials.config(3)) == ({"m": 4000, "n": 4000, "nodes": 4}, {"mb": 8, "nb": 16})
    assert {name: column.levels for name, column in trials.setup.items()} == {"machine": ("east",), "gcc": ("v8.3.0",)}
    assert np.diff(trials.started_s).tolist() == [60] * 3


def test_tunableop_times_each_candidate_against_the_default():
    trials = fixture("tunableop-verbose/three.log").read()
    assert (trials.time_us.tolist(), trials.is_baseline.tolist()) == ([80, 60, 40], [True, False, False])
    assert trials.shape_of(0) == {"M": 1024, "N": 2048, "K": 512, "layout": "nn"}


def test_tunableop_skips_slow_candidates_and_fails_wrong_ones():
    sample = fixture("tunableop-verbose/three.log")
    product = "GemmTunableOp_BFloat16_NN(nn_2048_1024_512_ld_2048_512_2048)"
    marks = ["2nd skip slow instance", "unsupported", "numerics check failed for"]
    more = "".join(f"├──{mark} id={n}, {product} Gemm_Rocblas_-{n}\n" for n, mark in enumerate(marks, 3))
    trials = sample.read(sample.data + more.encode())
    assert [trials.failure.value(row) for row in range(3, len(trials))] == ["unsupported", "wrong result"]


def test_sglangs_second_product_is_an_operator_of_its_own_and_null_is_no_winner():
    text = '{"1": null, "2": null, "64": {"BLOCK_SIZE_M": 16, "num_warps": 4}}'
    trials = of_text("E=384,N=256,device_name=NVIDIA_H20,dtype=int4_w4a16_down.json", text)
    assert (trials.operator.levels, trials.dtype.levels) == (("fused_moe_down",), ("int4_w4a16",))
    assert (len(trials), trials.shape_of(0)) == (1, {"M": 64, "experts": 384, "N": 256})


@pytest.mark.parametrize(
    ("start", "command"),
    [
        ("NVR\0\2\0\0\0", "ncu --import './my run' --csv --page raw > counters.csv"),
        ("NVIDIA Tegra Profiler Report 2025@1", "nsys stats -r cuda_gpu_kern_sum -f csv -o kernels './my run'"),
    ],
)
def test_a_native_nsight_report_gets_the_command_that_exports_it(start, command):
    with pytest.raises(InputError) as refused:
        of_text("folder/my run", start + "kernel\n" * 9)
    assert str(refused.value).endswith(command)
