"""CUTLASS, Tensile, TunableOp and Helion."""

import numpy as np
import pytest

from attribution.readers.summary import summarise
from tests.reader_fixtures import fixture

GEMM = fixture("cutlass/sweep.gemm.csv")


def test_an_incorrect_cutlass_kernel_never_wins_and_cublas_is_the_baseline():
    trials = GEMM.read()
    np.testing.assert_allclose(trials.time_us, [40.5, 30.5, 35.5, np.nan, np.nan, 80.5, 33.5])
    assert [trials.failure.value(row) for row in (3, 4)] == ["incorrect", "error_internal"]
    assert trials.baseline_us[np.isfinite(trials.baseline_us)].tolist() == [33.5]
    assert trials.config(6) == {"provider": "cuBLAS"}
    assert [trials.config(row)["alignment"] for row in (1, 2)] == [8, 4]
    assert (trials.shape_of(0), trials.dtype.value(0)) == ({"M": 1024, "N": 512, "K": 256}, "fp16/fp32")


def test_n_and_k_of_a_convolution_are_its_batch_and_filters():
    shape = fixture("cutlass/sweep.conv2d.csv").read().shape_of(0)
    assert [shape[name] for name in ("N", "C", "H", "out_channels", "kernel_h", "pad_w")] == [4, 64, 28, 128, 3, 1]


def test_kernels_that_differ_only_in_name_are_not_repeats():
    header, row = GEMM.data.split(b"\n")[:2]
    rows = [row.replace(b"_align8", b"_align8_warpspecialized_" + name) for name in (b"pingpong", b"cooperative")]
    assert GEMM.read(b"\n".join([header, *rows, b""])).params["variant"].levels == ("cooperative", "pingpong")


def test_a_time_cut_short_is_not_a_result_and_a_bare_header_is_no_trials():
    assert len(GEMM.read(GEMM.data[: GEMM.data.index(b"0.0355") + 4])) == 2
    assert summarise(GEMM.read(GEMM.data.split(b"\n")[0]))["trials"] == 0


def test_tensile_times_are_flops_over_rate():
    trials = fixture("tensile/benchmark.csv").read()
    np.testing.assert_allclose(trials.time_us, [20, 10, 40_000 / 1250.5, np.nan])
    assert (trials.shape_of(2), trials.dtype.value(0)) == ({"M": 1000, "N": 200, "K": 100}, "fp16")
    assert trials.config(1) == {
        "MacroTile0": 128,
        "MacroTile1": 32,
        "DepthU": 16,
        "SE": True,
        "PGR": 0,
        "WG": (16, 8, 1),
        "WGM": 1,
    }


def test_tunableop_sizes_are_those_of_the_pytorch_call():
    trials = fixture("tunableop/tunableop_results0.csv").read()
    np.testing.assert_allclose(trials.time_us, [12.5, 7.5, 20.5])
    assert trials.shape_of(0) == {"M": 16, "N": 4096, "K": 1024, "layout": "tn"}
    assert trials.shape_of(1) == {"M": 128, "N": 64, "K": 32, "batch": 8, "layout": "nn"}
    assert [trials.dtype.value(row) for row in range(3)] == ["fp16", "bf16", "Float8_e4m3fn/bf16"]
    assert (trials.device.levels, trials.provenance.toolchain["PyTorch"]) == (("gfx942",), "2.6.0")


def test_a_winner_without_a_time_did_not_fail():
    trials = fixture("tunableop/tunableop_results0.csv").read(b"GemmTunableOp_float_NN,nn_8_4_2,Default\n")
    assert trials.ran.all() and summarise(trials)["best_us"] is None


def test_helions_baseline_is_the_first_trial_to_start_not_to_finish():
    trials = fixture("helion/softmax.csv").read()
    np.testing.assert_allclose(trials.time_us, [100, 400, np.nan])
    assert trials.is_baseline.tolist() == [False, True, False]
    assert trials.config(1) == {
        "block_sizes": (16, 16),
        "indexing": ("pointer", "pointer"),
        "num_warps": 4,
        "pid_type": "flat",
        "range_flattens": (None,),
    }
    assert (trials.failure.value(2), trials.cost_s[2]) == ("timeout", pytest.approx(0.75))


def test_each_helion_run_is_a_workload_with_its_own_baseline():
    trials = fixture("helion/two_runs.csv").read()
    assert (trials.workload_count(), trials.is_baseline.tolist()) == (2, [True, False, True, False])


def test_reports_are_found_at_the_end_of_console_output():
    text = b"   Problem ID: 1\n   Runtime: 0.04 ms\n" * 3000 + b"\nCSV Results:\n\n"
    trials = GEMM.read(text + GEMM.data + text + fixture("cutlass/sweep.conv2d.csv").data + b"done\n")
    assert (len(trials), trials.operator.levels) == (9, ("conv2d", "gemm"))


@pytest.mark.parametrize("path", ["cutlass/sweep.gemm.csv", "tensile/benchmark.csv", "ktt-csv/results.csv"])
def test_a_remark_under_the_table_is_not_a_failed_trial(path):
    sample = fixture(path)
    np.testing.assert_array_equal(sample.read(sample.data + b"clocks were locked\n").time_us, sample.read().time_us)
