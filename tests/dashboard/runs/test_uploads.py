import gzip
import io
import json
import math
import zipfile
from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from dashboard.jobs import runner
from dashboard.jobs.models import Job
from dashboard.jobs.queue import latest_job
from dashboard.runs.analysis import analyse_run
from dashboard.runs.models import Run, Upload
from tests.data import PUBLISHED

SYNERGY = (PUBLISHED / "synergy.csv").read_bytes()
LOG = "block_m,num_warps,time_us\n32,4,100\n64,4,50\n32,8,80\n64,8,40\n"


def files(*named):
    return {"files": [SimpleUploadedFile("x", content) for _, content in named], "paths": [path for path, _ in named]}


def test_an_upload_is_stored_and_only_the_job_reads_it(teammate, signed_in, run_jobs):
    client = signed_in(teammate)
    page = client.post("/upload/", files(("logs/synergy.csv", SYNERGY)), follow=True)
    run = Run.objects.get()
    assert "Next in the queue" in page.text
    assert [(file.path, file.state) for file in run.files.all()] == [("logs/synergy.csv", "waiting")]
    run_jobs()
    assert "1.60×" in client.get(run.get_absolute_url(), follow=True).text


def test_a_job_that_ends_while_its_page_is_drawn_still_leads_on(teammate, signed_in, run_jobs, monkeypatch):
    client = signed_in(teammate)
    client.post("/upload/", files(("synergy.csv", SYNERGY)))

    def then_finished(subject):
        job = latest_job(subject)
        run_jobs()
        return job

    monkeypatch.setattr("dashboard.runs.views.run.latest_job", then_finished)
    assert "hx-get" in client.get(Run.objects.get().get_absolute_url()).text


def test_who_may_add_files(make_run, teammate, viewer, stranger, signed_in):
    url = f"/runs/{make_run(('log.csv', LOG)).id}/files/add/"
    answers = [
        signed_in(user).post(url, files(("a.csv", SYNERGY))).status_code for user in (viewer, stranger, teammate)
    ]
    assert answers == [403, 404, 302]
    assert signed_in(viewer).post("/upload/", files(("a.csv", SYNERGY))).status_code == 403


def test_bad_files_are_named_with_their_cause_and_the_others_kept(make_run, owner, signed_in):
    bad = [("empty.csv", b""), ("photo.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4), ("notes.txt", "Dear team")]
    run = make_run(*bad, PUBLISHED / "synergy.csv")
    assert run.current_report.speedup == pytest.approx(1.6)
    page = signed_in(owner).get(run.get_absolute_url(), follow=True).text
    for said in ("empty.csv: the file is empty", "photo.png: it is a binary file", "notes.txt: "):
        assert said in page


def test_a_run_with_nothing_readable_says_why_and_can_be_retried(make_run, owner, signed_in):
    page = signed_in(owner).get(make_run(("empty.csv", b"")).get_absolute_url(), follow=True).text
    assert "empty.csv" in page
    assert "The file is empty" in page
    assert "Try again" in page


def test_the_same_bytes_again_change_nothing(make_run, owner, signed_in):
    run = make_run(("log.csv", LOG))
    signed_in(owner).post(f"/runs/{run.id}/files/add/", files(("copy.csv", LOG.encode())))
    assert (Run.objects.get().revision, run.files.count(), Upload.objects.count()) == (1, 1, 1)


def test_an_archive_becomes_files_of_the_run(make_run):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("../../synergy.csv.gz", gzip.compress(SYNERGY))
        archive.writestr("empty.txt", "")
    run = make_run(("all.zip", packed.getvalue()))
    states = dict(run.files.values_list("path", "state"))
    assert states == {"all.zip": "unpacked", "all.zip/synergy.csv.gz": "read", "all.zip/empty.txt": "refused"}
    assert run.current_report.speedup == pytest.approx(1.6)


def test_choosing_a_baseline_makes_a_new_report_and_keeps_the_old(make_run, owner, signed_in, run_jobs):
    run = make_run(("log.csv", LOG))
    first = run.current_report
    signed_in(owner).post(f"/runs/{run.id}/baseline/", {"p0": "32", "p1": "4", "remember": "on"})
    run_jobs()
    run.refresh_from_db()
    detail = json.loads(run.current_report.workloads.get().detail)
    gains = {part["params"][0]: part["log_gain"] for part in detail["contributions"]}
    assert gains == pytest.approx({"block_m": math.log(2), "num_warps": math.log(1.25)})
    assert "earlier report" in signed_in(owner).get(first.get_absolute_url()).text
    with pytest.raises(TypeError):
        first.save()
    assert make_run(("log.csv", LOG.replace("100", "120"))).current_report.speedup == pytest.approx(3)


def test_a_baseline_that_was_never_run_fails_with_a_reason(make_run):
    run = make_run(("log.csv", LOG), baseline={"block_m": 7, "num_warps": 4})
    assert run.current_report is None
    assert "block_m" in str(latest_job(run.id).error)


def test_a_late_older_job_never_moves_the_run_back(make_run, owner, signed_in):
    run, client = make_run(("log.csv", LOG)), signed_in(owner)
    client.post(f"/runs/{run.id}/baseline/", {"baseline": '{"block_m": 32, "num_warps": 4}'})
    late_commit = analyse_run(latest_job(run.id), lambda share, stage: None)
    client.post(f"/runs/{run.id}/baseline/", {"baseline": '{"block_m": 32, "num_warps": 8}'})
    runner.attempt(Job.objects.get(state="queued", kind="analyse_run").id)
    late_commit()
    run.refresh_from_db()
    assert run.current_report.speedup == pytest.approx(2)


def test_many_small_tables_are_read_together_and_a_bad_one_costs_only_itself(make_run):
    tables = [
        (f"{size}.csv", f"M,block_m,time_us\n{size},16,{3 * size}\n{size},32,{size}\n") for size in range(100, 125)
    ]
    run = make_run(*tables, ("again.csv", tables[0][1]), ("notes.bin", b"\0\1\2"), baseline={"block_m": 16})
    assert list(run.current_report.workloads.order_by("position").values_list("best_us", "speedup")) == [
        (size, pytest.approx(3)) for size in range(100, 125)
    ]
    assert Counter(run.files.values_list("state", "kind")) == {("read", "trials"): 25, ("refused", ""): 1}
    assert not any(file.upload.cache_folder.exists() for file in run.files.all())
