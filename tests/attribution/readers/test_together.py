"""Many files under one header give what each of them gives alone."""

import numpy as np
import pytest

from attribution.readers import registry
from attribution.readers.files import read_records
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.together import FEWEST_FILES, read_together
from attribution.records.errors import InputError

HEADER = "trial,N,block,time_us"


def logs(header=HEADER, row="{trial},{size},{block},{time}"):
    """The time is the size over the block."""
    return {
        f"gemm_{size}.csv": "\n".join(
            [header, *(row.format(trial=at, size=size, block=8 << at, time=size / (8 << at)) for at in range(3))]
        )
        for size in range(1001, 1001 + 100 * FEWEST_FILES, 100)
    }


def sources(files):
    return [Source(name, text.encode()) for name, text in files.items()]


def facts(trials):
    rows = [(trials.shape_of(row), trials.config(row), trials.failure.value(row)) for row in range(len(trials))]
    levels = [column.levels for column in (*trials.shape.values(), *trials.params.values(), trials.source)]
    return rows, levels, np.nan_to_num(trials.time_us).tolist(), trials.sequence.tolist(), trials.provenance.notes


def test_files_with_one_header_are_read_as_one_and_keep_their_own_rows():
    given = sources(logs())
    last = read_together(given, ReadOptions())[id(given[-1])]
    assert (last.source.levels, last.shape["N"].levels) == (("gemm_2901.csv",), (2901,))
    assert last.time_us.tolist() == [2901 / 8, 2901 / 16, 2901 / 32]


@pytest.mark.parametrize(
    "other",
    [
        "0,64,8,9999\n1,64,16,2.5",  # a placeholder, though another file's times are near it
        '0,64,8,"4,5"\n1,64,16,"2,5"',
        "0,64,8,4.5\n1,64,16,2.5\nTotal,,,7",
        "0,64,8,4.5\n\n1,64,16,OOM\n",
        f"0,64,8,4.5\n{HEADER}\n1,64,16,2.5",
    ],
)
def test_a_file_that_is_unlike_the_others_reads_as_it_does_alone(other):
    files = logs() | {"odd.csv": f"{HEADER}\n{other}", "slow.csv": f"{HEADER}\n0,99999,8,8000.5\n1,99999,16,7000.5"}
    together = read_records(sources(files), ReadOptions())
    assert [facts(log) for _, log in together] == [facts(registry.read(one, ReadOptions())) for one in sources(files)]


def test_sizes_come_from_each_files_own_name():
    records = read_records(sources(logs("block,time_us", "{block},{time}")), ReadOptions(sizes=["M"]))
    assert [log.shape_of(0) for _, log in records[:2]] == [{"M": 1001}, {"M": 1101}]


def test_a_refusal_names_the_file_that_caused_it():
    files = logs(row='{trial},{size},"{block}",{time}') | {"torn.csv": f'{HEADER}\n0,64,8,4.5\n1,64,"16,2.5'}
    with pytest.raises(InputError, match=r"torn\.csv: .*never closed"):
        read_records(sources(files), ReadOptions())
