import pytest

import retrotune
from attribution.records.errors import InputError
from attribution.records.toolchain import changed_tools, parse_toolchain, typed_toolchain


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("Triton 3.6, CUDA 12.8", {"Triton": "3.6", "CUDA": "12.8"}),
        ("triton==3.10;torch: 2.11.0+cu130", {"Triton": "3.10", "PyTorch": "2.11.0+cu130"}),
        ("triton3.6，commit abcdef", {"Triton": "3.6", "commit": "abcdef"}),
        ("ONNX Runtime 1.20, nightly", {"ONNX Runtime": "1.20", "nightly": ""}),
        ("branch=main,", {"branch": "main"}),
        (" ", {}),
    ],
)
def test_as_people_type_it(typed, read):
    assert parse_toolchain(typed) == read == parse_toolchain(typed_toolchain(read))


def test_a_long_one_is_refused():
    with pytest.raises(InputError, match="at most 12"):
        parse_toolchain({f"tool{number}": "1" for number in range(13)})


def test_only_tools_that_both_name_have_changed():
    old = {"Triton": "3.5", "CUDA": "12.0", "Optuna": "3", "driver": "570"}
    assert changed_tools(old, {"Triton": "3.6", "CUDA": "12", "Optuna": "4", "commit": "a"}) == {
        "Triton": ("3.5", "3.6")
    }


def test_the_user_goes_before_the_columns_and_those_before_the_name(tmp_path):
    log = tmp_path / "sweep_triton3.5_cuda-12.4_gcc13.2.csv"
    rows = [f"{tile},3.6.1,570.86.1,{100 + tile}" for tile in (16, 32, 64, 128)]
    log.write_text("\n".join(["block_m,triton_version,driver,time_us", *rows]))
    found = retrotune.analyze(log, toolchain="cuda 12.8").to_dict()["toolchain"]
    assert found == {"CUDA": "12.8", "Triton": "3.6.1", "GCC": "13.2", "driver": "570.86.1"}
