import json

import pytest

import retrotune
from hwmodel import cpu_peaks
from retrotune.cli import run
from retrotune.commands import peaks


def test_a_rate_is_the_best_run_and_every_work_runs():
    ticks = iter([0, 0, 4, 4, 5])
    assert cpu_peaks.best_rate([(8e9, print), (3e9, print)], 0, lambda: next(ticks)) == 3


def test_measured_peaks_give_a_cpu_kernel_its_roof(tmp_path, monkeypatch):
    monkeypatch.setattr(peaks, "SECONDS_A_ROOF", 0)
    monkeypatch.setattr(cpu_peaks, "POOL_MIB", 6)
    out, log = tmp_path / "peaks.json", tmp_path / "sgemm.csv"
    assert run(["peaks", "--threads", "1", "--out", str(out)]) == 0
    measured = json.loads(out.read_text())
    log.write_text("M,N,K,block_m,time_us\n8192,8192,8192,4,9e9\n8192,8192,8192,8,3e9\n")
    (workload,) = retrotune.analyze([log, out], baseline="block_m=4", dtype="fp32").to_dict()["workloads"]
    roof = workload["roofline"]["after"]["attainable_gflops"]
    assert roof == pytest.approx(1000 * measured["matmul_float32_TFLOP_per_s"])


@pytest.mark.parametrize("threads", ["0", "100000"])
def test_more_threads_than_there_are_is_refused(threads, capsys):
    assert run(["peaks", "--threads", threads]) == 2
    assert "--threads must be from 1 to" in capsys.readouterr().err


def test_threads_that_had_to_share_their_cores_give_no_roofs(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(peaks, "usable_threads", lambda: 8)
    monkeypatch.setattr(peaks, "measure", lambda *_: cpu_peaks.CpuPeaks("CPU", 8, {"float32": 9}, 9, 0.4))
    assert run(["peaks", "--out", str(tmp_path / "peaks.json")]) == 2
    assert "only 40%" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
