import pytest

from hwmodel.devices import Device, catalogue, find_device, similar_devices


@pytest.mark.parametrize("name", ["H100 SXM", "NVIDIA H100 80GB HBM3", "nvidia-h100_sxm5"])
def test_a_device_is_found_however_its_name_is_spelt(name):
    assert find_device(name).name == "NVIDIA H100 SXM"


@pytest.mark.parametrize("name", ["A100", "H100", "Ascend910B", "910C", "gfx90a", "A10G", "NVIDIA", "", None])
def test_a_name_that_could_mean_several_devices_finds_none(name):
    assert find_device(name) is None


def test_every_name_in_the_catalogue_finds_its_own_entry_and_has_a_source():
    for device in catalogue():
        assert device.source
        assert {find_device(name).name for name in [device.name, *device.aliases]} == {device.name}


def test_a_teams_entry_wins_over_the_catalogue():
    own = Device("H100 SXM", gflops={"fp16": 700_000})
    assert find_device("NVIDIA H100 SXM", [own]) is own


def test_only_devices_of_the_same_model_are_offered():
    assert {device.name for device in similar_devices("v100")} == {"NVIDIA V100 SXM2", "NVIDIA V100 PCIe"}
    assert similar_devices("tx2") == similar_devices("sm_80") == []


def test_bf16_has_the_fp16_peak():
    assert find_device("910B3").peak_gflops("bf16") == 294_900
