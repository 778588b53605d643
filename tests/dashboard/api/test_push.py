import json
import zipfile
from functools import partial

import httpx
import pytest
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections

from dashboard.jobs.failure import fail
from dashboard.jobs.models import Job
from dashboard.jobs.queue import LOST
from dashboard.runs.models import Run
from retrotune import cli
from retrotune.commands import push
from tests.data import CASES, PUBLISHED, RECORDED
from tests.manuals import log


@pytest.fixture
def pushed(owner, token_of, run_jobs, monkeypatch, capsys):
    """Runs `push` against the site in this process, and gives its exit status and what it printed."""
    transport = httpx.WSGITransport(get_wsgi_application())
    monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=transport, trust_env=False))
    monkeypatch.setattr(push.time, "sleep", lambda seconds: run_jobs())
    monkeypatch.setenv("RETROTUNE_TOKEN", token_of(owner))
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)  # it would end the test's transaction

    def run(*arguments):
        status = cli.run(["push", *map(str, arguments), "--url", "http://127.0.0.1"])
        return status, capsys.readouterr()

    yield run
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_push_prints_the_runs_id_and_address(pushed):
    status, printed = pushed(PUBLISHED / "synergy.csv", "--json", "--wait")
    said, run = json.loads(printed.out), Run.objects.get()
    assert (status, said["id"]) == (0, str(run.id))
    assert said["url"].endswith(run.get_absolute_url())
    assert "1.60×" in said["headline"]


def test_pushed_steps_with_one_file_name_form_a_journey(pushed, tmp_path):
    trace, run = tmp_path / "trace.json.gz", []
    for step, name in (("v1.0", "1-fp32"), ("v1.1", "4-fused")):
        trace.write_bytes((RECORDED / f"resnet50-{name}.pt.trace.json.gz").read_bytes())
        assert pushed(trace, "--step", step, "--wait", *run)[0] == 0
        run = ["--run", Run.objects.get().id]
    steps = json.loads(Run.objects.get().current_report.summary)["steps"]
    assert [step["name"] for step in steps] == ["v1.0", "v1.1"]


def test_a_folder_keeps_its_paths(pushed, tmp_path):
    (tmp_path / "logs/a").mkdir(parents=True)
    (tmp_path / "logs/a/synergy.csv").write_bytes((PUBLISHED / "synergy.csv").read_bytes())
    pushed(tmp_path / "logs")
    assert Run.objects.get().files.get().path == "logs/a/synergy.csv"


def test_problems_end_with_status_2_and_their_cause(pushed, tmp_path, monkeypatch):
    empty = tmp_path / "empty.csv"
    empty.touch()
    outcomes = [pushed(tmp_path / "absent.csv"), pushed(empty, "--wait")]
    monkeypatch.setenv("RETROTUNE_TOKEN", "revoked")
    outcomes.append(pushed(empty))
    causes = ["absent.csv: there is no such file", "empty.csv: the file is empty", "not a token"]
    assert [(status, cause in printed.err) for (status, printed), cause in zip(outcomes, causes, strict=True)] == [
        (2, True)
    ] * 3


def test_push_sends_the_answers_that_lie_beside_a_log(pushed, tmp_path):
    log = tmp_path / "atoms.csv"
    log.write_bytes((CASES / "atoms.csv").read_bytes())
    status, printed = pushed(log, "--wait")
    assert (status, "--shape atoms" in printed.err) == (2, True)
    assert cli.run(["inspect", str(log), "--guess", "--save"]) == 0
    assert pushed(log, "--wait")[0] == 0


def test_the_same_push_again_gives_the_first_run(pushed, tmp_path):
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        archive.write(PUBLISHED / "synergy.csv", "synergy.csv")

    def id_of(*arguments):
        return json.loads(pushed(*arguments, "--json")[1].out)["id"]

    for sent in ([tmp_path / "logs.zip"], [PUBLISHED / "edge-model-journey.csv", "--step", "v1"]):
        assert id_of(*sent, "--wait") == id_of(*sent)
    assert Run.objects.count() == 2
    others = [["--dtype", "fp16"], ["--title", "Second"], [PUBLISHED / "ascend-conv2d.csv"], []]
    assert len({id_of(tmp_path / "logs.zip", *more) for more in others * 2}) == 4


def test_a_misspelt_baseline_leaves_no_run_behind(pushed, run_jobs, tmp_path):
    name, text = log()
    (path := tmp_path / name).write_text(text)
    status, printed = pushed(path, "--baseline", "blok=32,stages=1", "--wait")
    assert (status, "blok" in printed.err, Run.objects.count()) == (2, True, 0)

    pushed(path, "--baseline", "blok=32,stages=1")
    run_jobs()
    assert "2.50×" in pushed(path, "--baseline", "block=32,stages=1", "--wait")[1].out
    assert pushed(path, "--baseline", "blok=32", "--wait", "--run", Run.objects.get().id)[0] == 2
    assert Run.objects.count() == 1


def test_a_push_again_retries_a_run_whose_worker_was_lost(pushed):
    pushed(PUBLISHED / "synergy.csv")
    fail(Job.objects.all(), LOST)
    assert pushed(PUBLISHED / "synergy.csv", "--wait")[0] == 0
    assert Run.objects.count() == 1
