import json

import pytest

from attribution.records.errors import InputError
from attribution.records.typed import parse_assignments
from retrotune.cli import run
from tests.data import RECORDED


def test_a_sweep_as_json(capsys):
    assert run(["inspect", str(RECORDED / "matmul.csv"), "--json"]) == 0

    summary = json.loads(capsys.readouterr().out)
    assert [summary[name] for name in ("trials", "failed", "workloads")] == [16 * 2304, 768, 16]
    assert summary["shape"] == ["M", "N", "K"]
    assert summary["params"] == ["block_m", "block_n", "block_k", "split_k", "num_warps", "num_stages", "group_m"]


def test_a_sweep_in_words(capsys):
    assert run(["inspect", str(RECORDED / "conv2d.csv")]) == 0

    printed = capsys.readouterr().out
    assert "3,456 on 8 shapes, 0 failed" in printed
    assert "n_regs, n_spills, shared_bytes" in printed


def test_a_question_names_the_option_that_settles_it(tmp_path, capsys):
    (tmp_path / "log.csv").write_text("tile,score\n16,2.5\n32,1.5\n")

    assert run(["inspect", str(tmp_path / "log.csv")]) == 2
    assert "--direction lower" in capsys.readouterr().err
    assert run(["inspect", str(tmp_path / "log.csv"), "--unit", "ms", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["best_us"] == 1500


def test_a_folder_is_read_without_its_other_files(tmp_path, capsys):
    (tmp_path / "README").write_text("What we tried.")
    for size in (512, 1024):
        (tmp_path / f"gemm_{size}.csv").write_text("tile,time_ms\n16,2.5\n32,1.5\n")

    assert run(["inspect", str(tmp_path), "--json"]) == 0

    printed = capsys.readouterr()
    assert (json.loads(printed.out)["trials"], json.loads(printed.out)["shape"]) == (4, ["size"])
    assert "README" in printed.err


def test_a_missing_file_is_bad_input(tmp_path, capsys):
    assert run(["inspect", str(tmp_path / "absent.csv")]) == 2
    assert capsys.readouterr().err.startswith("absent.csv: it cannot be opened")


def test_assignments_keep_types_and_lists():
    assert parse_assignments("a=1, b=x,on=True,tile=[64,32],Block dim=0.5") == {
        "a": 1,
        "b": "x",
        "on": True,
        "tile": (64, 32),
        "Block dim": 0.5,
    }
    with pytest.raises(InputError, match="name=value"):
        parse_assignments("64")
