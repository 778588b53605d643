"""The command reads large steps in several processes. That may not show in an answer or an error."""

import gzip
import json
import pickle
import subprocess

import pytest

import retrotune
from attribution.readers.limits import OverLimit
from attribution.records.errors import AmbiguousInput, InputError
from attribution.records.messages import Message
from attribution.retrospective.steps import OWN_PROCESS_BYTES
from benchmarks.servers import RETROTUNE
from dashboard.examples import DATA

PADDING = b" " * OWN_PROCESS_BYTES


@pytest.fixture
def steps(tmp_path):
    traces = sorted(DATA.glob("recorded/resnet50-[123]-*"))
    for trace in traces:
        (tmp_path / trace.stem).write_bytes(gzip.decompress(trace.read_bytes()) + PADDING)
    return [tmp_path / trace.stem for trace in traces]


def compared(*steps):
    return subprocess.run([*RETROTUNE, "compare", "--json", *map(str, steps)], capture_output=True, text=True)


def test_the_commands_processes_give_what_one_process_gives(steps):
    assert json.loads(compared(*steps).stdout) == retrotune.compare(*steps).to_dict()


@pytest.mark.parametrize("broken", [0, 2])
def test_a_broken_step_is_named_whichever_process_reads_it(steps, broken):
    steps[broken].write_bytes(b'{"traceEvents": [{"ph": "X", "name": ' + PADDING)
    with pytest.raises(InputError, match=steps[broken].name) as alone:
        retrotune.compare(*steps)

    command = compared(*steps)

    assert (command.returncode, command.stderr.strip()) == (2, str(alone.value))


@pytest.mark.parametrize(
    "error", [OverLimit("a.gz", 3, "files"), AmbiguousInput(Message.literal("Which unit?"), "unit", ["us", "ms"])]
)
def test_an_error_comes_back_from_another_process_whole(error):
    back = pickle.loads(pickle.dumps(error))

    assert (type(back), str(back), repr(vars(back))) == (type(error), str(error), repr(vars(error)))
