"""A form that was opened before someone else's change saves only its own edits."""

from dashboard.catalog.models import Device, Operator
from dashboard.devices.store import figures_of
from dashboard.runs.options import options_of
from tests.manuals import log
from tests.page_forms import form_on


def edited_in_turn(client, page, name, newer, older):
    opened_first = form_on(client, page, name)
    assert form_on(client, page, name).send(client, **newer).status_code == 302
    assert opened_first.send(client, **older).status_code == 302


def test_renaming_a_run_keeps_the_device_that_was_named_meanwhile(make_run, owner, signed_in):
    client, run, newer = signed_in(owner), make_run(log()), {"device": "A100", "complete": "on"}
    edited_in_turn(client, f"/runs/{run.id}/files/", "run-files", newer, {"title": "New"})
    run.refresh_from_db()
    assert (run.title, options_of(run).read.device, options_of(run).read.complete) == ("New", "A100", True)
    form_on(client, f"/runs/{run.id}/files/", "run-files").send(client, device="", complete=[])
    run.refresh_from_db()
    assert (run.title, options_of(run).read.device, options_of(run).read.complete) == ("New", None, False)


def test_an_operators_settings_and_formulas(make_run, owner, signed_in):
    make_run(log())
    client, page = signed_in(owner), f"/operators/{Operator.objects.get().id}/"
    edited_in_turn(client, f"{page}settings/", "operator-settings", {"baseline": "block=32"}, {"aliases": "gemm"})
    edited_in_turn(client, f"{page}hardware/", "operator-hardware", {"flops": "3*M"}, {"bytes": "2*N"})
    operator = Operator.objects.get()
    assert (operator.hardware["flops"], operator.hardware["bytes"]) == ("3*M", "2*N")
    assert (operator.baseline, operator.aliases) == ({"block": 32}, ["gemm"])


def test_a_devices_figures(owner, signed_in):
    client = signed_in(owner)
    form_on(client, "/devices/new/", "device-add").send(client, name="Chip", gflops_fp16="1")
    page = f"/devices/{Device.objects.get().id}/edit/"
    edited_in_turn(client, page, "device-edit", {"gflops_fp16": "2"}, {"cores": "8"})
    device = figures_of(Device.objects.get())
    assert (device.name, device.gflops, device.cores) == ("Chip", {"fp16": 2000}, 8)
