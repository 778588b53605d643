"""The handbook, the inbox and the list of all manuals."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from dashboard.catalog.lookup import Catalog
from dashboard.manuals.inbox import tasks_of
from dashboard.manuals.models import Manual, Revision
from dashboard.manuals.search import hit, search
from dashboard.teams.access import current_team, memberships

ON_PAGE = 50


def handbook(request: HttpRequest) -> HttpResponse:
    team, query = current_team(request), request.GET.get("q", "").strip()
    approved = Revision.objects.filter(team=team, state=Revision.State.APPROVED).defer("text")
    approved = approved.select_related("approver").prefetch_related("contradictions")
    context = _found(request, approved, query) if query else _listed(request, approved, Catalog.of(team.id))
    context |= {"query": query, "has_manuals": Manual.objects.filter(team=team).exists()}
    return _list_page(request, "handbook", context)


def inbox(request: HttpRequest) -> HttpResponse:
    return _list_page(request, "inbox", {})


def all_manuals(request: HttpRequest) -> HttpResponse:
    manuals = Manual.objects.filter(team=current_team(request)).defer("draft", "generated").order_by("-updated")
    manuals = manuals.select_related("latest", "last_writer").prefetch_related("latest__contradictions")
    return _list_page(request, "all", {"page": Paginator(manuals, ON_PAGE).get_page(request.GET.get("page"))})


def _found(request: HttpRequest, revisions: QuerySet[Revision], query: str) -> dict[str, Any]:
    page = Paginator(search(revisions, query), ON_PAGE).get_page(request.GET.get("page"))
    return {"page": page, "hits": [hit(revision, query) for revision in page]}


def _listed(request: HttpRequest, revisions: QuerySet[Revision], catalog: Catalog) -> dict[str, Any]:
    """Under the team's names for their operators and devices."""
    places, names = [], {slug: operator.name for slug, operator in catalog.operators.items()}
    for id, operator, device, title in revisions.order_by("created").values_list("id", "operator", "device", "title"):
        names.setdefault(slug := catalog.slug(operator), operator)
        places.append((slug, catalog.device_label(device), title, id))
    page = Paginator(sorted(places), ON_PAGE).get_page(request.GET.get("page"))
    shown = revisions.in_bulk([id for *_, id in page])
    entries = [{"operator": names[slug], "device": device, "revision": shown[id]} for slug, device, _, id in page]
    return {"page": page, "entries": entries}


def _list_page(request: HttpRequest, tab: str, context: dict[str, Any]) -> HttpResponse:
    tasks = tasks_of(memberships(request)[current_team(request).id])
    return render(request, f"manuals/{tab}.html", context | {"tab": tab, "tasks": tasks})
