"""The editor's choice of evidence: a run, then a part of its report, then a kind of block."""

import re
from typing import Any

from django.db.models import QuerySet
from django.http import QueryDict

from dashboard.manuals.citations import RERUN, name_of
from dashboard.manuals.evidence import KINDS, find_evidence, parts_of
from dashboard.manuals.markup import WHOLE_REPORT, Reference
from dashboard.manuals.models import Manual
from dashboard.runs.models import Report, Run

MOST_RUNS = 30
_REPORT_LINK = re.compile(r"/reports/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")


def choices(manual: Manual, query: QueryDict) -> dict[str, Any]:
    words, part_words = (query.get(name, "") for name in ("q", "part_q"))
    reports = _reports(manual, words)
    report = next((one for one in reports if str(one.id) == query.get("report")), reports[0] if reports else None)
    if report is None:
        return {}
    parts = parts_of(report, part_words)
    part = query.get("part", "") if query.get("part") in parts else next(iter(parts), WHOLE_REPORT)
    wanted = {
        kind.label: Reference(name, name_of(report), WHOLE_REPORT if kind.is_whole else part)
        for name, kind in KINDS.items()
        if name != RERUN  # only updating a draft writes it
    }
    blocks = {label: str(one) for label, one in wanted.items() if find_evidence(one, {one.named: report})}
    return {"reports": reports, "report": report, "parts": parts, "part": part, "blocks": blocks}


def _reports(manual: Manual, words: str) -> list[Report]:
    """A pasted link reaches any report, an earlier one too; a search finds current ones."""
    reports = Report.objects.filter(team=manual.team_id).select_related("run")
    if link := _REPORT_LINK.search(words):
        return list(reports.filter(id=link[1]))
    own = [manual.source.run.current_report] if manual.source and not words else []
    found = reports.filter(id__in=_runs(manual, words).values("current_report")).order_by("-created")
    return list(dict.fromkeys(filter(None, [*own, *found.defer("summary", "guides", "inputs")[:MOST_RUNS]])))


def _runs(manual: Manual, words: str) -> QuerySet[Run]:
    runs = Run.objects.filter(team=manual.team_id)
    for word in words.split()[:8]:
        runs = runs.filter(search_text__icontains=word)
    return runs
