"""Which tuned shape a profiled call is."""

import pytest

from attribution.journey.problems import profiled_problem, tuned_problem

HALF, GEMM = "c10::Half;c10::Half", {"M": 64, "N": 32, "K": 128}


@pytest.mark.parametrize(
    ("profiled", "tuned", "same"),
    [
        (("aten::mm", "64,128;128,32", None, HALF), ("my_gemm", GEMM, "fp16"), True),
        (("aten::addmm", "32;64,128;128,32", None, f"{HALF};c10::Half;Scalar"), ("matmul", GEMM, "float16"), True),
        (("aten::linear", "4,16,128;32,128", None, HALF), ("matmul", GEMM, "fp16"), True),
        (("MatMulV2", "64,128;32,128", "64,32", "FLOAT16;FLOAT16"), ("matmul", GEMM, "fp16"), True),
        (("aten::bmm", "8,64,128;8,128,32", None, HALF), ("bmm", GEMM | {"B": 8}, "fp16"), True),
        (("aten::_softmax", "64,128", None, "c10::Half"), ("softmax", {"rows": 64, "cols": 128}, "fp16"), True),
        (("aten::bmm", "8,64,128;8,128,32", None, HALF), ("matmul", GEMM, "fp16"), False),
        (("aten::mm", "64,128;128,32", None, HALF), ("bmm", GEMM, "fp16"), False),
        (("aten::mm", "32,128;128,64", None, HALF), ("matmul", GEMM, "fp16"), False),
        (("aten::mm", "64,128;128,32", None, HALF), ("matmul", GEMM, "bf16"), False),
        (("aten::mm", "64,128;128,32", None, HALF), ("matmul", GEMM, None), False),
        (("aten::mm", "64,128;128,32", None, HALF), ("w4a16_gemm", GEMM, "fp16"), False),
        (("aten::mm", "64,128;128,32", None, HALF), ("fft", GEMM, "fp16"), False),
        (("aten::gelu", "64,128", None, "c10::Half"), ("softmax", {"rows": 64, "cols": 128}, "fp16"), False),
    ],
)
def test_matching(profiled, tuned, same):
    assert profiled_problem(*profiled)
    assert (profiled_problem(*profiled) == tuned_problem(*tuned)) == same
