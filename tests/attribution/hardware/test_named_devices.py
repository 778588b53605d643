import pytest

import retrotune
from attribution.records.errors import InputError

A100, MI250X = "NVIDIA A100-PCIE-40GB", "AMD Instinct MI250X"


@pytest.fixture
def log_of(tmp_path):
    def write(name, **best_blocks):
        lines = [
            f"{device},512,512,512,fp16,{block},{10 if block == best else 200}"
            for device, best in best_blocks.items()
            for block in (32, 64, 128)
        ]
        (tmp_path / name).write_text("\n".join(["device,M,N,K,dtype,block_m,time_us", *lines]))
        return tmp_path / name

    return write


def devices_in(source, **options):
    return sorted(workload["device"] for workload in retrotune.analyze(source, **options).to_dict()["workloads"])


@pytest.mark.parametrize("logged", [A100, "A100", "sm_80"])
def test_a_log_is_never_moved_to_another_device(log_of, logged):
    with pytest.raises(InputError, match=f"a.csv: measured on {logged}, not on MI250X"):
        retrotune.shrink(log_of("a.csv", **{logged: 32}), device="MI250X")


@pytest.mark.parametrize(
    ("logged", "stated", "kept"),
    [
        (A100, "a100 pcie 40gb", "a100 pcie 40gb"),
        (A100, "A100", A100),
        (A100, "Lab card", "Lab card"),
        ("A100", "A100 SXM 80GB", "A100 SXM 80GB"),
        ("AMD Radeon Graphics", "MI250X", "MI250X"),
    ],
)
def test_a_device_may_be_spelt_anew_or_named(log_of, logged, stated, kept):
    assert devices_in(log_of("a.csv", **{logged: 32}), device=stated) == [kept]


def test_among_several_devices_the_stated_one_is_picked(log_of):
    files = [log_of("a.csv", **{A100: 32}), log_of("b.csv", **{MI250X: 128})]
    for source in (files, log_of("both.csv", **{A100: 32, MI250X: 128})):
        assert devices_in(source, device="MI250X") == ["MI250X", A100]
        assert retrotune.recommend(source, "M=512,N=512,K=512", device="MI250X").to_dict()["params"] == {"block_m": 128}


def test_peaks_serve_only_the_device_that_they_were_measured_on(log_of, tmp_path):
    peaks = tmp_path / "peaks.json"
    peaks.write_text(f'{{"device": "{A100}", "copy_GB_per_s": 1000, "matmul_float16_TFLOP_per_s": 100}}')
    own = retrotune.analyze([log_of("a.csv", A100=32), peaks], baseline="block_m=64").to_dict()
    assert own["workloads"][0]["roofline"]["after"]["attainable_gflops"] == 100_000
    with pytest.raises(InputError, match="do not apply to MI250X"):
        retrotune.analyze([log_of("b.csv", MI250X=32), peaks])
