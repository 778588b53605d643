"""An operator across its devices. The pages read what the job stored."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from attribution.guide.exports import EXPORTS
from attribution.transfer.build import LIST_EXPORTS, as_guide
from attribution.transfer.report import Portability
from dashboard.catalog.models import Operator
from dashboard.jobs.queue import latest_job
from dashboard.knowledge.models import StoredPortability
from dashboard.knowledge.selection import Selection
from dashboard.reports.transfer_page import transfer_context
from dashboard.site.downloads import download
from dashboard.teams.access import fetch


def across_devices(request: HttpRequest, id: UUID) -> HttpResponse:
    operator = fetch(request, Operator, id)
    kernels = list(operator.portability.defer("portability").order_by("position"))
    if "export" in request.GET:
        return _export(request, operator, _named(request, kernels))
    context = {"operator": operator, "devices": Selection(request, operator).devices, "job": latest_job(operator.id)}
    if stored := _named(request, kernels) or next(iter(kernels), None):
        context |= {"kernels": kernels, "stored": stored} | _kernel_context(request, stored.record)
    return render(request, "transfer/page.html", context)


def _export(request: HttpRequest, operator: Operator, stored: StoredPortability | None) -> HttpResponse:
    """Another kernel's list must never stand in."""
    format = request.GET["export"]
    if stored is None or format not in LIST_EXPORTS:
        raise Http404
    form, guide = EXPORTS[format], as_guide(stored.record, _size(request, stored.record), None)
    return download(form.write(guide), f"{operator.name} new device {format}", form.extension, form.content_type)


def _named(request: HttpRequest, kernels: list[StoredPortability]) -> StoredPortability | None:
    return next((each for each in kernels if str(each.position) == request.GET.get("kernel")), None)


def _size(request: HttpRequest, portability: Portability) -> int:
    tries = portability.first_tries
    return next((size for size in tries.sizes if str(size) == request.GET.get("budget")), tries.size_for(None))


def _kernel_context(request: HttpRequest, portability: Portability) -> dict[str, Any]:
    tries = portability.first_tries
    shape = next((one for one in portability.shapes if one.key == request.GET.get("shape")), portability.dearest)
    return transfer_context(portability, shape, _size(request, portability)) | {
        "budgets": list(map(tries.budget, tries.sizes)),
        "exports": {name: EXPORTS[name] for name in LIST_EXPORTS},
    }
