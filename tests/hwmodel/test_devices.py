import re

import msgspec
import pytest

from hwmodel.devices import Device, architecture_of, catalogue, find_device, similar_devices, surely_differ
from tests.data import ROOT


@pytest.mark.parametrize("name", ["H100 SXM", "NVIDIA H100 80GB HBM3", "nvidia-h100_sxm5"])
def test_a_device_is_found_however_its_name_is_spelt(name):
    assert find_device(name).name == "NVIDIA H100 SXM"


@pytest.mark.parametrize(
    "name",
    ["A100", "H100", "Ascend910B", "910C", "gfx90a", "H800 PCIe", "RTX 5090 D", "RTX PRO 6000", "NVIDIA", "", None],
)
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


@pytest.mark.parametrize(
    ("name", "offered"),
    [
        ("H20 NVL16", {"NVIDIA H20", "NVIDIA H20-3e"}),
        ("B200 NVL", {"NVIDIA B200 SXM"}),
        ("A10 PCIe", {"NVIDIA A10"}),
        ("gfx950:sramecc+:xnack-", {"AMD Instinct MI350X", "AMD Instinct MI355X"}),
        ("Ascend 910C", {f"Ascend 910C die ({kind})" for kind in ("939x", "938x", "9372", "9362")}),
    ],
)
def test_a_model_is_matched_as_a_whole_word(name, offered):
    assert {device.name for device in similar_devices(name)} == offered


@pytest.mark.parametrize(
    ("name", "asked", "tflops"),
    [
        ("RTX 4090", ("fp16", "matrix", "fp32"), 165.2),
        ("RTX 4090", ("fp16", "matrix", "fp16"), 330.3),
        ("RTX 4090", ("fp16", "matrix"), 330.3),
        ("RTX 4090", ("bf16", "matrix"), 165.2),
        ("H100 SXM", ("fp16", "matrix", "fp16"), 989.5),
        ("MI100", ("bf16", "matrix"), 92.3),
        ("A100 SXM 80GB", ("fp64", "matrix"), 19.5),
        ("A100 SXM 80GB", ("fp64", "vector"), 9.7),
        ("A100 SXM 80GB", ("fp32", "matrix"), None),
        ("A10G", ("fp16", "matrix"), None),
        ("910B3", ("bf16", "matrix"), 294.9),
        ("910B3", ("fp32", "matrix"), 73.7),
        ("910B3", ("fp32", "vector"), 9.2),
    ],
)
def test_a_peak_is_by_precision_unit_and_accumulator(name, asked, tflops):
    peak = find_device(name).peak(*asked)
    assert (peak and round(peak.gflops / 1000, 1)) == tflops


def test_shared_memory_follows_the_architecture():
    sizes = [find_device(name).buffers_kib["shared"] for name in ("T4", "A40", "A800-SXM4-80GB", "H20", "MI355X")]
    assert sizes == [64, 99, 163, 227, 160]
    assert [architecture_of(name).name for name in ("sm90a", "A100", "gfx942:xnack-")] == ["sm_90", "sm_80", "gfx942"]


def test_a_device_stored_by_the_first_release_keeps_its_meaning():
    stored = b'{"name":"Our RTX 4090","family":"nvidia","gflops":{"fp32":82600,"fp16":330000},"basis":"datasheet"}'
    device = msgspec.json.decode(stored, type=Device)
    assert (device.peak("fp16", "matrix").gflops, device.peak("fp32", "vector").gflops) == (330_000, 82_600)
    assert architecture_of(device).name == "sm_89"


@pytest.mark.parametrize(
    ("first", "second", "differ"),
    [
        ("NVIDIA A100-PCIE-40GB", "MI250X", True),
        ("NVIDIA A100-PCIE-40GB", "A100 SXM 40GB", True),
        ("A100", "H100 SXM", True),
        ("NVIDIA H20", "H200", True),
        ("W6600", "MI250X", True),
        ("1080ti", "RTX 3090", True),
        ("RTX Titan", "RTX 3090", True),
        ("gfx942", "MI250X", True),
        ("sm_86", "MI300X", True),
        ("AMD Radeon Graphics", "910B3", True),
        ("AMD EPYC 9654", "MI300X", True),
        ("NVIDIA H100 80GB HBM3", "h100-sxm", False),
        ("NVIDIA A100-PG509-200", "A100 SXM 40GB", False),
        ("AMD Instinct MI250X/MI250", "MI250X", False),
        ("AMD Radeon Graphics", "MI350X", False),
        ("Ascend910B", "910B3", False),
        ("gfx942", "MI325X", False),
        ("sm_80", "A10", False),
        ("cuda", "MI300X", False),
        ("NVIDIA M403", "H20", False),
        ("node-a12", "H100 SXM", False),
    ],
)
def test_two_names_differ_only_on_evidence(first, second, differ):
    assert surely_differ(first, second) == surely_differ(second, first) == differ


def test_every_device_in_the_docs_is_known():
    text = "\n".join(path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
    found = re.findall(r"""(?:--(?:new-)?device[ =]|\bdevice=(?="))(?:"([^"]+)"|([^\s`"]+))""", text)
    names = {quoted or bare for quoted, bare in found} - {"NAME"}
    assert len(names) > 3
    assert [name for name in names if not find_device(name)] == []
