"""What Nsight Compute prints to a terminal."""

import re

from attribution.readers.counters.nsight_launch import Launch, grouped_number, has_decimal_commas
from attribution.readers.counters.nsight_metrics import to_profile
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.records.profile import Profile

KERNEL_END = re.compile(r", (?:Context \d+, Stream \d+|Invocations (\d[\d,]{0,11}))")
# After the name comes the grid and block or, in older versions, a timestamp.
AFTER_NAME = re.compile(r" \(\d+, ?\d+, ?\d+\)x\(|, \d{4}-\w+-\d+ |, Block Size \(")
RULER = re.compile(r" *-{5,} (-{3,})(?: +(-{3,}))+ *")
ADVICE = re.compile(r" +(OPT|INF|WRN|ERR)  ")

Cells = tuple[Launch, str, str, str]  # label, unit and value


def read_text(source: Source, options: ReadOptions) -> Profile:
    lines = source.text.splitlines()
    starts = [(at, found) for at, line in enumerate(lines) if (found := KERNEL_END.search(line))]
    launches, cells = [], []
    for order, (at, found) in enumerate(starts):
        end = starts[order + 1][0] if order + 1 < len(starts) else len(lines)
        name = AFTER_NAME.split(lines[at][: found.start()])[0].strip()
        calls = max(1, int((found[1] or "1").replace(",", "")))
        launches.append(Launch(name, None if found[1] else str(order), calls))
        cells += _metric_cells(launches[-1], lines[at + 1 : end])
        launches[-1].add_advice(" ".join(lines[at + 1 : end]))
    commas = has_decimal_commas(value for *_, value in cells)
    for launch, label, unit, value in cells:
        launch.add(label, unit, grouped_number(value, commas))
    return to_profile("ncu-text", source, launches)


def _metric_cells(launch: Launch, lines: list[str]) -> list[Cells]:
    """The ruler above a table gives its columns, as a unit may be blank and spaces may group a value's digits.

    A summary's last column is the average.
    """
    cells, unit_at, value_at = [], None, 0
    for line in lines:
        if ruler := RULER.fullmatch(line):
            unit_at, value_at = slice(*ruler.span(1)), ruler.start(2)
        elif ADVICE.match(line) or "Section: " in line:
            unit_at = None
        elif unit_at and (value := line[value_at:].strip()):
            cells.append((launch, line[: unit_at.start].strip(), line[unit_at].strip(), value))
    return cells
