import pytest

from hwmodel.formulas import FormulaError, evaluate
from hwmodel.operators import Gemm, OperatorModel, cost_of, gemm_view, kind_of
from hwmodel.tensor_costs import cost_of_tensors

CONV = {"N": 2, "C": 3, "H": 8, "W": 8, "out_channels": 4, "kernel": 3}


@pytest.mark.parametrize(
    ("operator", "shape", "flops", "elements"),
    [
        (None, {"M": 2, "N": 3, "K": 4}, 48, 8 + 12 + 6),
        ("aten::bmm", {"batch": 5, "m": 2, "n": 3, "k": 4}, 240, 130),
        (None, CONV, 2 * 128 * 4 * 27, 384 + 108 + 512),
        (
            "conv2d",
            {"n": 1, "h": 8, "w": 8, "c": 2, "k": 4, "r": 3, "s": 3, "stride": 2, "pad": 0},
            1296,
            128 + 72 + 36,
        ),
        ("flash_attn", {"batch": 1, "heads": 2, "seq_len": 8, "head_dim": 4}, 2048, 256),
        ("sdpa", {"batch": 1, "heads": 2, "seq_len": 8, "head_dim": 4, "causal": True}, 1024, 256),
        ("layer_norm", {"rows": 4, "hidden": 8}, 160, 64),
        ("relu", {"numel": 100}, 100, 200),
    ],
)
def test_flops_and_least_bytes(operator, shape, flops, elements):
    assert cost_of(operator, shape, 2)[:2] == (flops, 2 * elements)


@pytest.mark.parametrize(
    ("operator", "shape"),
    [
        ("conv2d", {"shape": "1x3x8x8"}),
        ("matmul", {"M": 2, "N": 0, "K": 4}),
        ("conv2d_backward", CONV),
        ("fft", {"n": 8}),
    ],
)
def test_no_cost_is_made_up(operator, shape):
    assert cost_of(operator, shape, 2) is None


def test_a_convolution_is_seen_as_its_implicit_gemm():
    assert (kind_of(None, CONV), gemm_view(None, CONV)) == ("conv2d", Gemm(128, 4, 27))


def test_a_teams_formulas_win():
    model = OperatorModel(flops="5 * n * log2(n)", bytes="4 * n * element_bytes")
    assert cost_of("fft", {"n": 8}, 4, model)[:2] == (120, 128)


@pytest.mark.parametrize(
    "formula", ["open('x')", "n.real", "[n]", "'a'", "9**9**9", "1/0", "m", "n -", "n - 8", "(" * 250]
)
def test_a_formula_that_is_not_arithmetic_on_the_shape_is_refused(formula):
    with pytest.raises(FormulaError):
        evaluate(formula, {"n": 8})


@pytest.mark.parametrize(
    ("operator", "inputs", "outputs", "flops"),
    [
        ("MatMul", "8,16;32,16", "8,32", 2 * 8 * 16 * 32),
        ("aten::addmm", "32;8,16;16,32", None, 2 * 8 * 16 * 32),
        ("aten::linear", "4,8,16;32,16;32", None, 2 * 32 * 16 * 32),
        ("aten::conv2d", "1,3,8,8;4,3,3,3", "1,4,4,4", 2 * 64 * 27),
        ("Add", "8,16;16", None, 128),
    ],
)
def test_flops_from_the_tensors_of_a_launch(operator, inputs, outputs, flops):
    assert cost_of_tensors(operator, inputs, outputs, 2).flops == flops


def test_a_convolution_of_unknown_stride_has_no_cost():
    assert cost_of_tensors("aten::conv2d", "1,3,8,8;4,3,3,3", None, 2) is None
