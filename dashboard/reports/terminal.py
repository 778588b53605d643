"""What `analyze` prints without --json."""

import shlex

from attribution.records.messages import Text, say
from attribution.records.values import show_value
from attribution.retrospective.report import Retrospective, Summary
from attribution.text.strings import printable
from attribution.text.terminal import lines_of, terminal_width
from dashboard.reports.outline import Section, run_sections, workload_sections
from dashboard.reports.tables import shapes_table, short_label

MOST_SHAPES = 24


def terminal_text(report: Retrospective) -> str:
    summary = report.summary
    featured = next(detail for detail in report.workloads if detail.key == summary.featured)
    blocks = [wrapped(summary.headline)]
    if summary.workloads > 1:
        blocks.append(shapes_table(summary, report.workloads[:MOST_SHAPES]).text())
        if summary.workloads > MOST_SHAPES:
            blocks.append("  " + say("outline.more_shapes", count=summary.workloads - MOST_SHAPES))
        blocks.append(
            wrapped(say("outline.featured", shape=short_label(summary, featured), headline=featured.headline))
        )
    blocks += map(section_text, [*workload_sections(summary, featured, brief=True), *run_sections(summary)])
    return "\n\n".join([*blocks, *_baseline_hint(summary)])


def section_text(section: Section) -> str:
    table = [section.table.text()] if section.table and section.table.rows else []
    return "\n".join([printable(str(section.title)), *(wrapped(item, "  - ") for item in section.items), *table])


def _baseline_hint(summary: Summary) -> list[str]:
    if summary.compared or not summary.baseline_offers:
        return []
    config = summary.varying(summary.baseline_offers[0].params)
    example = ",".join(f"{name}={show_value(value)}" for name, value in config.items())
    return [say("outline.name_baseline", example=printable(shlex.quote(example)))]


def wrapped(text: Text, bullet: str = "") -> str:
    lines = lines_of(printable(str(text)), terminal_width() - len(bullet))
    return bullet + ("\n" + " " * len(bullet)).join(lines)
