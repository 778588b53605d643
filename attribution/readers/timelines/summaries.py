"""Summaries with one row per kernel: Nsight Systems, rocprof and Ascend's op_statistic."""

import re
from collections import defaultdict
from itertools import takewhile

from attribution.readers.options import ReadOptions
from attribution.readers.parsing.delimited import has_columns, read_dicts, with_decimal_point
from attribution.readers.source import Source
from attribution.readers.timelines.rows import KERNEL_DESCRIPTOR, TOTAL, LaunchRow, amount, profile_of
from attribution.records.messages import Message
from attribution.records.profile import Profile
from attribution.records.units import conversion, split_unit

NSYS_TOTAL = re.compile(r"total time(?: \(.?s\))?(?=\W+(?:instances|num calls))", re.IGNORECASE)
GROUPED = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")  # counts and nanoseconds are whole, so these points part thousands
NSYS_RULE = re.compile(r"\s*-{3,}(\s+-{3,})+\s*")
# rocprof writes these under the same header as kernels.
NOT_A_KERNEL = re.compile(
    r"_*hip[A-Z]\w+$|hsa_\w+$|roctx|Copy(Host|Device)To|(MEMORY|KERNEL|HIP|HSA|MARKER|SCRATCH)_[A-Z_]+$"
)


def read_nsys(source: Source, options: ReadOptions) -> Profile:
    total = next(iter(NSYS_TOTAL.findall(source.head)), "Total Time (ns)")
    columns = (total, "Instances", "Name")
    table = read_dicts(source, columns) if has_columns(source, *columns) else _console_table(source, columns)
    if not table:
        raise source.unknown(Message("profile.nsys_empty"))
    return profile_of(source, "nsys-kern-sum", _rows(source, table, "Name", total, "Instances", split_unit(total)[1]))


def read_rocprof(source: Source, options: ReadOptions) -> Profile:
    table = read_dicts(source, ("Name", "Calls", "TotalDurationNs"))
    if table and all(NOT_A_KERNEL.match(row["Name"]) for row in table):
        raise source.unknown(Message("profile.rocprof_other"))
    rows = _rows(source, table, "Name", "TotalDurationNs", "Calls", "ns")
    return _rocprof(source, "rocprof", rows)


def read_rocprof_summary(source: Source, options: ReadOptions) -> Profile:
    """What `rocprofv3 --summary` prints. A kernel is listed again in each summary that covers it."""
    table = read_dicts(source, ("Name", "Domain", "Calls", "Duration (nsec)"))
    kernels = {row["Name"]: row for row in table if row["Domain"] == "KERNEL_DISPATCH"}
    rows = _rows(source, list(kernels.values()), "Name", "Duration (nsec)", "Calls", "ns")
    return _rocprof(source, "rocprof-summary", rows)


def _rocprof(source: Source, format_name: str, rows: list[LaunchRow]) -> Profile:
    return profile_of(source, format_name, [row._replace(name=KERNEL_DESCRIPTOR.sub("", row.name)) for row in rows])


def read_op_statistic(source: Source, options: ReadOptions) -> Profile:
    table = read_dicts(source, ("OP Type", "Count", "Total Time(us)"), ["Core Type"])
    rows = [
        LaunchRow(f"{kind} on {core}" if core else kind, time, calls, kind)
        for kind, time, calls, core in _rows(source, table, "OP Type", "Total Time(us)", "Count", "us")
    ]
    return profile_of(source, "op_statistic", rows, notes=[Message("read.op_statistic")])


def _rows(source: Source, table: list[dict[str, str]], name: str, time: str, calls: str, unit: str) -> list[LaunchRow]:
    def number(row: dict[str, str], column: str, cell: str, is_whole: bool) -> float:
        cell = cell.replace(".", "") if is_whole and GROUPED.fullmatch(cell) else cell
        return amount(source, re.sub(r"[,\s]", "", cell), column, row[name])

    def time_us(row: dict[str, str]) -> float:
        """Rows that were copied from Nsight Systems' window have a unit in each cell."""
        digits, _, written = (row[time], "", unit) if unit else row[time].rpartition(" ")
        if not (scale := conversion(split_unit(written)[1], "us")):
            raise source.error(Message("profile.no_time_unit", column=time, row=row[name][:80], cell=row[time][:40]))
        return number(row, time, digits if unit else with_decimal_point(digits), scale < 1) * scale

    return [
        LaunchRow(row[name], time_us(row), number(row, calls, row[calls], True), row.get("Core Type"))
        for row in table
        if (row[time] or row[calls]) and not TOTAL.fullmatch(row[name])
    ]


def _console_table(source: Source, columns: tuple[str, ...]) -> list[dict[str, str]]:
    """What `nsys stats` prints by default: several reports, each with a rule of dashes under its header."""
    lines = source.text.splitlines()
    for place, rule in enumerate(lines[1:]):
        if NSYS_RULE.fullmatch(rule):
            name_at = rule.rstrip().rindex(" ") + 1
            names = _console_cells(lines[place], name_at)
            if set(columns) <= set(names):
                body = takewhile(str.strip, lines[place + 2 :])
                return [defaultdict(str, zip(names, _console_cells(line, name_at), strict=False)) for line in body]
    return []


def _console_cells(line: str, name_at: int) -> list[str]:
    """The last column first, as only it may hold anything; then the others."""
    return [line[name_at:].strip(), *re.split(" {2,}", line[:name_at].strip())]
