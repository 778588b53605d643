"""The question about a table's columns: at a terminal, in a script and in Python."""

import io
import json
import shlex
import shutil

import pytest

import retrotune
from retrotune.commands import asking
from tests.analysis import analyze, call, codes
from tests.data import CASES


@pytest.fixture
def logs(tmp_path):
    return [shutil.copyfile(CASES / name, tmp_path / name) for name in ("sweep_w1.csv", "sweep_w2.csv")]


@pytest.fixture
def typing(monkeypatch):
    monkeypatch.setattr(asking, "_is_terminal", lambda: True)
    return lambda text: monkeypatch.setattr("sys.stdin", io.StringIO(text))


def shapes(report):
    return [workload["shape"] for workload in report["workloads"]]


def test_a_script_gets_options_that_settle_it(logs):
    status, out, errors = call(logs[0], "--json")
    pasted = shlex.split(errors.partition("that are wrong: ")[2].splitlines()[0])
    report = analyze(logs[0], *pasted)
    assert (status, out, shapes(report)) == (2, "", [{"sz": 1024}, {"sz": 4096}])
    assert "guessed_roles" not in codes(report)


def test_a_guess_is_said_to_be_one(logs):
    (finding,) = (one for one in analyze(logs[0], "--guess")["findings"] if one["code"] == "guessed_roles")
    assert "sz (shape)" in finding["text"]


def test_a_baseline_confirms_the_parameters_that_it_names():
    rows = [{"mode": mode, "time_us": time} for mode, time in (("a", 9.5), ("b", 4.75))]
    assert call(rows)[0] == 2
    assert analyze(rows, "--baseline", "mode=a")["workloads"][0]["speedup"] == 2


def test_an_answer_at_a_terminal_holds_for_the_next_log(logs, typing):
    typing("size=shape\nsz=param, unit=ms\n\n")
    status, out, errors = call(logs[0], "--json")
    assert (status, shapes(json.loads(out)), "Cannot use size=shape" in errors) == (0, [{}], True)
    typing("")
    best = retrotune.analyze(logs[1]).to_dict()["workloads"][0]["best"]
    assert (best["params"]["sz"], 500 < best["time_us"] < 2000) == (1024, True)


@pytest.mark.parametrize(("typed", "status"), [("\nn\n", 0), ("", 2)])
def test_nothing_is_saved_unasked(logs, typing, typed, status):
    typing(typed)
    assert call(logs[0])[0] == status
    assert sorted(logs[0].parent.iterdir()) == logs


def test_a_saved_answer_serves_files_and_folders_and_can_be_changed(logs):
    assert retrotune.cli.run(["inspect", str(logs[0]), "--shape", "sz", "--save"]) == 0
    assert len(shapes(analyze(logs[1]))) == len(shapes(analyze(logs[1].parent))) == 2
    assert retrotune.cli.run(["inspect", str(logs[0]), "--params", "sz,tile,unroll,vec", "--save"]) == 0
    assert shapes(analyze(logs[1])) == [{}]


def test_a_broken_file_of_answers_is_named(logs):
    logs[0].with_name("retrotune-columns.json").write_text('{"tables": [{"roles": {"sz": "big"}}]}')
    status, _, errors = call(logs[0])
    assert (status, "retrotune-columns.json: it is not a list of column mappings" in errors) == (2, True)


def test_python_raises_the_question_with_keywords(logs):
    with pytest.raises(retrotune.AmbiguousInput) as asked:
        retrotune.analyze(logs[0])
    assert len(retrotune.analyze(logs[0], **asked.value.proposal).to_dict()["workloads"]) == 2
    with pytest.warns(retrotune.GuessWarning, match="sz"):
        retrotune.analyze(logs[0], guess=True)


def test_a_unit_that_one_file_lacks_never_rescales_another(tmp_path, request):
    (first := tmp_path / "a.csv").write_text("block,time_us\n16,2500\n32,1500\n")
    (second := tmp_path / "b.csv").write_text("block,time\n64,1.2\n128,1.9\n")
    for options in ([], ["--unit", "ms"]):
        status, _, errors = call(first, second, *options)
        assert (status, "inspect b.csv --unit ms --save" in errors) == (2, True)
    request.getfixturevalue("typing")("\nunit=ms\nn\n")
    assert analyze(first, second, "--baseline", "block=16")["workloads"][0]["speedup"] == pytest.approx(2500 / 1200)


def test_a_column_that_differs_only_between_files_is_asked_about(tmp_path):
    for mode, scale in (("x", 1), ("y", 9)):
        (tmp_path / f"{mode}.csv").write_text(f"mode,block,time_us\n{mode},16,{25 * scale}\n{mode},32,{15 * scale}\n")
    assert (call(tmp_path / "x.csv")[0], call(tmp_path)[0]) == (0, 2)
