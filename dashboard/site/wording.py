from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from attribution.text.language import wording_for_site


class SiteWording:
    """Pages point to the site's forms. The API speaks to `push`, which has the command line's options."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.path.startswith("/api/"):
            return self.get_response(request)
        with wording_for_site():
            return self.get_response(request)
