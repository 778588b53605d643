"""A log may state its problem in any column."""

import pandas as pd
import pytest

import retrotune

DECODE = {"M": 16, "N": 8192, "K": 8192, "dtype": "fp16"}
CONV = {"N": 2, "C": 64, "H": 32, "W": 32, "K": 64, "R": 3, "S": 3, "dtype": "fp16"}
ATTENTION = {"batch": 1, "heads": 8, "seq_len": 1024, "head_dim": 64, "causal": False, "dtype": "fp16"}
TIME_US = 100


@pytest.fixture
def point(tmp_path):
    def of(name, columns):
        rows = [columns | {"block_m": size, "time_us": TIME_US * 128 / size} for size in (32, 64, 128)]
        pd.DataFrame(rows).to_csv(tmp_path / name, index=False)
        return retrotune.analyze(tmp_path / name, device="H100 SXM").to_dict()["workloads"][0]["best_point"] or {}

    return of


@pytest.mark.parametrize(
    ("name", "columns", "bits"),
    [
        ("gemm.csv", {"weight_dtype": "int4"}, 4),
        ("gemm.csv", {"b_type": "uint4"}, 4),
        ("gemm.csv", {"w_bits": 3}, 3),
        ("gemm.csv", {"use_int4_w4a16": True}, 4),
        ("nf4_gemm.csv", {}, 4),
        ("gemm.csv", {"quant": "awq"}, None),
        ("gemm.csv", {"b_dtype": "int32"}, None),
        ("q4_k_gemm.csv", {}, None),
        ("gemm.csv", {"quant": "none", "use_int4_w4a16": False, "scale_dtype": "fp8"}, 16),
    ],
)
def test_weights_have_the_size_that_the_log_gives_them(point, name, columns, bits):
    moved = bits and 2 * 16 * 8192 * 2 + 8192 * 8192 * bits / 8
    assert point(name, DECODE | columns)["intensity"] == (moved and pytest.approx(2 * 16 * 8192 * 8192 / moved))


def test_only_an_operand_gives_the_dtype(point):
    sizes = {"M": 2048, "N": 2048, "K": 2048}
    assert point("gemm.csv", sizes | {"a_dtype": "fp8", "b_dtype": "fp8"})["attainable_gflops"] == 1979e3
    assert point("gemm.csv", sizes | {"buffer_type": "double", "out_dtype": "fp16"})["attainable_gflops"] is None


@pytest.mark.parametrize(
    ("name", "columns", "flops"),
    [
        ("gemm.csv", DECODE | {"L": 4}, 4 * 2 * 16 * 8192**2),
        ("gemm.csv", DECODE | {"num_batches": 4}, 4 * 2 * 16 * 8192**2),
        ("conv2d.csv", CONV | {"stride": "(2, 2)"}, 2 * 2 * 16 * 16 * 64 * 64 * 9),
        ("conv2d.csv", CONV | {"stride": "(2, 1)"}, 2 * 2 * 16 * 32 * 64 * 64 * 9),
        ("conv2d.csv", CONV | {"stride": 1, "padding": "(0, 0)"}, 2 * 2 * 30 * 30 * 64 * 64 * 9),
        ("conv2d.csv", CONV | {"group": 8}, 2 * 2 * 32 * 32 * 64 * 8 * 9),
        ("attention.csv", ATTENTION | {"mode": "fwd"}, 4 * 8 * 1024 * 1024 * 64),
        ("attention.csv", ATTENTION | {"mode": "bwd"}, None),
        ("zgemm.csv", DECODE, None),
    ],
)
def test_the_work_follows_every_column_that_changes_it(point, name, columns, flops):
    assert point(name, columns).get("gflops") == (flops and pytest.approx(flops / TIME_US / 1e3))
