import json
from pathlib import Path

import pytest

import retrotune

CASES = Path(__file__).parent / "fixtures"
TRITON = {"BLOCK_SIZE_M": 64, "BLOCK_SIZE_N": 64, "BLOCK_SIZE_K": 32, "num_warps": 4}
GPU = {"device": "H100 SXM", "dtype": "fp16"}


@pytest.fixture
def analyze(tmp_path):
    def of(header, *rows, **options):
        """The first row is the baseline."""
        lines = [
            f"{header},baseline",
            *(f"{row},{row.rpartition(',')[0] == rows[0].rpartition(',')[0]}" for row in rows),
        ]
        (tmp_path / "matmul.csv").write_text("\n".join(lines))
        return retrotune.analyze(tmp_path / "matmul.csv", **options).to_dict()

    return of


def told(result):
    return " ".join(sentence["text"] for sentence in result["workloads"][0]["why"])


def advised(result):
    return [each["next_step"] for each in result["findings"] if each["code"] == "extend_range"]


@pytest.mark.parametrize(("time_us", "pads"), [(400, True), (30, False)])
def test_padding_is_claimed_only_where_there_was_time_for_it(analyze, time_us, pads):
    # Whole tiles are 8 times the work: 137 GFLOP, which takes an H100 139 µs.
    rows = f"131072,32,2048,64,256,32,{2 * time_us}", f"131072,32,2048,128,256,32,{time_us}"
    result = analyze("M,N,K,BLOCK_M,BLOCK_N,BLOCK_K,time_us", *rows, **GPU)
    assert ("88% of its multiplications are padding" in told(result)) == pads


@pytest.mark.parametrize("measured", [False, True])
def test_a_cpus_blocks_never_pad_and_a_gain_without_a_reason_is_called_so(analyze, tmp_path, measured):
    peaks = tmp_path / "peaks.json"
    peaks.write_text(json.dumps({"device": "Zen", "copy_GB_per_s": 34.0, "matmul_float32_TFLOP_per_s": 0.2259}))
    rows = [
        f"2048,64,512,{mc},512,256,{mr},{time}" for mc, mr, time in [(32, 1, 5), (128, 1, 4), (32, 8, 1), (128, 8, 0.8)]
    ]
    result = analyze("M,N,K,MC,NC,KC,MR,time_ms", *rows, dtype="fp32", ceilings=peaks if measured else None)
    assert told(result).startswith("The largest contribution has no known reason: MR 1 → 8 made it 5.00× faster.")
    assert "padding" not in told(result)


def test_no_reason_is_given_for_a_change_whose_interval_includes_no_gain(analyze):
    times = {(32, 32): 800, (64, 32): 200, (32, 64): 750, (64, 64): 187}
    rows = [f"4096,4096,4096,{m},{k},{time * noise:.1f}" for (m, k), time in times.items() for noise in (0.85, 1, 1.15)]
    result = analyze("M,N,K,BLOCK_M,BLOCK_K,time_us", *rows)
    small = result["workloads"][0]["contributions"][1]
    assert small["low"] < 0 < 0.05 < small["log_gain"]
    assert ("BLOCK_M" in told(result), "BLOCK_K" in told(result)) == (True, False)


@pytest.mark.parametrize(("l2_bytes", "reloads"), [(500, True), (1000, False)])
def test_fewer_reloads_are_no_reason_where_the_counted_traffic_stayed(analyze, l2_bytes, reloads):
    result = analyze(
        "M,N,K,BLOCK_M,time_us,l2_bytes", "4096,4096,4096,32,800,1000", f"4096,4096,4096,64,400,{l2_bytes}"
    )
    assert ("loaded 64 times, not 128" in told(result)) == reloads


@pytest.mark.parametrize(("time_us", "idle"), [(400, True), (10, False)])
def test_idle_cores_are_claimed_only_where_so_few_could_have_done_the_work(analyze, time_us, idle):
    rows = f"512,512,8192,64,128,{2 * time_us}", f"512,512,8192,128,128,{time_us}"
    result = analyze("M,N,K,BLOCK_M,BLOCK_N,time_us", *rows, **GPU)
    assert any("116 of 132 SMs are idle" in each["text"] for each in result["findings"]) == idle


@pytest.mark.parametrize(
    ("device", "words"), [("RTX 4090", "twice, take 64 of the 99 KiB"), ("MI300X", "twice, take 64 of the 64")]
)
def test_before_hopper_and_on_amd_triton_keeps_one_buffer_fewer_than_its_stages(device, words):
    assert words in told(retrotune.analyze(CASES / "bf16-4090", baseline=TRITON, device=device).to_dict())


def test_attentions_tiles_hold_queries_keys_and_values():
    result = retrotune.analyze(CASES / "flex_causal.log", baseline={"BLOCK_M": 64, "BLOCK_N": 64}, device="H100 SXM")
    assert "each key and value is loaded at most 64 times per head, not 128 times" in told(result.to_dict())
    assert "take 224 of the 227 KiB" in told(result.to_dict())  # 128 × 128 × 2 bytes, 1 + 2 × 3 times
    assert advised(result.to_dict()) == []


def test_no_larger_value_is_advised_that_would_not_fit_or_has_no_room():
    def advice(case, device):
        return advised(retrotune.analyze(CASES / case, baseline=TRITON, device=device).to_dict())

    assert advice("tf32-70", "H100 SXM") == advice("bf16-4090", "RTX 4090") == []
    assert advice("bf16-4090", "H100 SXM") == [
        "Try BLOCK_SIZE_M=256.",
        "Try BLOCK_SIZE_N=256.",
        "Try BLOCK_SIZE_K=128.",
    ]


def test_a_gain_without_a_reason_is_told_with_the_unit_that_it_alone_kept_busier(analyze):
    rows = "0,0,100,30", "1,0,50,60", "0,1,80,31", "1,1,40,75"
    story = told(analyze("fuse,unroll,time_us,matrix_util_pct", *rows))
    assert (
        "fuse 0 → 1 contributed 2.00×. On its own, it raised utilisation of the matrix unit from 30% to 60%." in story
    )
    assert "unroll 0 → 1" not in story and "no known reason" not in story
