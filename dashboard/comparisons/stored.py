"""A stored comparison's records."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from attribution.comparison.report import ComparisonSummary, Difference, Dot, RunComparison
from attribution.records.codec import decode
from dashboard.charts.base import Chart
from dashboard.charts.scatter import scatter
from dashboard.comparisons.models import StoredDifference
from dashboard.reports.stored import with_words
from dashboard.runs.models import Report


def summary_of(report: Report) -> ComparisonSummary:
    if report.kind != Report.Kind.COMPARISON:
        raise Http404
    return decode(report.summary, ComparisonSummary)


def search(report: Report, words: str = "") -> QuerySet[StoredDifference]:
    """The most urgent first."""
    return with_words(report.differences.order_by("position"), words)


def decoded(rows: QuerySet[StoredDifference]) -> Iterator[Difference]:
    return (decode(text, Difference) for text in rows.values_list("detail", flat=True).iterator())


def difference_of(report: Report, key: str) -> Difference:
    return decode(get_object_or_404(report.differences.defer("dots"), key=key).detail, Difference)


def dots_of(report: Report, key: str) -> list[Dot]:
    return decode(get_object_or_404(report.differences.defer("detail"), key=key).dots, list[Dot])


def scatter_of(report: Report, key: str) -> Chart | None:
    return scatter(summary_of(report), difference_of(report, key), dots_of(report, key))


def excerpt_of(report: Report, offset: int, limit: int) -> RunComparison:
    rows = search(report).filter(position__gte=offset, position__lt=offset + limit)
    return RunComparison(summary_of(report), list(decoded(rows)))
