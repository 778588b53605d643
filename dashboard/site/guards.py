"""Plain answers to too many requests, a full disk and a database that is down."""

import logging
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.functional import Promise
from django.utils.translation import gettext, gettext_lazy

from dashboard.site.disk import is_disk_full
from dashboard.site.requests import from_script

KEEP_FREE_BYTES = 50_000_000  # for the database and the reports, so that a full disk stops uploads and nothing else
DISK_FULL = (
    507,
    gettext_lazy("The server's disk is full"),
    gettext_lazy("This was not stored. Everything stored earlier is safe."),
)
DATABASE_DOWN = (
    503,
    gettext_lazy("The database does not answer"),
    gettext_lazy("Nothing is lost. Try again in a moment."),
)
TOO_MANY = (429, gettext_lazy("Too many requests"), gettext_lazy("Wait a minute, then try again."))
NUL = (
    400,
    gettext_lazy("That request could not be read"),
    gettext_lazy("It contains a NUL character. Names and searches cannot have one."),
)
log = logging.getLogger(__name__)


class Guards:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.minute = 0
        self.requests: Counter[str] = Counter()

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if self._over_the_rate(request):
            response = _problem(request, *TOO_MANY)
            response["Retry-After"] = 60 - int(time.time()) % 60
            return response
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return _problem(request, *NUL)
        if request.content_type == "multipart/form-data" and not _has_room(request):
            return _problem(request, *DISK_FULL)
        return _in_json(request, self.get_response(request))

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return outage_page(request, error)

    def _over_the_rate(self, request: HttpRequest) -> bool:
        minute, address = int(time.time() // 60), request.META.get("REMOTE_ADDR", "")
        if minute != self.minute:
            self.minute, self.requests = minute, Counter()
        self.requests[address] += 1
        return self.requests[address] > settings.REQUESTS_PER_MINUTE


def outage_page(request: HttpRequest, error: Exception) -> HttpResponse | None:
    if not (is_disk_full(error) or isinstance(error, OperationalError)):
        return None
    log.error("%s failed: %s", request.path, error)
    return _problem(request, *(DISK_FULL if is_disk_full(error) else DATABASE_DOWN))


def _has_room(request: HttpRequest) -> bool:
    length = request.META.get("CONTENT_LENGTH") or ""
    needed = KEEP_FREE_BYTES + (int(length) if length.isdecimal() else 0)
    return all(shutil.disk_usage(folder).free > needed for folder in (settings.DATA_DIR, tempfile.gettempdir()))


def _in_json(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """Django itself refuses an unknown address, a wrong method or a malformed body, and does so in HTML."""
    if response.status_code < 400 or not request.path.startswith("/api/") or "json" in response["Content-Type"]:
        return response
    allowed = {"Allow": response["Allow"]} if "Allow" in response else {}
    return JsonResponse({"detail": response.reason_phrase}, status=response.status_code, headers=allowed)


def _problem(request: HttpRequest, status: int, heading: Promise, detail: Promise) -> HttpResponse:
    if request.path.startswith("/api/") or from_script(request):
        return JsonResponse(
            {"detail": gettext("%(heading)s. %(detail)s") % {"heading": heading, "detail": detail}}, status=status
        )
    # Rendered without the request, since the page's frame would ask the database who is signed in.
    return HttpResponse(render_to_string("site/problem.html", {"heading": heading, "detail": detail}), status=status)
