"""A stored report's records."""

from typing import TypeVar

from django.db.models import F, Model, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from attribution.records.codec import decode
from attribution.retrospective.report import Summary, WorkloadDetail
from dashboard.runs.addresses import results_at
from dashboard.runs.models import Report, WorkloadResult
from dashboard.runs.stored_details import detail_in

ORDERS = {
    "most": [F("speedup").desc(nulls_last=True)],
    "least": [F("speedup").asc(nulls_last=True)],
    "slowest": [F("best_us").desc(nulls_last=True)],
}
MOST_WORDS = 8

Labelled = TypeVar("Labelled", bound=Model)


def summary_of(report: Report) -> Summary:
    _require_retrospective(report)
    return decode(report.summary, Summary)


def detail_of(report: Report, key: str) -> WorkloadDetail:
    _require_retrospective(report)
    return detail_in(get_object_or_404(report.workloads.defer("block"), key=key))


def key_in(report: Report, key: str) -> str | None:
    return results_at(report, key).values_list("key", flat=True).first() if key.isalnum() else None


def search(report: Report, words: str, sort: str = "") -> QuerySet[WorkloadResult]:
    return with_words(report.workloads.all(), words).order_by(*ORDERS.get(sort, []), "position")


def with_words(found: QuerySet[Labelled], words: str) -> QuerySet[Labelled]:
    """Those whose label has every word."""
    for word in words.replace(",", " ").split()[:MOST_WORDS]:
        found = found.filter(label__icontains=word)
    return found


def _require_retrospective(report: Report) -> None:
    if report.kind != Report.Kind.RETROSPECTIVE:
        raise Http404
