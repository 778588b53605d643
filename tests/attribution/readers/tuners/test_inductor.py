import numpy as np
import pytest

from tests.reader_fixtures import fixture

LOG = fixture("inductor/training.log")


def test_a_block_gives_its_shape_choices_and_eager_baseline():
    trials = LOG.read()
    np.testing.assert_allclose(trials.time_us, [20, 25, 32, 40, np.nan, 50, 62.5, 100])
    np.testing.assert_allclose(trials.baseline_us, [40] * 5 + [50] * 3)
    assert trials.shape_of(0) == {"M": 256, "N": 512, "K": 1024}
    assert trials.config(3) == {"kernel": "addmm"}
    assert trials.config(0) == {
        "kernel": "triton_mm",
        "ACC_TYPE": "tl.float32",
        "BLOCK_M": 64,
        "BLOCK_N": 128,
        "num_stages": 3,
        "num_warps": 4,
    }
    assert trials.cost_s[0] == pytest.approx(1 / 20)


def test_a_convolutions_window_is_shape_and_not_parameters():
    trials = LOG.read()
    assert list(trials.shape_of(5).values()) == [8, 16, 56, 56, 32, 3, 3, 2, 2, 1, 1, 1]
    assert trials.config(6) == {"kernel": "triton_convolution2d", "BLOCK_M": 64, "num_warps": 4}


def test_the_sample_is_biased_only_where_choices_were_left_out():
    assert LOG.read().provenance.biased_sample
    assert not LOG.read(LOG.data.replace(b"20 choices", b"5 choices")).provenance.biased_sample


def test_choices_without_parameters_stay_apart():
    trials = fixture("inductor/ci_without_parameters.log").read()
    assert trials.params["kernel"].levels == ("bmm", "triton_bmm_1", "triton_bmm_23", "triton_bmm_3")
    assert trials.shape_of(0) == {"M": 64, "N": 128, "K": 32, "batch": 8}


def test_blocks_that_two_ranks_wrote_at_once_are_told_apart():
    trials = LOG.read(
        b"AUTOTUNE mm(8x8, 8x8)\nAUTOTUNE mm(64x64, 64x64)\n"
        b"dtypes: torch.float16, torch.float16\ndtypes: torch.float32, torch.float32\n"
        b"  triton_mm_1 0.0100 ms 100.0% BLOCK_M=16\n  triton_mm_7 0.0900 ms 100.0% BLOCK_M=32\n"
        b"  mm 0.0200 ms 50.0% \n  mm 0.1000 ms 90.0% \n"
    )
    found = [(trials.shape_of(row)["M"], trials.dtype.value(row), trials.time_us[row]) for row in range(4)]
    assert found == [(8, "fp16", 10), (8, "fp16", 20), (64, "fp32", 90), (64, "fp32", 100)]


def test_choices_may_be_padded_and_remarked_on():
    trials = LOG.read(
        b"AUTOTUNE mm(8x8, 8x8)\n  triton_mm_10 0.0100 ms 100.0%\n  mm           0.0200 ms  50.0%  <- eager\n"
    )
    assert trials.time_us.tolist() == [10, 20]
    assert trials.baseline_us.tolist() == [20, 20]


def test_a_block_is_found_far_into_a_log_and_a_half_written_choice_is_left_out():
    cut = LOG.data[: LOG.data.index(b"BLOCK_M=128") + len(b"BLOCK_M=12")]
    assert LOG.read(b"step 1 loss 7.1\n" * 10_000 + cut).params["BLOCK_M"].levels == (64,)


@pytest.mark.parametrize(
    ("header", "shape"),
    [
        ("scaled_mm(16x64, 64x32, , )", {"M": 16, "N": 32, "K": 64}),
        ("baddbmm(4x16x32, 4x16x64, 4x64x32)", {"M": 16, "N": 32, "K": 64, "batch": 4}),
        ("mm_plus_mm(8x4, 4x2, 8x4, 4x2)", {"inputs": "8x4, 4x2, 8x4, 4x2"}),
        (
            "flex_attention(2x8x512x64, 2x4x256x64, 2x4x256x64)",
            {"batch": 2, "heads": 8, "seqlen_q": 512, "head_dim": 64, "kv_heads": 4, "seqlen_k": 256},
        ),
    ],
)
def test_sizes_are_named_by_operator(header, shape):
    assert LOG.read(f"AUTOTUNE {header}\n  triton_x_1 0.0100 ms 100.0%\n".encode()).shape_of(0) == shape


def test_a_cutlass_choice_is_known_by_its_kernels_name():
    trials = LOG.read(b"AUTOTUNE mm(8x8, 8x8)\n  cuda_cutlass_gemm_3 0.0100 ms 100.0% cutlass3x_sm90_tma swizzle=2\n")
    assert trials.config(0) == {"kernel": "cuda_cutlass_gemm", "variant": "cutlass3x_sm90_tma", "swizzle": 2}
