"""What a request says about where it comes from."""

from urllib.parse import urlsplit

from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme


def from_script(request: HttpRequest) -> bool:
    """The answer goes into a part of a page, or to a program, so a whole page would be out of place."""
    return "HX-Request" in request.headers or not request.accepts("text/html")


def page_before(request: HttpRequest) -> str:
    """The page of this site that held the form, or else the start page."""
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, request.get_host()):
        return "/"
    page = urlsplit(referrer)
    return page._replace(scheme="", netloc="", path="/" + page.path.lstrip("/\\")).geturl()
