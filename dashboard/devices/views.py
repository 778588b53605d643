"""The team's devices and the built-in catalogue."""

import re
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.text import slugify
from django.utils.translation import gettext, ngettext
from django.views.decorators.http import require_POST

from attribution.records.messages import Message
from attribution.records.roofline import device_roofs
from attribution.text.figures import number, rate
from dashboard.catalog import models
from dashboard.charts.responses import chart_response
from dashboard.charts.roofline import roofline_chart
from dashboard.devices import store
from dashboard.devices.forms import BASES, TABLES, DeviceForm, PeaksForm
from dashboard.jobs.models import Job
from dashboard.teams import audit
from dashboard.teams.access import current_team, fetch, may, user_of
from dashboard.teams.models import Role
from hwmodel.architectures import architectures
from hwmodel.devices import Device, catalogue, find_device, similar_devices


class Listed(NamedTuple):
    device: Device
    url: str

    @property
    def basis(self) -> str:
        return _basis_of(self.device)

    @property
    def cells(self) -> list[str]:
        peaks = (self.device.gflops.get("fp16"), self.device.gflops.get("fp32"))
        return [number(peak and peak / 1000, 4) for peak in peaks] + [number(self.device.gb_per_s.get("DRAM"))]


def index(request: HttpRequest) -> HttpResponse:
    team, words = current_team(request), request.GET.get("q", "")
    own = [Listed(device, reverse("device", args=[row.id])) for row, device in store.rows_of(team.id)]
    built_in = [Listed(device, reverse("catalogue-device", args=[slugify(device.name)])) for device in catalogue()]
    devices = [each.device for each in own]
    unknown = sorted(name for name in store.names_in_runs(team.id) if not find_device(name, devices))[:10]
    context: dict[str, Any] = {"own": _matching(own, words), "built_in": _matching(built_in, words), "q": words}
    context |= {"unknown": [(name, similar_devices(name, devices)[:4]) for name in unknown]}
    return render(request, "devices/index.html", context)


def detail(request: HttpRequest, id: UUID) -> HttpResponse:
    row = fetch(request, models.Device, id)
    context = _described(store.figures_of(row)) | {"row": row, "can_edit": may(request, row, Role.EDITOR)}
    return render(request, "devices/detail.html", context)


def catalogue_detail(request: HttpRequest, slug: str) -> HttpResponse:
    device = _built_in(slug)
    context = _described(device) | {"replaced_by": store.row_named(current_team(request).id, device.name)}
    return render(request, "devices/detail.html", context)


def chart(request: HttpRequest, kind: str, id: UUID | None = None, slug: str = "") -> HttpResponse:
    device = store.figures_of(fetch(request, models.Device, id)) if id else _built_in(slug)
    drawn = roofline_chart([], device_roofs(device))
    return chart_response(drawn, kind, f"{device.name} roofs")


def add(request: HttpRequest) -> HttpResponse:
    """`like` starts from a known device, and `name` is how a log spells it."""
    row, name = models.Device(team=current_team(request, Role.EDITOR)), request.GET.get("name", "")
    if own := store.row_named(row.team_id, like := request.GET.get("like", "")):
        return redirect(reverse("device-edit", args=[own.id], query={"name": name}))
    return _edit(request, row, find_device(like) or Device(name), name)


def edit(request: HttpRequest, id: UUID) -> HttpResponse:
    row = fetch(request, models.Device, id, Role.EDITOR)
    return _edit(request, row, store.figures_of(row), request.GET.get("name", ""))


@require_POST
@transaction.atomic
def delete(request: HttpRequest, id: UUID) -> HttpResponse:
    row = fetch(request, models.Device, id, Role.EDITOR)
    audit.record(row.team, user_of(request), Message("activity.deleted_device", name=row.name))
    report_change(request, gettext("Deleted %(name)s.") % {"name": row.name}, store.delete(row))
    return redirect("devices")


def upload_peaks(request: HttpRequest) -> HttpResponse:
    team = current_team(request, Role.EDITOR)
    form = PeaksForm(request.POST or None, request.FILES or None, initial={"name": request.GET.get("name", "")})
    if form.is_valid():
        file = form.cleaned_data["file"]
        return redirect(
            "device-import", store.request_import(team.id, form.cleaned_data["name"], file.name, file.read()).id
        )
    names = [device.name for device in (*(device for _, device in store.rows_of(team.id)), *catalogue())]
    return render(request, "devices/peaks.html", {"form": form, "names": dict.fromkeys(names)})


def import_status(request: HttpRequest, id: UUID) -> HttpResponse:
    asked = fetch(request, Job.objects.filter(kind="read_peaks"), id)
    # Trying again makes a new job with the same payload.
    job = Job.objects.filter(kind=asked.kind, subject=asked.subject, payload=asked.payload).latest("created")
    if job.state == Job.State.DONE:
        row = store.row_named(job.team_id, job.payload["name"])
        return redirect("device", row.id) if row else redirect("devices")
    return render(request, "devices/import.html", {"job": job})


def report_change(request: HttpRequest, done: str, runs: int) -> None:
    again = ngettext("Analysing %(runs)s run again.", "Analysing %(runs)s runs again.", runs)
    messages.success(request, f"{done} {again % {'runs': number(runs)}}" if runs else done)


def _edit(request: HttpRequest, row: models.Device, start: Device, alias: str = "") -> HttpResponse:
    others = [device for other, device in store.rows_of(row.team_id) if other.id != row.id]
    form = DeviceForm(request.POST if request.method == "POST" else None, start, others)
    if alias and alias != start.name:
        form.initial["aliases"] = ", ".join([*start.aliases, alias])
    if not form.is_valid():
        return render(request, "devices/edit.html", {"form": form, "row": row if row.figures else None})
    done = gettext("Saved %(name)s.") % {"name": form.cleaned_data["name"]}
    report_change(request, done, store.save(row, form.device()))
    return redirect("device", row.id)


def _built_in(slug: str) -> Device:
    for device in catalogue():
        if slugify(device.name) == slug:
            return device
    raise Http404


def _matching(listed: list[Listed], words: str) -> list[Listed]:
    texts = (" ".join([each.device.name, *each.device.aliases]).casefold() for each in listed)
    return [
        each for each, text in zip(listed, texts, strict=True) if all(word in text for word in words.casefold().split())
    ]


def _basis_of(device: Device) -> str:
    return str(dict(BASES)[device.basis])


def _described(device: Device) -> dict[str, Any]:
    labels = {table: names for table, (names, _) in TABLES.items()}
    facts = [(labels["gflops"].get(name, name), rate(peak)) for name, peak in device.gflops.items()]
    facts += [
        (gettext("%(level)s bandwidth") % {"level": level}, rate(peak, "GB/s"))
        for level, peak in device.gb_per_s.items()
    ]
    facts += [(labels["buffers_kib"].get(name, name), f"{number(kib)} KiB") for name, kib in device.buffers_kib.items()]
    chip = [
        (gettext("Cores"), device.cores, ""),
        (gettext("Clock"), device.clock_mhz, "MHz"),
        ("L2", device.l2_mib, "MiB"),
    ]
    facts += [
        (name, f"{number(value)} {unit}")
        for name, value, unit in [*chip, (gettext("Power limit"), device.tdp_w, "W")]
        if value
    ]
    facts += [(gettext("Matrix tile"), " × ".join(map(str, device.matrix_tile)))] if device.matrix_tile else []
    sources = re.split(r"; (?![^()]*\))", device.source) if device.source else []
    if architecture := architectures().get(device.architecture):
        facts.append((gettext("Architecture"), architecture.name))
        sources = list(dict.fromkeys([*sources, architecture.source]))
    return {
        "device": device,
        "basis": _basis_of(device),
        "facts": facts,
        "sources": sources,
        "has_chart": device.gflops and device.gb_per_s,
    }
