"""Making, listing and revoking links."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from attribution.records.messages import Message, variant
from dashboard.manuals.models import Revision
from dashboard.runs.models import Report
from dashboard.runs.stored_details import decoded
from dashboard.sharing.models import ShareLink
from dashboard.teams import audit
from dashboard.teams.access import current_team, fetch, memberships, user_of
from dashboard.teams.models import Role

LIFETIMES = [
    ("", gettext_lazy("Never")),
    (1, gettext_lazy("After 1 day")),
    (7, gettext_lazy("After 7 days")),
    (30, gettext_lazy("After 30 days")),
    (90, gettext_lazy("After 90 days")),
]


class LinkForm(forms.Form):
    note = forms.CharField(label=gettext_lazy("Who it is for (optional)"), max_length=100, required=False)
    days = forms.TypedChoiceField(label=gettext_lazy("Expires"), choices=LIFETIMES, coerce=int, required=False)


@never_cache
def share_report(request: HttpRequest, report_id: UUID) -> HttpResponse:
    report = fetch(request, Report, report_id, Role.EDITOR)
    chosen = report.workloads.filter(key=request.GET.get("shape", ""))
    detail = next(decoded(chosen), None) if report.workload_count > 1 else None
    if detail is None:
        return _share(request, report, {"summary": report.headline})
    summary = Message("headline.of_workload", workload=detail.label, headline=detail.headline)
    return _share(request, report, {"shape": detail.key, "shape_label": detail.label, "summary": summary})


@never_cache
def share_revision(request: HttpRequest, revision_id: UUID) -> HttpResponse:
    revision = fetch(request, Revision, revision_id, Role.EDITOR)
    return _share(request, revision, {"summary": Message.literal(revision.opening)})


@never_cache
def all_links(request: HttpRequest) -> HttpResponse:
    team = current_team(request)
    links = _listed(ShareLink.objects.filter(team=team)).order_by(F("revoked").desc(nulls_first=True), "-created")
    page = Paginator(links, 50).get_page(request.GET.get("page"))
    can_edit = memberships(request)[team.id].role >= Role.EDITOR
    return render(request, "sharing/list.html", {"team": team, "page": page, "can_edit": can_edit})


@require_POST
def revoke(request: HttpRequest, link_id: UUID) -> HttpResponse:
    link = fetch(request, ShareLink, link_id, Role.EDITOR)
    if ShareLink.objects.filter(id=link.id, revoked=None).update(revoked=timezone.now()):
        audit.record(link.team, user_of(request), Message("activity.unshared", shared=link.description))
    messages.success(request, gettext("The link no longer works."))
    if "from_list" in request.POST:
        return redirect("shares")
    return redirect("share-report" if link.report_id else "share-revision", link.subject.id)


def _share(request: HttpRequest, subject: Report | Revision, details: dict[str, Any]) -> HttpResponse:
    form = LinkForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        days, note, user = form.cleaned_data["days"], form.cleaned_data["note"], user_of(request)
        expires = timezone.now() + timedelta(days=days) if days else None
        link = subject.share_links.create(team=subject.team, creator=user, note=note, expires=expires, **details)
        audit.record(
            link.team, user, Message(variant("activity.shared", noted=note), shared=link.description, note=note)
        )
        return redirect(request.get_full_path())
    links = [link for link in _listed(subject.share_links.all()) if link.is_live]
    context = {"subject": subject, "is_report": isinstance(subject, Report), "form": form, "links": links}
    return render(request, "sharing/share.html", context | details)


def _listed(links: QuerySet[ShareLink]) -> QuerySet[ShareLink]:
    large = ["report__summary", "report__guides", "report__inputs", "revision__text", "revision__search_text"]
    return links.select_related("report", "revision", "creator").defer(*large)
