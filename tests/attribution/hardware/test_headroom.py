import json
import random
import re
from itertools import product
from pathlib import Path

import pytest

import retrotune
from attribution.hardware.launches import Counters
from attribution.hardware.machine import Machine, dtypes_for
from attribution.hardware.points import locate
from attribution.readers.files import read_records
from attribution.readers.options import ReadOptions
from attribution.records.messages import NOTHING
from hwmodel.devices import catalogue, find_device
from hwmodel.operators import cost_of, kind_of
from retrotune.cli import run
from tests.data import RECORDED

CASES = Path(__file__).parent / "fixtures"
H100 = "H100 SXM"
DTYPES = ("fp64", "fp32", "fp16", "bf16", "fp8", "int8")


def analyze(path, device=H100, **options):
    return retrotune.analyze(CASES / path, device=device, **options).to_dict()


def roofline(path, capsys):
    assert run(["roofline", str(path), "--json"]) == 0
    return json.loads(capsys.readouterr().out)["points"]


def best_of(result):
    return result["workloads"][0]["best_point"]


def asked(result):
    return [each["next_step"] for each in result["findings"] if each["code"] in ("unknown_work", "unknown_dtype")]


@pytest.fixture
def log(tmp_path):
    def write(name, header, *rows):
        (tmp_path / name).write_text("\n".join([header, *rows]))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("case", "device", "options", "tflops", "words"),
    [
        ("tf32-60", H100, {}, 494.5, "(494 TFLOP/s, set by TF32 compute), so the headroom is at most 7.98×"),
        ("tf32-70", H100, {}, 494.5, "at most 7.06×"),
        ("tf32-60", H100, {"dtype": "fp32-ieee"}, 67, "at most 1.08×"),
        ("inductor_tf32.log", H100, {}, 494.5, "at most 8.24×"),
        ("bf16-4090", "RTX 4090", {}, 165.2, "reaches 97%"),
        ("bf16-4090", "RTX 4090", {"dtype": "fp16"}, 330.3, "reaches 48%"),
        ("bf16-4090", "RTX 4090", {"dtype": "fp16-acc32"}, 165.2, "reaches 97%"),
        ("fp64-a100", "A100 SXM 80GB", {}, 19.5, "reaches 92%"),
        ("flex_causal.log", H100, {"set": {"density": 0.5}}, 989.5, "reaches 47%"),
        ("bmm", H100, {"set": {"batch": 64}}, 989.5, "reaches 56%"),
    ],
)
def test_the_roof_is_the_highest_peak_that_the_evidence_allows(case, device, options, tflops, words):
    result = analyze(case, device, **options)
    assert best_of(result)["attainable_gflops"] == pytest.approx(1000 * tflops)
    assert words in result["headline"]
    assert not asked(result)


@pytest.mark.parametrize(("values", "tflops"), [(("False", "False"), 67), (("False", "True"), 494.5)])
def test_tf32_is_ruled_out_only_where_every_trial_forbids_it(log, values, tflops):
    rows = [f"4096,4096,4096,{32 << at},{value},{4 - at}" for at, value in enumerate(values)]
    path = log("matmul.csv", "M,N,K,BLOCK_M,ALLOW_TF32,time_ms", *rows)
    assert best_of(analyze(path, dtype="fp32", params=["BLOCK_M", "ALLOW_TF32"]))["attainable_gflops"] == 1000 * tflops


@pytest.mark.parametrize(
    ("case", "option"), [("w4a16", "weight_bits=4"), ("bmm", "batch="), ("flex_causal.log", "density=")]
)
def test_where_a_fact_is_missing_it_is_asked_for_and_no_headroom_is_given(case, option):
    result = analyze(case)
    (step,) = asked(result)
    assert option in step
    assert best_of(result)["attainable_gflops"] is None
    assert "roof" not in result["headline"]


def test_blocks_are_not_counted_without_the_batch():
    assert "idle_cores" not in {each["code"] for each in analyze("bmm")["findings"]}


@pytest.mark.parametrize(("case", "offered"), [("tf32-60", True), ("bf16-4090", False)])
def test_a_lower_roof_is_offered_only_where_the_best_could_be_under_it(case, offered):
    notes = analyze(case, dtype="fp32")["workloads"][0]["hardware_notes"]
    assert any("fp32-ieee" in note for note in notes) == offered


@pytest.mark.parametrize("options", [{"set": {"weight_bits": 4}}, {"dtype": "w4a16"}, {"dtype": "fp16,int4,fp16"}])
def test_four_bit_weights_are_half_a_byte(options):
    assert "24% of its modelled roofline limit" in analyze("w4a16", **options)["headline"]


def test_the_profiled_points_of_the_recorded_sweeps_are_under_their_roofs(capsys):
    profiles = sorted(RECORDED.glob("*-[ab][fe]*.ncu-raw.csv"))
    shares = [point["share_of_roof"] for path in profiles for point in roofline(path, capsys)]
    assert len(shares) == 8
    assert max(shares) <= 1


def test_no_dtype_is_assumed(log):
    result = analyze(log("matmul.csv", "M,N,K,BLOCK_M,time_ms", "4096,4096,4096,32,4", "4096,4096,4096,64,2"))
    assert (best_of(result)["gflops"], best_of(result)["attainable_gflops"]) == (pytest.approx(68719.48), None)
    assert "--dtype" in asked(result)[0]
    assert "roof" not in result["headline"]


@pytest.mark.parametrize("name", ["bmm.csv", "attention.csv", "attn_bwd.csv"])
def test_a_files_name_keeps_what_it_says_of_the_work(log, name):
    sizes = "M,N,K" if name == "bmm.csv" else "heads,seq_len,head_dim"
    path = log(name, f"{sizes},BLOCK_M,time_ms", "128,4096,128,32,4", "128,4096,128,64,2")
    assert "roof" not in analyze(path, dtype="fp16")["headline"]


def test_a_peak_that_is_not_known_is_not_replaced_by_a_lower_one():
    result = analyze("fp4")
    assert result["workloads"][0]["dtype"] == "fp4/bf16"
    assert best_of(result)["attainable_gflops"] is None
    assert "No peak is known for FP4" in result["workloads"][0]["hardware_notes"][0]


def test_onnx_runtimes_operators(capsys):
    points = roofline(CASES / "ort.json", capsys)
    mflop = {point["label"].split()[0]: point["gflops"] * point["time_us"] / 1e3 for point in points if point["gflops"]}
    expected = {"conv3d": 56.6, "matmul_bcast": 67.1, "matmul_const": 268, "gemm": 201, "o5_nchwc": 115.6}
    assert mflop == pytest.approx(expected, rel=0.003)


def test_a_faster_time_never_raises_the_headroom(log):
    """From far below the slowest unit's peak to above the fastest's."""
    chance, times, compared = random.Random(15), [10 ** (power / 6) for power in range(36, 0, -1)], 0
    for device, dtype in product(chance.sample([one for one in catalogue() if one.gflops and one.gb_per_s], 5), DTYPES):
        m = chance.choice([8, 300, 4096])
        rows = [f"{m},4096,4096,{place},64,{time:.3f}" for place, time in enumerate(times)]
        path = log("matmul.csv", "M,N,K,place,BLOCK_M,time_us", *rows)
        result = analyze(path, device.name, dtype=dtype, shape=["M", "N", "K", "place"], params=["BLOCK_M"])
        in_turn = sorted(result["workloads"], key=lambda workload: workload["shape"]["place"])
        found = (re.search(r"at most ([\d,.]+)×", workload["headline"]) for workload in in_turn)
        left = [float(figure[1].replace(",", "")) for figure in found if figure]
        assert left == sorted(left, reverse=True), (device.name, dtype, m)
        compared += len(left)
    assert compared > 200


@pytest.mark.parametrize(
    "name",
    [
        "matmul.csv",
        "conv2d.csv",
        "inductor-max-autotune.log",
        "matmul_kernel-1.autotune.json",
        "tunableop_results0.csv",
    ],
)
def test_no_trial_of_a_recorded_sweep_is_above_its_roof(name):
    ((_, trials),) = read_records([RECORDED / name], ReadOptions())
    fastest = {}
    for row in trials.time_us.argsort()[::-1].tolist():
        fastest[tuple(column.codes[row] for column in (trials.operator, *trials.shape.values()))] = row
    for row in fastest.values():
        operator, shape = trials.operator.value(row), trials.shape_of(row)
        dtypes = dtypes_for("fp16", operator, kind_of(operator, shape), shape)
        machine, cost = Machine(find_device(H100), dtypes), cost_of(operator, shape, dtypes.widths)
        assert 0 < locate(NOTHING, Counters(), machine, cost, trials.time_us[row])[0].share_of_roof <= 1


@pytest.mark.parametrize("name", ["resnet50-1-fp32", "resnet50-3-channels-last"])
def test_no_product_in_a_recorded_trace_is_above_its_roof(name, capsys):
    points = roofline(RECORDED / f"{name}.pt.trace.json.gz", capsys)
    assert 0.3 < max(point["share_of_roof"] for point in points if point["bound"] == "compute") <= 1
