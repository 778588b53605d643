"""What is asked when a table is ambiguous, and what the answers and other options do."""

import numpy as np
import pytest

from attribution.readers.options import ReadOptions
from attribution.readers.registry import read
from attribution.readers.source import Source, UnknownFormat
from attribution.records.errors import InputError
from tests.reader_fixtures import in_doubt, question_about

SWEEP = "size,tile,warps,time_ms\n512,16,2,2.5\n512,32,2,1.5\n1024,16,4,9.5\n1024,32,4,7.5\n"


def trials_of(text, name="log.csv", **options):
    return read(Source(name, text.encode()), ReadOptions(**options))


def asked(text, **options):
    return question_about(trials_of(text, **options))


def test_a_time_without_a_unit_gives_ratios_with_no_question():
    text = "tile,duration\n16,2.5\n32,1.25\n"
    trials = trials_of(text)

    assert (in_doubt(trials), trials.provenance.relative_time) == ([], True)
    assert trials.time_us[0] / trials.time_us[1] == 2
    assert trials_of(text, unit="ms").time_us.tolist() == [2500, 1250]


def test_the_fingerprint_follows_the_header_alone():
    texts = ["tile,duration\n16,2.5\n32,1.5\n", "Duration;TILE\n7,5;64\n3,25;8\n", "warps,duration\n16,2.5\n32,1.5\n"]
    first, respelled, other = (trials_of(text).provenance.fingerprint for text in texts)

    assert first == respelled != other


def test_two_equally_likely_times_are_asked_about():
    text = "tile,fwd_ms,bwd_ms\n16,2.5,4.5\n32,1.5,6.5\n64,2.25,3.5\n"

    assert asked(text).proposal["time"] == "fwd_ms"
    assert trials_of(text, time="BWD_MS").time_us.tolist() == [4500, 6500, 3500]
    assert list(trials_of(text, time="bwd_ms").params) == ["tile"]


@pytest.mark.parametrize(("direction", "winner"), [("higher", 16), ("lower", 32)])
def test_a_score_needs_a_direction_and_gives_ratios_only(direction, winner):
    text = "tile,score\n16,3.0\n32,1.5\n"
    trials = trials_of(text, direction=direction)

    assert "direction" in asked(text).proposal
    assert trials.config(trials.time_us.argmin()) == {"tile": winner}
    assert trials.time_us.max() / trials.time_us.min() == pytest.approx(2)
    assert trials.provenance.relative_time


def test_a_table_with_only_an_occupancy_asks_which_way_is_better():
    assert "direction" in asked("tile,occupancy\n16,0.5\n32,0.75\n").proposal


def test_a_cross_table_gives_a_trial_for_each_cell():
    trials = trials_of("block\\N,512,1024\n16,1.5,4.5\n32,1.25,3.5\n", unit="us")

    assert (len(trials), trials.shape_of(3), trials.config(3), trials.time_us[3]) == (
        4,
        {"N": 1024},
        {"block": 32},
        3.5,
    )


def test_no_nul_reaches_a_record():
    from_csv = trials_of("ti\0le,time_ms,error\n16,2.5,\n32,,ba\0d\n" + "64,1.5,\n" * 40)
    from_json = trials_of('[{"tile": "a\\u0000", "time_ms": 1.5}]')

    assert (list(from_csv.params), from_csv.failure.value(1)) == (["tile"], "bad")
    assert "\0" not in from_json.config(0)["tile"]


def test_a_table_with_no_header_takes_one_answer():
    text = "16,2,2.5\n32,4,1.5\n32,2,3.5\n"

    assert asked(text).proposal["time"] == "column 3"
    assert trials_of(text, unit="us").config(1) == {"column 1": 32, "column 2": 4}


def test_a_rate_can_be_had_back_from_the_time():
    trials = trials_of("tile,GFLOPS\n16,250\n32,1000\n")

    assert trials.provenance.rate_scale / trials.time_us == pytest.approx([250, 1000])
    assert (trials.provenance.unit, trials.provenance.relative_time) == ("GFLOP/s", True)


def test_shape_and_params_are_whole_lists():
    assert list(trials_of(SWEEP, shape=["warps"]).params) == ["size", "tile"]
    chosen = trials_of(SWEEP, params=["tile"])
    assert (list(chosen.shape), list(chosen.params)) == (["size"], ["tile"])


def test_corrections_from_the_upload_page_win():
    trials = trials_of(SWEEP, roles={"warps": "shape", "size": "ignored"})

    assert {column.name: column.role for column in trials.provenance.columns} == {
        "size": "ignored",
        "tile": "param",
        "warps": "shape",
        "time_ms": "time",
    }
    assert trials.provenance.columns[1].examples == ["16", "32"]


def test_what_the_file_lacks_is_supplied():
    trials = trials_of(SWEEP, set={"K": 64}, operator="matmul", device="A100", complete=True)

    assert trials.shape_of(0) == {"size": 512, "K": 64}
    assert (trials.operator.value(0), trials.device.value(0), trials.provenance.complete) == ("matmul", "A100", True)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (SWEEP, {"params": ["tiles"]}, "Did you mean tile"),
        (SWEEP, {"unit": "furlongs"}, "not known"),
        ("tile,time_ms\n", {}, "no trials"),
        ("tile,status,time_us\n16,,\n32,,\n", {}, "result yet"),
        ('tile,time_ms\n16,1.5\n32,"2.5\n64,1.0\n', {}, "never closed"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(text, options, cause):
    with pytest.raises(InputError, match=f"log.csv: .*{cause}"):
        trials_of(text, **options)


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b" \n\n",
        bytes(range(256)) * 8,
        b"city,country\nRome,Italy\nBern,Switzerland\n",
        b'{"name": "tool", "version": "1.2.0", "dependencies": {"left": "^1.0"}}',
        b"# Read me\n\nRun it, wait 5 minutes, and look at the results.\n",
        b"step 1 loss=2.5 lr=0.001\nstep 2 loss=2.4 lr=0.001\n",
        b"step=1 loss=2.5 lr=0.001 time=91.5ms\nstep=2 loss=2.4 lr=0.002 time=91.2ms\n",
    ],
)
def test_other_files_are_not_taken_for_logs(data):
    with pytest.raises(UnknownFormat, match="other: "):
        read(Source("other", data), ReadOptions())


def test_costs_counters_and_a_baseline_time_are_kept_in_their_own_units():
    trials = trials_of(
        "tile,time_ms,baseline_us,compile_ms,occupancy_pct,tflops\n16,2.5,4000,500,50,1.5\n32,1.5,4000,250,75,2.5\n"
    )

    assert trials.cost_s.tolist() == [0.5, 0.25]
    assert trials.baseline_us.tolist() == [4000, 4000]
    assert {name: values.tolist() for name, values in trials.counters.items()} == {
        "occupancy": [0.5, 0.75],
        "gflops": [1500, 2500],
    }


def test_values_keep_their_type():
    trials = trials_of('knob,time_ms\n64,1.5\nauto,2.5\nTrue,3.5\nNone,4.5\n1,5.5\n"[1, 2]",6.5\n')

    assert [repr(trials.config(row)["knob"]) for row in range(6)] == ["64", "'auto'", "True", "None", "1", "(1, 2)"]


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_rows_and_columns_and_the_unit_change_nothing(seed):
    rng = np.random.default_rng(seed)
    cells = [
        (m, tile, warps, round(m * rng.uniform(1, 9), 3))
        for m in (64, 512)
        for tile in (16, 32, 64)
        for warps in (2, 4)
    ]
    unit, scale = [("ms", 1), ("us", 1000)][seed % 2]
    order = rng.permutation(4)
    lines = [
        ("M", "tile", "warps", f"time_{unit}"),
        *((*cells[row][:3], cells[row][3] * scale) for row in rng.permutation(12)),
    ]

    trials = trials_of("\n".join(",".join(str(line[place]) for place in order) for line in lines))

    found = {
        (trials.shape_of(row)["M"], trials.config(row)["tile"], trials.config(row)["warps"]): trials.time_us[row]
        for row in range(12)
    }
    assert found == pytest.approx({cell[:3]: cell[3] * 1000 for cell in cells})


@pytest.mark.parametrize("name", ["dtype", "precision"])
@pytest.mark.parametrize("sizes", [(64, 64), (64, 512)])
def test_a_data_type_stays_one_where_shape_and_params_are_both_stated(name, sizes):
    rows = [f"{kind},{size},{mode},2.5" for kind, size in zip(("fp16", "int8"), sizes, strict=True) for mode in "ab"]
    trials = trials_of("\n".join([f"{name},M,mode,time_us", *rows]), shape=["M"], params=["mode"])

    assert (trials.dtype.levels, list(trials.shape)) == (("fp16", "int8"), ["M"])
