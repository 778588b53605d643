"""Summaries with one row per kernel: Nsight Systems, rocprof and Ascend's op_statistic."""

import re

from attribution.readers.delimited import has_columns, read_dicts
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.timelines.rows import TOTAL, Row, amount, profile_of
from attribution.records.metrics import US_PER, split_unit
from attribution.records.profile import Profile

NSYS_TOTAL = re.compile(r"total time \(.?s\)", re.IGNORECASE)
GROUPED = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")  # counts and nanoseconds are whole, so these points part thousands
NSYS_RULE = re.compile(r"\s*-{3,}(\s+-{3,})+\s*")
# rocprof writes these under the same header as kernels.
NOT_A_KERNEL = re.compile(
    r"_*hip[A-Z]\w+$|hsa_\w+$|roctx|Copy(Host|Device)To|(MEMORY|KERNEL|HIP|HSA|MARKER|SCRATCH)_[A-Z_]+$"
)


def read_nsys(source: Source, options: ReadOptions) -> Profile:
    total = NSYS_TOTAL.findall(source.head)[0]
    scale, columns = US_PER.get(split_unit(total)[1]), (total, "Instances", "Name")
    table = read_dicts(source, columns) if has_columns(source, *columns) else _console_table(source, columns)
    if not table or scale is None:
        raise source.unknown("this Nsight Systems report lists no kernels. Use `nsys stats -r cuda_gpu_kern_sum`.")
    return profile_of(source, "nsys-kern-sum", _rows(source, table, "Name", total, "Instances", scale))


def read_rocprof(source: Source, options: ReadOptions) -> Profile:
    table = read_dicts(source, ("Name", "Calls", "TotalDurationNs"))
    if table and all(NOT_A_KERNEL.match(row["Name"]) for row in table):
        raise source.unknown("these are rocprof's statistics of API calls or copies, not of kernels")
    rows = _rows(source, table, "Name", "TotalDurationNs", "Calls", US_PER["ns"])
    return profile_of(source, "rocprof", [row._replace(name=row.name.removesuffix(".kd").strip()) for row in rows])


def read_op_statistic(source: Source, options: ReadOptions) -> Profile:
    table = read_dicts(source, ("OP Type", "Count", "Total Time(us)"), ["Core Type"])
    rows = [
        Row(f"{kind} on {core}" if core else kind, time, calls, kind)
        for kind, time, calls, core in _rows(source, table, "OP Type", "Total Time(us)", "Count", 1)
    ]
    return profile_of(source, "op_statistic", rows, notes=["op_statistic leaves out communication."])


def _rows(source: Source, table: list[dict[str, str]], name: str, time: str, calls: str, scale: float) -> list[Row]:
    def number(row: dict[str, str], column: str, is_whole: bool) -> float:
        cell = row[column].replace(".", "") if is_whole and GROUPED.fullmatch(row[column]) else row[column]
        return amount(source, re.sub(r"[,\s]", "", cell), f"{column} of {row[name] or 'a row'}")

    return [
        Row(row[name], number(row, time, scale == US_PER["ns"]) * scale, number(row, calls, True), row.get("Core Type"))
        for row in table
        if (row[time] or row[calls]) and not TOTAL.fullmatch(row[name])
    ]


def _console_table(source: Source, columns: tuple[str, ...]) -> list[dict[str, str]]:
    """What `nsys stats` prints by default: several reports, each with a rule of dashes under its header."""
    lines = source.text.splitlines()
    for place, rule in enumerate(lines[1:]):
        if NSYS_RULE.fullmatch(rule):
            cuts = [slice(*dashes.span()) for dashes in re.finditer("-+", rule)]
            names = [lines[place][cut].strip() for cut in cuts]
            if set(columns) <= set(names):
                body = "\n".join(lines[place + 2 :]).split("\n\n")[0].splitlines()
                return [dict(zip(names, (line[cut].strip() for cut in cuts), strict=True)) for line in body]
    return []
