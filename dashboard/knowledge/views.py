"""The operator pages. They read what the job stored; only the box for a new shape evaluates a model."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from attribution.guide.advice import Guide
from attribution.guide.exports import exports_for
from attribution.text.strings import printable
from dashboard.catalog.models import Operator
from dashboard.charts.guide import CHARTS
from dashboard.charts.responses import chart_response
from dashboard.jobs.queue import latest_job
from dashboard.knowledge.forms import ShapeForm
from dashboard.knowledge.models import Knowledge, Sighting
from dashboard.knowledge.search import matching
from dashboard.knowledge.selection import Selection
from dashboard.reports.guide_export import ranked_rows
from dashboard.runs.models import Run
from dashboard.site.downloads import download, download_as
from dashboard.teams.access import current_team, fetch, may
from dashboard.teams.models import Role

OPERATORS_A_PAGE = 40
SHAPES_A_PAGE = 20
RUNS_SHOWN = 8
RUN_FIELDS = ["title", "created", "current_report__headline", "current_report__speedup"]


def operators(request: HttpRequest) -> HttpResponse:
    query = printable(request.GET.get("q", "")).strip()
    rows = matching(Knowledge.objects.filter(team=current_team(request)), query)
    rows = rows.select_related("operator").order_by("operator__slug", "device")
    page = Paginator(rows, OPERATORS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "knowledge/list.html", {"page": page, "query": query})


def operator(request: HttpRequest, id: UUID) -> HttpResponse:
    chosen = Selection(request, fetch(request, Operator, id))
    context = {
        "operator": chosen.operator,
        "chosen": chosen,
        "knowledge": chosen.knowledge,
        "job": latest_job(chosen.operator.id),
        "may_edit": may(request, chosen.operator, Role.EDITOR),
    }
    return render(request, "knowledge/operator.html", context | _guide_context(chosen) | _known_context(chosen))


def chart(request: HttpRequest, id: UUID, name: str, kind: str) -> HttpResponse:
    chosen = Selection(request, fetch(request, Operator, id))
    drawn = CHARTS[name](chosen.required_guide()) if name in CHARTS else None
    return chart_response(drawn, kind, f"{chosen.operator.name} {name}")


def export(request: HttpRequest, id: UUID, format: str) -> HttpResponse:
    chosen = Selection(request, fetch(request, Operator, id))
    guide = chosen.required_guide()
    form = exports_for(guide).get(format)
    if form is None:
        raise Http404
    if form.files is None:
        return download(form.write(guide), f"{chosen.operator.name} {format}", form.extension, form.content_type)
    texts = form.files(guide).texts
    name = request.GET.get("file") or next(iter(texts))
    if name not in texts:
        raise Http404
    return download_as(texts[name], name, form.content_type)


def _export_context(guide: Guide, query: QueryDict) -> dict[str, Any]:
    exports = exports_for(guide)
    format = query.get("format", "") if query.get("format") in exports else next(iter(exports))
    export = exports[format]
    context = {"exports": exports, "format": format, "export": export}
    if export.files is None:
        return context | {"export_text": export.write(guide)}
    texts, notes = export.files(guide)
    name = query.get("file", "") if query.get("file") in texts else next(iter(texts))
    return context | {
        "export_text": texts[name],
        "export_files": list(texts),
        "export_file": name,
        "export_notes": notes,
    }


def _guide_context(chosen: Selection) -> dict[str, Any]:
    guide, query = chosen.guide, chosen.request.GET
    if guide is None or chosen.stored is None:
        return {}
    form = ShapeForm(guide, chosen.stored, query)
    return {
        "guide": guide,
        "space": guide.space,
        "shape_form": form,
        "answer": form.recommendation(),
        "ranked": ranked_rows(guide),
        **_export_context(guide, query),
    }


def _known_context(chosen: Selection) -> dict[str, Any]:
    if chosen.knowledge is None:
        return {}
    wanted, toolchain = printable(chosen.request.GET.get("shape", "")).strip(), chosen.request.GET.get("toolchain")
    toolchain = toolchain if toolchain in chosen.knowledge.toolchains else ""
    best = chosen.knowledge.best.filter(toolchain=toolchain).order_by("position")
    for word in wanted.replace(",", " ").split()[:10]:
        best = best.filter(label__icontains=word)
    runs = chosen.knowledge.runs.select_related("current_report").only(*RUN_FIELDS).order_by("-created")
    page = Paginator(best, SHAPES_A_PAGE).get_page(chosen.request.GET.get("page"))
    _name_runs([sighting for row in page for sighting in row.sightings])
    return {"page": page, "wanted": wanted, "toolchain": toolchain, "runs": runs[:RUNS_SHOWN]}


def _name_runs(sightings: list[Sighting]) -> None:
    runs = Run.objects.filter(id__in={sighting.run_id for sighting in sightings})
    titles = {str(id): title for id, title in runs.values_list("id", "title")}
    for sighting in sightings:
        sighting.run_title = titles.get(sighting.run_id, "")
