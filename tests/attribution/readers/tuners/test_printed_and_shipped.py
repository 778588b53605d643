"""What tuners print on the way, and the winners that serving engines ship."""

from pathlib import Path

import numpy as np

from attribution.readers.options import ReadOptions
from attribution.readers.registry import read
from attribution.readers.source import Source

FIXTURES = Path(__file__).parents[1] / "fixtures"


def trials_of(fixture, name="upload"):
    return read(Source(name, (FIXTURES / fixture).read_bytes()), ReadOptions())


def values(column):
    return [column.value(row) for row in range(len(column.codes))]


def test_autotvms_console_gives_knobs_failures_and_tasks():
    trials = trials_of("tvm-autotvm-console/tuning.log")
    np.testing.assert_allclose(trials.time_us, [5000, np.nan, 2000, np.nan, 80])
    assert values(trials.params["tile_y"])[:2] == [(-1, 4), (-1, 64)]
    assert values(trials.failure) == [None, "failed", None, "failed to run", None]
    assert values(trials.shape["task"]) == ["#1", "#1", "#1", "#2", "#2"]


def test_shipped_configurations_are_winners_described_by_their_file_name():
    name = "E=8,N=3584,device_name=NVIDIA_H100_80GB_HBM3,block_shape=[128, 128].json"
    trials = trials_of("serving-configs/moe.json", name)
    assert trials.provenance.winners_only and trials.provenance.relative_time
    assert (values(trials.shape["M"]), values(trials.params["BLOCK_SIZE_M"])) == ([1, 64, 2048], [16, 32, 128])
    assert [trials.shape[size].value(0) for size in ("experts", "N", "block_shape")] == [8, 3584, (128, 128)]
    assert (trials.operator.value(0), trials.device.value(0)) == ("fused_moe", "NVIDIA H100 80GB HBM3")


def test_configurations_with_times_are_a_home_made_log():
    text = b'{"1": {"BLOCK_SIZE_M": 16, "time_us": 3}, "64": {"BLOCK_SIZE_M": 32, "time_us": 9}}'
    assert read(Source("log", text), ReadOptions()).time_us.tolist() == [3, 9]
