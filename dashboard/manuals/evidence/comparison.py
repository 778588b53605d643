"""Evidence from a comparison of two runs. A part is a shape's key."""

from attribution.records.messages import say
from dashboard.charts.scatter import HEIGHT
from dashboard.comparisons import stored, tables
from dashboard.manuals.evidence.block import Evidence
from dashboard.runs.models import Report

MOST_ROWS = 40


def parts(report: Report, words: str) -> dict[str, str]:
    return dict(stored.search(report, words).values_list("key", "label")[:MOST_ROWS])


def decisions(report: Report, part: str) -> Evidence:
    comparison = stored.excerpt_of(report, 0, MOST_ROWS)
    summary = comparison.summary
    cut = [say("compare.more_shapes", shown=MOST_ROWS, count=summary.shapes)] * (summary.shapes > MOST_ROWS)
    note = say("list.paragraph", of=[summary.headline, *cut])
    return Evidence(say("compare.decisions"), tables.shapes_table(summary, comparison.workloads), note=note)


def moved(report: Report, part: str) -> Evidence | None:
    difference, chart = stored.difference_of(report, part), stored.scatter_of(report, part)
    table = tables.moves_table(difference) if difference.moved else None
    title = say("compare.moved_caption", shape=difference.label)
    return Evidence(title, table, chart, HEIGHT, str(difference.headline), part) if table or chart else None


def winners(report: Report, part: str) -> Evidence:
    difference = stored.difference_of(report, part)
    title, table = (
        say("compare.winners_caption", shape=difference.label),
        tables.winners_table(stored.summary_of(report), difference),
    )
    return Evidence(title, table, note=str(difference.headline), shape=part)
