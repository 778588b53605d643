import html
import re

import msgspec
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from attribution.readers.options import ReadOptions
from dashboard.catalog.models import Device, Operator
from dashboard.devices.store import figures_of
from dashboard.reports import stored
from hwmodel import devices
from tests.data import ROOT

LOG = ("fft.csv", "size,rows,time_us,baseline\n1000,2,8,true\n1000,4,4,false\n")
BOARD = {"name": "Board", "family": "other", "basis": "stated", "gflops_fp32": "0.1", "gb_per_s_DRAM": "20"}
CLPEAK = ROOT / "tests/attribution/readers/fixtures/clpeak/board.log"


@pytest.fixture
def board(team):
    figures = devices.Device("<b>Board</b>", ["rev-a"], gflops={"fp32": 100}, gb_per_s={"DRAM": 20})
    return Device.objects.create(team=team, name=figures.name, figures=msgspec.json.encode(figures).decode())


@pytest.fixture
def fft_run(make_run):
    return make_run(LOG, read=ReadOptions(shape=["size"], device="Board"))


def why_of(run):
    run.refresh_from_db()
    return stored.detail_of(run.current_report, stored.summary_of(run.current_report).featured).why


@pytest.mark.parametrize("path", ["", "edit/", "roofs.json", "roofs.csv"])
def test_a_device_is_for_its_team_alone(signed_in, owner, teammate, stranger, board, path):
    statuses = [signed_in(user).get(f"/devices/{board.id}/{path}").status_code for user in (owner, teammate, stranger)]
    assert statuses == [200, 200, 404]


def test_a_viewer_changes_nothing(signed_in, viewer, board):
    urls = ["/devices/new/", "/devices/peaks/", f"/devices/{board.id}/edit/", f"/devices/{board.id}/delete/"]
    assert {signed_in(viewer).post(url, BOARD).status_code for url in urls} == {403}


def test_the_list_searches_aliases_and_keeps_names_as_text(signed_in, owner, stranger, board):
    page = signed_in(owner).get("/devices/?q=REV-a").text
    assert "&lt;b&gt;Board" in page
    assert "NVIDIA T4" not in page
    assert "Board" not in signed_in(stranger).get("/devices/").text


def test_a_catalogue_device_shows_its_figures_and_sources(signed_in, viewer):
    page = signed_in(viewer).get("/devices/catalogue/ascend-910b3/").text
    assert "295 TFLOP/s" in page
    assert "Ascend910B3.ini" in page


def test_editing_a_catalogue_device_without_a_change_keeps_every_figure(signed_in, owner):
    client = signed_in(owner)
    form = client.get("/devices/new/?like=910B3").context["form"]
    client.post("/devices/new/", {field.name: field.value() or "" for field in form})
    assert figures_of(Device.objects.get()) == devices.find_device("910B3")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"aliases": "Rev A", "name": "Other"}, "is already a name of"),
        ({"gflops_fp32": "", "gb_per_s_DRAM": ""}, "at least one"),
        ({"matrix_tile": "big"}, "rows x columns"),
        ({"gflops_fp32": "-1"}, "greater than"),
    ],
)
def test_a_device_that_cannot_be_used_is_refused(signed_in, owner, board, change, words):
    assert words in signed_in(owner).post("/devices/new/", BOARD | change).text
    assert Device.objects.count() == 1


def test_a_device_and_formulas_give_an_unknown_operator_its_roofline(signed_in, teammate, fft_run, run_jobs):
    client = signed_in(teammate)
    assert "A run names <strong>Board" in client.get("/devices/").text
    client.post(
        reverse("operator-hardware", args=[Operator.objects.get().id]), {"flops": "100*size", "bytes": "50*size"}
    )
    run_jobs()
    client.post("/devices/new/", BOARD)
    run_jobs()
    assert (why_of(fft_run).best_point.gflops, why_of(fft_run).best_point.attainable_gflops) == (25, 40)
    client.post(f"/devices/{Device.objects.get().id}/delete/")
    run_jobs()
    assert why_of(fft_run).best_point.attainable_gflops is None


@pytest.mark.parametrize(
    ("posted", "words"),
    [
        ({"flops": "print(size)"}, "only numbers"),
        ({"flops": "2*n", "bytes": "size"}, "no number named n"),
        ({"flops": "size"}, "Give both formulas"),
        ({"tile_m": "rows", "tile_n": "rows"}, "only one role"),
    ],
)
def test_an_operator_model_that_cannot_work_is_refused(signed_in, owner, stranger, fft_run, posted, words):
    report = fft_run.current_report
    url = reverse("operator-hardware-of", args=[report.id, report.workloads.get().key])
    assert words in signed_in(owner).post(url, posted).text
    assert signed_in(stranger).post(url, posted).status_code == 404
    assert Operator.objects.get().hardware == {}


def test_measured_peaks_are_read_in_a_job(signed_in, owner, stranger, run_jobs):
    client, file = signed_in(owner), SimpleUploadedFile("board.log", CLPEAK.read_bytes())
    waiting = client.post("/devices/peaks/", {"name": "Board GPU", "file": file}).url
    assert not Device.objects.exists()
    run_jobs()
    device = figures_of(Device.objects.get())
    assert (device.gflops, device.gb_per_s, device.cores, device.basis) == (
        {"fp32": 300.5},
        {"DRAM": 17.25},
        6,
        "measured",
    )
    assert client.get(waiting).url == f"/devices/{Device.objects.get().id}/"
    assert signed_in(stranger).get(waiting).status_code == 404


def test_peaks_of_one_device_are_refused_for_another(signed_in, owner, run_jobs):
    peaks = SimpleUploadedFile("peaks.json", b'{"device": "NVIDIA H100 80GB HBM3", "copy_GB_per_s": 3000}')
    waiting = signed_in(owner).post("/devices/peaks/", {"name": "RTX 4090", "file": peaks}).url
    run_jobs()
    assert "measured on NVIDIA H100 80GB HBM3, so they do not apply to RTX 4090" in signed_in(owner).get(waiting).text
    assert not Device.objects.exists()


def test_a_file_without_peaks_says_so(signed_in, owner, run_jobs):
    client, file = signed_in(owner), SimpleUploadedFile(LOG[0], LOG[1].encode())
    waiting = client.post("/devices/peaks/", {"name": "Board", "file": file}).url
    run_jobs()
    assert "fft.csv: this file has no measured peaks" in client.get(waiting).text


def test_a_report_without_counters_gives_the_command_and_the_configurations(signed_in, owner, stranger, fft_run):
    page = html.unescape(signed_in(owner).get(fft_run.current_report.get_absolute_url()).text)
    assert "ncu --set full" in page
    table = re.search(r'href="([^"]+counters.config.csv)"', page)[1]
    assert signed_in(owner).get(table).text == "ID,size,rows\n0,1000,2\n1,1000,4\n"
    assert signed_in(stranger).get(table).status_code == 404


def test_the_source_of_measured_peaks_is_in_the_language_of_whoever_uploads_them(signed_in, owner, run_jobs):
    file = SimpleUploadedFile("board.log", CLPEAK.read_bytes())
    signed_in(owner).post("/devices/peaks/", {"name": "Board", "file": file}, headers={"Accept-Language": "zh"})
    run_jobs()
    assert "实测" in figures_of(Device.objects.get()).source
