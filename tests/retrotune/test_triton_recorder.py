"""The first test needs the real Triton: `.ci/triton` runs it. The fixture of the format is what it recorded."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import retrotune
from tests.reader_fixtures import FOLDER

HERE = Path(__file__).parent


def check_recording(path):
    report = retrotune.analyze(path, baseline="BLOCK=64,num_warps=2")
    assert [(one.operator, one.shape, one.dtype, one.trials) for one in report.workloads] == [
        ("double", {"n": n}, "fp16", 6) for n in (1024, 4096)
    ]
    small = report.workloads[0]
    assert (small.baseline.time_us, small.best.time_us) == (8, 1)
    assert [(part.name, math.exp(part.log_gain)) for part in small.contributions] == [
        ("BLOCK", pytest.approx(4)),
        ("num_warps", pytest.approx(2)),
    ]
    memory, assertion = report.trials.failure.dropna().unique()
    assert "shared memory" in memory
    assert "the block is too long" in assertion
    return report.to_dict()["toolchain"]


@pytest.mark.skipif("RETROTUNE_TRITON_PYTHON" not in os.environ, reason="needs Triton: run .ci/triton")
def test_the_real_autotuner_is_recorded_with_its_hooks_and_failures(tmp_path):
    environment = os.environ | {"PYTHONPATH": str(HERE.parents[1]), "TRITON_CACHE_DIR": str(tmp_path / "cache")}
    program = [os.environ["RETROTUNE_TRITON_PYTHON"], HERE / "triton_program.py", tmp_path / "trials.jsonl"]
    version, winner = subprocess.check_output(program, env=environment, text=True).split()
    assert (check_recording(tmp_path / "trials.jsonl"), winner) == ({"Triton": version}, "256")


def test_a_recording_gives_a_split():
    assert "Triton" in check_recording(FOLDER / "triton-recorded/trials.jsonl")


@pytest.fixture
def tuner(monkeypatch):
    """The little of Triton's autotuner that the recorder touches."""

    class Autotuner:
        arg_names, keys, base_fn = ["n"], ["n"], len

        def do_bench(self, launch):
            return [launch(), 0, 0]

        def _bench(self, *args, config):
            return self.do_bench(lambda: 1 / config.all_kwargs()["BLOCK"])

        def time(self, block):
            return self._bench(8, config=SimpleNamespace(all_kwargs=lambda: {"BLOCK": block}))

    monkeypatch.setitem(sys.modules, "triton", SimpleNamespace(__version__="3.0"))
    monkeypatch.setitem(sys.modules, "triton.runtime.autotuner", SimpleNamespace(Autotuner=Autotuner))
    return Autotuner()


def test_a_second_recording_replaces_the_first_and_errors_still_reach_the_program(tuner, tmp_path):
    retrotune.record_triton(tmp_path / "first")
    with retrotune.record_triton(tmp_path / "second"):
        assert tuner.time(4) == [0.25, 0, 0]
        with pytest.raises(ZeroDivisionError):
            tuner.time(0)
    tuner.time(2)
    trials = list(map(json.loads, (tmp_path / "second").read_text().splitlines()))
    assert [(one["time_ms"], one["error"]) for one in trials] == [
        (0.25, None),
        (None, "ZeroDivisionError: division by zero"),
    ]
    assert (tmp_path / "first").read_text() == ""


def test_tuning_goes_on_when_the_file_cannot_be_written(tuner, tmp_path):
    with retrotune.record_triton(tmp_path / "trials"):
        (tmp_path / "trials").unlink()
        (tmp_path / "trials").mkdir()
        with pytest.warns(UserWarning, match="not recorded"):
            assert tuner.time(4) == [0.25, 0, 0]
