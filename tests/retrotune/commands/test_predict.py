import statistics

import pytest

from retrotune.cli import run
from tests.analysis import log_text
from tests.sparse_logs import BASELINE, CONFIGS, predict, sparse_log, trial, true_us

ONE = {"M": 512, "tile": 64, "unroll": 2, "layout": "tiled", "fused": True}


@pytest.fixture
def ask(tmp_path, capsys):
    return lambda configs, log=None, *options: predict(tmp_path, capsys, log or sparse_log(), configs, *options)


def test_untried_configurations_are_near_the_truth_in_the_order_asked(ask):
    asked = [{"M": size, **config} for config in CONFIGS[::3] for size in (1024, 256)]
    _, said = ask(asked)
    truth = [true_us(**row) for row in asked]
    assert statistics.median(abs(one["time_us"] / true - 1) for one, true in zip(said, truth, strict=True)) < 0.02
    assert sum(one["low_us"] <= true <= one["high_us"] for one, true in zip(said, truth, strict=True)) > 0.9 * len(said)


def test_what_was_run_is_given_as_measured(ask):
    failed = trial(256, CONFIGS[-1]) | {"M": 128, "status": "OutOfResources", "time_us": ""}
    _, (ran, fails) = ask([{"M": 256, **BASELINE}, {"M": 128, **CONFIGS[-1]}], [*sparse_log(), failed])
    assert (ran["time_us"], ran["basis"]) == (pytest.approx(1024), "measured")
    assert (fails["time_us"], fails["failure"]) == (None, "OutOfResources")


def test_it_says_when_it_extrapolates_and_widens_the_interval(ask):
    _, (inside, between, far) = ask([ONE | {"tile": 48}, ONE | {"M": 700}, ONE | {"M": 65536, "tile": 1024}])
    assert not inside["extrapolating"]
    assert between["extrapolating"] == ["This shape was not measured."]
    assert between["time_us"] == pytest.approx(true_us(**ONE | {"M": 700}), rel=0.1)
    assert far["extrapolating"] == [
        "M=65536 is outside the range tried, 256 to 1024.",
        "tile=1024 is outside the range tried, 16 to 128.",
    ]
    assert far["high_us"] / far["low_us"] > 1.5 * inside["high_us"] / inside["low_us"]


def test_one_shape_says_little_about_another(ask):
    _, (said,) = ask([ONE | {"M": 4096}], sparse_log(sizes=[512]), "--shape", "M")
    assert said["high_us"] / said["low_us"] > 10


def test_configurations_like_those_that_failed_are_unlikely_to_run(ask):
    failure = {"status": "error", "time_us": ""}
    log = [row | failure if row["tile"] * row["unroll"] > 128 else row for row in sparse_log(each=30)]
    _, (small, large) = ask([ONE | {"M": 300, "tile": 16}, ONE | {"M": 300, "tile": 128, "unroll": 4}], log)
    assert small["chance"] > 0.9
    assert large["chance"] < 0.1


def test_devices_are_never_pooled(ask):
    log = [
        row | {"device": name, "time_us": row["time_us"] * slower}
        for name, slower in (("A", 1), ("B", 9))
        for row in sparse_log()
    ]
    _, (fast, slow) = ask([ONE | {"tile": 48, "device": name} for name in "AB"], log)
    assert slow["time_us"] / fast["time_us"] == pytest.approx(9, rel=1e-3)
    assert "add an operator, data type or device column" in ask([ONE], log)[1]


def test_lists_and_mixed_values_are_modelled(ask):
    log = [
        {
            "blocks": f"[{rows}, {columns}]",
            "stages": stages,
            "time_us": 4096 / rows / columns**0.5 * (2 if stages == "auto" else 1),
        }
        for rows in (8, 16, 32, 64)
        for columns in (8, 16, 64)
        for stages in (2, "auto")
    ]
    _, (said,) = ask([{"blocks": "[32, 32]", "stages": "auto"}], log, "--params", "blocks,stages")
    assert said["time_us"] == pytest.approx(4096 / 32 / 32**0.5 * 2, rel=0.05)


def test_a_table_saved_by_a_spreadsheet_reads_the_same(ask):
    saved = "Ideas for Monday\r\n\r\nm;TILE;Unroll;layout;FUSED;note\r\n1 024;48,0;2;Tiled;TRUE;first\r\n;;;;;\r\n"
    assert ask(saved) == ask([ONE | {"M": 1024, "tile": 48}])


@pytest.mark.parametrize(
    ("configs", "cause"),
    [
        ([ONE | {"tile": "big"}], "row 1: tile needs a positive number, not 'big'"),
        ([ONE, ONE | {"M": -4}], "row 2: M needs a positive number"),
        ([ONE | {"fused": "maybe"}], "fused is true or false"),
        ([{"M": 512, "tile": 64}], "needs a value"),
        ("x,y\n1,2\n", "no column is named after a parameter"),
        ("M,tile,unroll,layout,fused\n", "0 rows"),
    ],
)
def test_a_bad_table_names_the_file_and_the_cause(ask, configs, cause):
    status, message = ask(configs)
    assert status == 2
    assert "asked.csv" in message
    assert cause in message


def test_without_json_it_prints_a_table(tmp_path, capsys):
    (tmp_path / "log.csv").write_text(log_text([{"unroll": value, "time_us": 64 / value} for value in (1, 2, 4, 8)]))
    (tmp_path / "asked.csv").write_text("unroll\n2\n16\n")
    assert run(["predict", str(tmp_path / "log.csv"), "--configs", str(tmp_path / "asked.csv")]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].split()[:4] == ["measured", "2", "32", "µs"]
    assert lines[-1] == "Extrapolating: unroll=16 is outside the range tried, 1 to 8."


def test_a_missing_column_is_told_from_an_empty_cell(ask):
    without = {name: value for name, value in ONE.items() if name != "unroll"}
    assert "unroll needs a value, and has no column" in ask([without])[1]
    assert "has no column" not in ask([ONE | {"unroll": ""}])[1]


def test_a_header_may_have_spaces_for_underscores(ask):
    log = [{name.replace("tile", "tile_size"): value for name, value in row.items()} for row in sparse_log()]
    _, (said,) = ask("M,Tile Size,Unroll,Layout,Fused\n256,16,1,row,false\n", log)
    assert said["time_us"] == pytest.approx(1024)
