"""Each device's log comes from another script."""

import pandas as pd
import pytest

import retrotune
from tests.two_runs import slowed, sweep


def across(*logs):
    return retrotune.transfer(pd.concat(logs)).to_dict()


def on(device, dtype="fp16"):
    return sweep(noise=0).assign(device=device, dtype=dtype)


def test_a_dtype_spelt_otherwise_keeps_its_device_in():
    found = across(on("A100"), on("H200"), slowed(on("MI300X", "float16"), 2.2, "num_warps == 8"))
    assert found["shapes"][0]["winners"][0]["on"]["MI300X"]["loss"] == pytest.approx(2.2 / 1.1 - 1)


def test_a_device_that_is_left_out_is_named():
    found = across(on("A100"), on("H200"), on("MI300X", "fp8"))
    assert found["devices"] == ["A100", "H200"]
    assert any(caveat.startswith("Left out") and "MI300X" in caveat for caveat in found["caveats"])


def test_two_names_of_one_device_count_once():
    assert across(on("H100 SXM"), on("NVIDIA H100 80GB HBM3"), on("MI300X"))["devices"] == ["H100 SXM", "MI300X"]
