"""Shapes are estimated in batches and in several processes. Neither may show in an answer."""

import json
import random
import subprocess
import sys

import pytest

import retrotune
from benchmarks.servers import RETROTUNE
from tests.guide_logs import sweep_rows, write

BASELINE = {"block_m": 16, "block_n": 16, "split_k": 1, "unroll": 1}
SHAPES = [(64 * m, 96 * n, 512) for m in range(1, 19) for n in range(1, 20)]
WAITING = """
import time
from attribution.retrospective.processes import in_processes

def work(part):
    if part:
        print("working", flush=True)
        time.sleep(600)
    return [part]

list(in_processes(work, range(3), 2))
"""


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    rng = random.Random(0)
    rows = sweep_rows(SHAPES, lambda shape, config: config["block_m"] * config["block_n"] > 8192)
    kept = [row for row in rows if BASELINE.items() <= row.items() or rng.random() < 0.1]
    return write(tmp_path_factory.mktemp("sparse"), kept)


@pytest.fixture(scope="module")
def whole(log):
    return retrotune.analyze(log, baseline=BASELINE)


def test_the_commands_processes_give_what_one_process_gives(log, whole):
    baseline = ",".join(f"{name}={value}" for name, value in BASELINE.items())
    printed = subprocess.check_output([*RETROTUNE, "analyze", str(log), "--baseline", baseline, "--json"])

    assert json.loads(printed) == whole.to_dict()


def test_a_shape_reads_the_same_alone_as_among_many(log, whole):
    estimated = [one for one in whole.workloads if one.next_runs and one.next_runs.unmeasured > 8]
    assert len(estimated) > 10
    among = estimated[len(estimated) // 2]

    [alone] = retrotune.analyze(log, baseline=BASELINE, for_=among.shape).workloads

    for own, other in zip(alone.contributions, among.contributions, strict=True):
        assert own.params == other.params
        assert (own.log_gain, own.low, own.high) == pytest.approx((other.log_gain, other.low, other.high), abs=1e-4)
    assert sorted(map(str, alone.next_experiments)) == sorted(map(str, among.next_experiments))


def test_no_copy_outlives_a_killed_command():
    with subprocess.Popen([sys.executable, "-c", WAITING], stdout=subprocess.PIPE, text=True) as command:
        assert "working" in command.stdout.readline()
        command.kill()

        command.communicate(timeout=60)  # its output ends only once every copy has
