"""A chart over HTTP: drawn for BokehJS, or its numbers."""

from django.core.cache import cache
from django.http import Http404, HttpResponse

from attribution.text.language import language
from dashboard.charts.base import Chart
from dashboard.site.downloads import download

CACHE_S = 3600


def drawn(chart: Chart, key: str | None = None) -> str:
    """Give a key only for a chart that can never change, such as a report's."""
    return str(cache.get_or_set(f"chart:{language.get()}:{key}", chart.json, CACHE_S)) if key else chart.json()


def chart_response(chart: Chart | None, extension: str, title: str, key: str | None = None) -> HttpResponse:
    if chart is None:
        raise Http404
    if extension == "csv":
        return download(chart.csv(), title, "csv", "text/csv")
    return HttpResponse(drawn(chart, key), content_type="application/json")
