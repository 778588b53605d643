"""Responses that the browser saves."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from attribution.records.csv_text import as_saved


def download(content: str | bytes, title: str, extension: str, content_type: str) -> HttpResponse:
    """The title is often the user's text, so only its letters and digits reach the header."""
    return download_as(content, f"{slugify(title, allow_unicode=True)[:80] or 'retrotune'}.{extension}", content_type)


def download_as(content: str | bytes, name: str, content_type: str) -> HttpResponse:
    """For a name that is safe already, and has to stay exactly as it is."""
    if isinstance(content, str):
        content = as_saved(name, content)
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, content_type=f"{content_type}; charset=utf-8", headers=headers)
