"""What the holder of a link sees."""

from functools import wraps
from typing import Any, cast
from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from dashboard.manuals.models import Revision
from dashboard.manuals.rendering import Text, evidence_file
from dashboard.reports.scope import ReportScope, View
from dashboard.runs.models import Report
from dashboard.sharing.models import ShareLink

PRIVATE = {"X-Robots-Tag": "noindex, nofollow", "Referrer-Policy": "no-referrer"}


def public(view: View) -> View:
    """Needs no account, only reads, and is neither stored, indexed nor named as a referrer."""

    @wraps(view)
    def respond(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        try:
            response = view(request, **arguments)
        except Http404:
            response = render(request, "sharing/gone.html", status=404)
        for name, value in PRIVATE.items():
            response[name] = value
        return response

    return login_not_required(never_cache(require_safe(respond)))


def report_scope(request: HttpRequest, token: str) -> ReportScope:
    link = _live_link(request, token, "report")
    return ReportScope(cast(Report, link.report), link.get_absolute_url(), shared=True)


@public
def manual(request: HttpRequest, token: str) -> HttpResponse:
    text = _text(request, token)
    context = {"text": text, "sections": text.sections(f"{request.path}evidence/")}
    return render(request, "sharing/manual.html", context)


@public
def manual_export(request: HttpRequest, token: str, extension: str) -> HttpResponse:
    return _text(request, token).export(extension)


@public
def manual_evidence(
    request: HttpRequest, token: str, report_id: UUID, kind: str, part: str, extension: str
) -> HttpResponse:
    return evidence_file(request, _text(request, token).shown(report_id, kind, part), kind, part, extension)


def _text(request: HttpRequest, token: str) -> Text:
    return Text.of_revision(cast(Revision, _live_link(request, token, "revision").revision))


def _live_link(request: HttpRequest, token: str, subject: str) -> ShareLink:
    link = ShareLink.objects.filter(token=token).select_related(subject).first()
    if link is None or not link.is_live or getattr(link, subject) is None:
        raise Http404
    vars(request)["share_link"] = link  # for the preview in sharing/base.html
    return link
