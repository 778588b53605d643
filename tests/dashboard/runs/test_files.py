import json
from pathlib import Path

import pytest

from dashboard.catalog.models import Shape
from dashboard.runs.column_form import ColumnForm
from dashboard.runs.models import Report, Run, Upload
from dashboard.runs.options import understood_of
from dashboard.teams.models import Event
from tests.data import RECORDED

LOG = "block_m,num_warps,time_us\n32,4,100\n64,4,50\n32,8,80\n64,8,40\n"
UNITLESS = LOG.replace("time_us", "score")


def best_us(run):
    run.refresh_from_db()
    return sorted(run.current_report.workloads.values_list("best_us", flat=True))


def as_shown(file):
    return {field.name: field.value() or "" for field in ColumnForm(file, understood_of(file).table)}


def test_a_question_is_asked_once_per_header_and_team(make_run, owner, signed_in, run_jobs):
    run, client = make_run(("log.csv", UNITLESS)), signed_in(owner)
    assert run.current_report is None
    assert "Is this how to read log.csv?" in client.get(run.get_absolute_url(), follow=True).text
    client.post(f"/runs/files/{run.files.get().id}/", as_shown(run.files.get()) | {"unit": "ms"})
    run_jobs()
    assert best_us(run) == [40_000]
    assert best_us(make_run(("next.csv", UNITLESS.replace("40", "30")))) == [30_000]


def test_a_column_can_be_corrected_and_the_correction_forgotten(make_run, owner, signed_in, run_jobs):
    run, client = make_run(("log.csv", LOG)), signed_in(owner)
    file = run.files.get()
    client.post(f"/runs/files/{file.id}/", as_shown(file) | {"c1": "shape"})
    run_jobs()
    assert best_us(run) == [40, 50]
    client.post(f"/runs/files/{file.id}/", {"reset": ""})
    run_jobs()
    assert best_us(run) == [40]


def test_a_profile_is_used_only_once_the_user_attaches_it(make_run, owner, signed_in, run_jobs):
    header, *rows = (RECORDED / "conv2d.csv").read_text().splitlines()
    one_shape = "\n".join([header, *(row for row in rows if row.startswith("1,3,512,512,"))])
    baseline = {"block_m": 32, "block_n": 16, "block_k": 32, "split_k": False, "num_warps": 4, "num_stages": 1}
    run = make_run(("conv2d.csv", one_shape), RECORDED / "conv2d-0-before.ncu-raw.csv", baseline=baseline)
    client, profile = signed_in(owner), run.files.get(path__contains="before")
    page = client.get(run.get_absolute_url(), follow=True).text
    assert "is not used yet" in page
    assert "The log names no device" in page
    key = run.current_report.workloads.get().key
    client.post(f"/runs/files/{profile.id}/", {"role": "before", "workload": key})
    run_jobs()
    run.refresh_from_db()
    assert "H100" in run.devices
    assert "is not used yet" not in client.get(run.get_absolute_url(), follow=True).text


def test_the_report_keeps_a_copy_of_the_devices_figures(make_run, owner, signed_in, run_jobs):
    run = make_run(("log.csv", LOG))
    signed_in(owner).post(f"/runs/{run.id}/device/", {"device": "H100 SXM"})
    run_jobs()
    run.refresh_from_db()
    assert json.loads(run.current_report.inputs)["devices"][0]["cores"] == 132


@pytest.mark.parametrize(
    ("method", "url", "for_viewer"),
    [
        ("get", "/runs/{run}/", 302),
        ("get", "/runs/{run}/files/", 200),
        ("get", "/runs/{run}/history/", 200),
        ("get", "/runs/files/{file}/download/", 200),
        ("get", "/runs/{run}/baseline/", 403),
        ("get", "/runs/{run}/delete/", 403),
        ("get", "/runs/files/{file}/", 403),
        ("post", "/runs/{run}/files/", 403),
        ("post", "/runs/{run}/device/", 403),
    ],
)
def test_who_gets_in(make_run, owner, teammate, viewer, stranger, signed_in, method, url, for_viewer):
    run = make_run(("log.csv", LOG))
    url = url.format(run=run.id, file=run.files.get().id)
    users = (owner, teammate, viewer, stranger)
    codes = [getattr(signed_in(user), method)(url).status_code for user in users]
    assert codes[0] == codes[1] < 400
    assert codes[2:] == [for_viewer, 404]


def test_a_download_is_the_bytes_given_and_never_a_page(make_run, owner, signed_in):
    file = make_run(('<b>"x".html', LOG)).files.get()
    response = signed_in(owner).get(f"/runs/files/{file.id}/download/")
    assert response.getvalue() == LOG.encode()
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"] == r'attachment; filename="<b>\"x\".html"'


def test_deleting_a_run_removes_what_no_other_run_uses(make_run, owner, signed_in, django_capture_on_commit_callbacks):
    first, second = make_run(("log.csv", LOG)), make_run(("log.csv", LOG))
    stored, folder = Path(Upload.objects.get().file.path), first.current_report.folder
    with django_capture_on_commit_callbacks(execute=True):
        signed_in(owner).post(f"/runs/{first.id}/delete/")
    assert (stored.exists(), folder.exists(), Report.objects.count()) == (True, False, 1)
    with django_capture_on_commit_callbacks(execute=True):
        signed_in(owner).post(f"/runs/{second.id}/delete/")
    assert not (stored.exists() or Upload.objects.exists() or Shape.objects.exists() or Run.objects.exists())
    assert sum(str(event).startswith("owner deleted") for event in Event.objects.all()) == 2


def test_removing_a_file_makes_a_report_without_it(make_run, owner, signed_in, run_jobs):
    run = make_run(("log.csv", LOG), ("more.csv", "block_m,num_warps,time_us\n128,8,20\n128,4,30\n"))
    assert best_us(run) == [20]
    signed_in(owner).post(f"/runs/files/{run.files.get(path='more.csv').id}/remove/")
    run_jobs()
    assert best_us(run) == [40]
