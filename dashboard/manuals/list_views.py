"""The handbook, the inbox and the list of all manuals."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from dashboard.manuals.inbox import tasks_of
from dashboard.manuals.models import Manual, Revision
from dashboard.manuals.search import hit, search
from dashboard.teams.access import current_team, memberships

ON_PAGE = 50


def handbook(request: HttpRequest) -> HttpResponse:
    team, query = current_team(request), request.GET.get("q", "").strip()
    approved = Revision.objects.filter(team=team, state=Revision.State.APPROVED).defer("text")
    approved = approved.select_related("approver").prefetch_related("contradictions")
    approved = approved.order_by("operator", "device", "title")
    page = Paginator(search(approved, query) if query else approved, ON_PAGE).get_page(request.GET.get("page"))
    context = {
        "query": query,
        "page": page,
        "hits": [hit(revision, query) for revision in page] if query else [],
        "has_manuals": Manual.objects.filter(team=team).exists(),
    }
    return _list_page(request, "handbook", context)


def inbox(request: HttpRequest) -> HttpResponse:
    return _list_page(request, "inbox", {})


def all_manuals(request: HttpRequest) -> HttpResponse:
    manuals = Manual.objects.filter(team=current_team(request)).defer("draft", "generated").order_by("-updated")
    manuals = manuals.select_related("latest", "last_writer").prefetch_related("latest__contradictions")
    return _list_page(request, "all", {"page": Paginator(manuals, ON_PAGE).get_page(request.GET.get("page"))})


def _list_page(request: HttpRequest, tab: str, context: dict[str, Any]) -> HttpResponse:
    tasks = tasks_of(memberships(request)[current_team(request).id])
    return render(request, f"manuals/{tab}.html", context | {"tab": tab, "tasks": tasks})
