import pytest

from hwmodel.dtypes import Widths, dtypes_of
from hwmodel.formulas import FormulaError, evaluate
from hwmodel.operators import OperatorModel, cost_of, gemm_view, kind_of
from hwmodel.tensor_costs import cost_of_tensors
from hwmodel.work import Gemm, UnknownWork

HALF = Widths(2, 2, 2)
MNK = {"M": 2, "N": 3, "K": 4}
ATTENTION = {"batch": 1, "heads": 2, "seq_len": 8, "head_dim": 4}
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
        ("bmm", MNK | {"batch": 5, "broadcast": True}, 240, 40 + 12 + 30),
        ("grouped_gemm", {"G": 5, "m_per_group": 2, "N": 3, "K": 4}, 240, 130),
        ("grouped_gemm", MNK | {"groups": 5, "per_group": True}, 240, 130),
        ("grouped_gemm", MNK | {"groups": 5, "per_group": False, "active_groups": 2}, 48, 8 + 24 + 6),
        # One token reaches just its 2 experts, and 1,000 reach all 8.
        ("fused_moe", {"M": 1, "E": 8, "top_k": 2, "N": 3, "K": 4}, 48, 4 + 24 + 3),
        (None, {"tokens": 1000, "experts": 8, "topk": 2, "hidden_size": 4, "intermediate_size": 3}, 144_000, 8288),
        ("conv3d", CONV | {"D": 5}, 2 * 640 * 4 * 81, 1920 + 324 + 2560),
        (None, CONV | {"D": 5}, 2 * 640 * 4 * 81, 1920 + 324 + 2560),
        ("conv2d", CONV | {"D": 1}, 2 * 128 * 4 * 27, 384 + 108 + 512),
        ("conv1d", {"N": 2, "C": 3, "L": 8, "out_channels": 4, "kernel": 3}, 2 * 16 * 4 * 9, 48 + 36 + 64),
        ("grouped_conv2d", CONV | {"C": 6, "groups": 2}, 2 * 128 * 4 * 27, 768 + 108 + 512),
        ("depthwise_conv2d", {"N": 2, "C": 3, "H": 8, "W": 8, "kernel": 3}, 2 * 384 * 9, 384 + 27 + 384),
        ("flex_attention", ATTENTION | {"density": 0.25}, 512, 256),
        ("causal_attention", ATTENTION, 1024, 256),
        ("attention", ATTENTION | {"seq_len": 1, "kv_len": 100, "window": 10}, 320, 16 + 2 * 11 * 8),
    ],
)
def test_flops_and_least_bytes(operator, shape, flops, elements):
    assert cost_of(operator, shape, HALF)[:2] == pytest.approx((flops, 2 * elements))


@pytest.mark.parametrize(
    ("operator", "shape", "fact"),
    [
        ("conv2d", {"shape": "1x3x8x8"}, "sizes"),
        ("matmul", MNK | {"N": 0}, "sizes"),
        ("conv2d_backward", CONV, "sizes"),
        ("fft", {"n": 8}, "sizes"),
        ("stencil", MNK, "sizes"),
        ("bmm_kernel", MNK, "batch"),
        ("BatchMatMul", MNK, "batch"),
        ("flex_attention", ATTENTION, "density"),
        ("block_sparse_attention", ATTENTION | {"causal": True}, "density"),
        ("attention", ATTENTION | {"density": 50}, "density"),
        ("grouped_gemm", MNK, "groups"),
        ("grouped_conv2d", CONV, "groups"),
        ("matmul", MNK | {"num_groups": 4}, "per_group"),
        ("fused_moe", MNK | {"E": 8}, "top_k"),
    ],
)
def test_no_cost_is_made_up_and_the_missing_fact_is_named(operator, shape, fact):
    with pytest.raises(UnknownWork) as unknown:
        cost_of(operator, shape, HALF)
    assert unknown.value.fact == fact


@pytest.mark.parametrize(
    ("dtype", "operator", "least_bytes", "precisions"),
    [
        ("torch.float16", "", 2 * 26, ("fp16",)),
        ("w4a16", "", 16 + 6 + 12, ("fp16", "bf16")),
        ("bf16/int32", "gemm_w4a16", 16 + 6 + 12, ("bf16",)),
        ("bf16xint4", "", 16 + 6 + 12, ("bf16",)),
        ("fp16,int8,fp32", "", 16 + 12 + 24, ("fp16",)),
        ("fp8_w8a8", "", 26, ("fp8",)),
        ("float8_e4m3fn/fp32/bf16", "", 8 + 12 + 12, ("fp8",)),
        ("torch.float4_e2m1fn_x2/bf16", "", 4 + 6 + 12, ("fp4",)),
        ("s8/s32", "", 26, ("int8",)),
        ("bf16", "fp8_gemm", 8 + 12 + 12, ("bf16", "fp8")),
        (None, "dgemm", 8 * 26, ("fp64",)),
        ("fp16/int32", "", None, ("fp16",)),
        ("bf16/uint8", "", None, ("bf16",)),
        ("fp16", "awq_gemm", None, ("fp16",)),
        ("uint8/bf16", "", None, ()),
        ("cf32", "", None, ()),
        (None, "matmul", None, ()),
    ],
)
def test_each_tensor_has_its_own_size(dtype, operator, least_bytes, precisions):
    dtypes = dtypes_of(dtype, operator, product=True)
    assert (cost_of("matmul", MNK, dtypes.widths).least_bytes, dtypes.precisions) == (least_bytes, precisions)


def test_a_convolution_is_seen_as_its_implicit_gemm():
    assert (kind_of(None, CONV), gemm_view(None, CONV)) == ("conv2d", Gemm(128, 4, 27))


def test_a_teams_formulas_win():
    model = OperatorModel(flops="5 * n * log2(n)", bytes="4 * n * element_bytes")
    assert cost_of("fft", {"n": 8}, Widths(4, 4, 4), model)[:2] == (120, 128)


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
        ("aten::mul", "8,1;1,16", None, 128),
        ("aten::matmul", "8,16;5,16,32", None, 2 * 5 * 8 * 16 * 32),
        ("MatMul", "16,8;16,32", "8,32", 2 * 8 * 16 * 32),
        ("MatMul", "8,16", "8,32", 2 * 8 * 16 * 32),
        ("aten::_grouped_mm", "8,16;4,16,32;4", None, 2 * 8 * 16 * 32),
        ("Conv", "1,6,8,8;6,1,3,3", "1,6,8,8", 2 * 384 * 9),
        ("Conv", "1,2,4,4,4;3,2,3,3,3", "1,3,4,4,4", 2 * 192 * 54),
    ],
)
def test_flops_from_the_tensors_of_a_launch(operator, inputs, outputs, flops):
    assert cost_of_tensors(operator, inputs, outputs, HALF).flops == flops


def test_a_convolution_of_unknown_stride_has_no_cost():
    assert cost_of_tensors("aten::conv2d", "1,3,8,8;4,3,3,3", None, HALF) is None


def test_a_launchs_tensors_have_their_recorded_types():
    cost = cost_of_tensors("MatMulNBits", "8,64;32,2,16;64", "8,32", HALF, "float16;uint8;float16")
    assert cost[:2] == (2 * 8 * 64 * 32, 1024 + 1024 + 512)
