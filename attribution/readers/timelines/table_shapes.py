"""Telling a plain table of steps or operators from a tuner's log, which has columns of parameters too."""

import re
from typing import NamedTuple

from attribution.readers.mapping.names import hint_of, says
from attribution.readers.options import ReadOptions, fingerprint
from attribution.readers.parsing.delimited import NUMBER, Header, find_header, read_rows, spelled
from attribution.readers.parsing.json_text import looks_like_json
from attribution.readers.source import HEAD_CHARACTERS, Source
from attribution.records.metrics import LATENCY, METRICS, metric_of
from attribution.records.units import conversion, split_unit

STEP = re.compile(
    r"((tuning|optimi[sz]ation) )?(step|stage|phase|milestone|optimi[sz]ation|change)( name)?|步骤|阶段|优化.*"
)
NOTE = re.compile(r"notes?|comments?|description|remarks?|备注|说明")
ASIDE = re.compile(r"date|author|(op(erator)? )?type|日期|序号|(算子)?类型")
DERIVED = re.compile(
    r".*(speedup|gain|improvement|saved|saving|delta|diff|change|share|ratio|reduction|提升|加速|占比).*|vs .*|no|"
)
OPERATOR = re.compile(r"(operator|op|layer|kernel|module|component|function|node)s?( name| type)?|name|算子.*|模块")
OF_KERNELS = re.compile(rf"(?!name$)({OPERATOR.pattern})|(num )?calls|instances|count|(调用)?次数")
SIDES = (
    r"before|baseline|old|original|(优化|调优|融合)前\w*|(原始|基线)\w*",
    r"after|tuned|optimi[sz]ed|new|(优化|调优|融合)后\w*",
)
OF_A_MODEL = re.compile(r"latency|inference|fps|时延|延迟|推理", re.IGNORECASE)
MOST_TYPED = 200  # columns of a table that someone typed
UNNAMED = "column 1"  # as `read_dicts` calls it
HASH = re.compile(r"[0-9a-f]{7,40}")
TENSOR_NAMES, COSINES = ("NPU Name", "LeftOp", "NPUDump"), ("Cosine", "CosineSimilarity")


class OperatorColumns(NamedTuple):
    name: str
    before: str
    after: str


def stated_kind(source: Source, options: ReadOptions) -> str | None:
    """Whether a plain table holds trials or steps, if its options or a saved answer say."""
    header = small_header(source) if source.mappings and not source.start.count(b"\0") else None
    saved = source.mappings.get(fingerprint(spelled(header.names, []))) if header else None
    said = options if options.kind or saved is None else saved
    return said.kind or ("trials" if said.params or said.roles or options.params else None)


def is_precision_table(source: Source) -> bool:
    return precision_columns(source) is not None


def precision_columns(source: Source) -> tuple[str, str] | None:
    return next(
        ((name, cosine) for name in TENSOR_NAMES for cosine in COSINES if find_header(source, (name, cosine))), None
    )


def is_operator_table(source: Source) -> bool:
    return operator_columns(source) is not None


def operator_columns(source: Source) -> OperatorColumns | None:
    header = small_header(source)
    names = header.names if header else []
    timed = [name for name in names if not named([name], DERIVED)]
    found = [named(names, OPERATOR), *(named(timed, re.compile(rf"(\w+ )?({side})( \w+)?")) for side in SIDES)]
    others = [name for name in names if name not in found]
    if None in found or len(set(found)) < 3 or not all(_is_aside(name) for name in others):
        return None
    return OperatorColumns(*map(str, found))


def two_times_of_operators(source: Source) -> OperatorColumns | None:
    """Columns that are named for what was tried, as in "layer, FP32 (ms), FP16 (ms)"."""
    header = small_header(source)
    names = header.names if header else []
    name = named(names, OPERATOR) or next((column for column in names[:1] if not column), None)
    times = [column for column in names if column != name and not _is_aside(column)]
    if name is None or len(times) != 2 or not all(conversion(split_unit(column)[1], "us") for column in times):
        return None
    return OperatorColumns(name or UNNAMED, *times)


def column_of_names(source: Source) -> str | None:
    """In a table with a latency, the first column that gives each row a name of its own."""
    header = small_header(source)
    if header is None or not {LATENCY, "fps"} & {metric_of(name)[0] for name in header.names}:
        return None
    if any(named([name], OF_KERNELS) for name in header.names):  # its rows are parts of one step
        return None
    for place, name in enumerate(header.names):
        cells = _cells(header, place)
        if name and metric_of(name)[0] not in METRICS and _are_names(cells):
            return name
    return None


def is_step_table(source: Source) -> bool:
    """Its header speaks of steps. Under any other, such as `version,latency_ms`, the user is asked."""
    header = small_header(source)
    return header is not None and named(header.names, STEP) is not None and may_hold_steps(source)


def may_hold_steps(source: Source) -> bool:
    header = small_header(source)
    label = step_column(header) if header else None
    if header is None or label is None:
        return False
    labels = _cells(header, header.names.index(label))
    metrics = {name: metric_of(name)[0] for name in header.names if name != label and not _is_aside(name)}
    if not labels or not {LATENCY, "fps"} & set(metrics.values()):
        return False
    if named([label], STEP) and _are_names(labels):
        return "param" not in map(hint_of, metrics)
    numbered = named([name for name in header.names if name != label], STEP)
    speaks_of_a_model = bool(numbered) or len(set(metrics.values())) > 1 or any(map(OF_A_MODEL.search, metrics))
    return speaks_of_a_model and set(metrics.values()) <= set(METRICS) and not any("=" in text for text in labels)


def is_latency_list(source: Source) -> bool:
    """Rows of a name and a number. Under a header, only one name's repeats are surely no tuner's log."""
    if source.size > HEAD_CHARACTERS or looks_like_json(source):
        return False
    rows = [filled for row in read_rows(source) if len(filled := [cell for cell in row if cell]) > 1]
    if (
        len(rows) > 2
        and len(rows[0]) == 2
        and metric_of(rows[0][1])[0] == LATENCY
        and len({row[0] for row in rows[1:]}) == 1
    ):
        rows = rows[1:]
    return bool(rows) and all(len(row) == 2 and NUMBER.fullmatch(row[1]) and _is_name(row[0]) for row in rows)


def _cells(header: Header, place: int) -> list[str]:
    return [row[place] for row in header.rows if place < len(row)]


def _are_names(cells: list[str]) -> bool:
    return all(map(_is_name, cells)) and 0 < len(set(cells)) == len(cells)


def _is_name(cell: str) -> bool:
    """A commit's hash may be all digits."""
    return "=" not in cell and (HASH.fullmatch(cell) is not None or not NUMBER.fullmatch(cell))


def step_column(header: Header) -> str | None:
    """Where steps are both numbered and named, the names."""
    candidates = [name for name in header.names if named([name], STEP) or says(name, "step")]
    first = dict(zip(header.names, header.rows[0] if header.rows else [], strict=False))
    return min(candidates, key=lambda name: NUMBER.fullmatch(first.get(name, "")) is not None, default=None)


def small_header(source: Source) -> Header | None:
    if "small header" not in source.memo:
        header = find_header(source) if source.size < 16 * HEAD_CHARACTERS else None
        source.memo["small header"] = header if header and len(header.names) <= MOST_TYPED else None
    return source.memo["small header"]


def named(names: list[str], pattern: re.Pattern[str]) -> str | None:
    return next((name for name in names if pattern.fullmatch(split_unit(name)[0])), None)


def _is_aside(name: str) -> bool:
    words = split_unit(name)[0]
    return metric_of(name)[0] not in METRICS and any(
        pattern.fullmatch(words) for pattern in (NOTE, DERIVED, ASIDE, STEP)
    )
