"""Telling a plain table of steps or operators from a tuner's log, which has columns of parameters too."""

import re
from typing import NamedTuple

from attribution.readers.delimited import NUMBER, Header, find_header, read_rows
from attribution.readers.json_text import looks_like_json
from attribution.readers.source import HEAD_CHARACTERS, Source
from attribution.records.metrics import LATENCY, METRICS, metric_of, split_unit

STEP = re.compile(
    r"((tuning|optimi[sz]ation) )?(step|stage|phase|milestone|optimi[sz]ation|change)( name)?|步骤|阶段|优化.*"
)
MAYBE_STEP = re.compile(r"name|model|version|variant|commit|build|label|版本")  # a tuner's log may have these too
NOTE = re.compile(r"notes?|comments?|description|remarks?|备注|说明")
DERIVED = re.compile(
    r".*(speedup|gain|improvement|saved|saving|delta|diff|change|share|ratio|reduction|提升|加速).*|no|"
)
OPERATOR = re.compile(r"(operator|op|layer|kernel|module|component)s?( name| type)?|name|算子.*")
SIDES = ("before|baseline|old|original|优化前", "after|tuned|optimi[sz]ed|new|优化后")
HASH = re.compile(r"[0-9a-f]{7,40}")
TENSOR_NAMES, COSINES = ("NPU Name", "LeftOp", "NPUDump"), ("Cosine", "CosineSimilarity")


class OperatorColumns(NamedTuple):
    name: str
    before: str
    after: str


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
    found = [named(names, OPERATOR), *(named(names, re.compile(rf"(\w+ )?({side})( \w+)?")) for side in SIDES)]
    others = [name for name in names if name not in found]
    if None in found or len(set(found)) < 3 or not all(_is_aside(name) for name in others):
        return None
    return OperatorColumns(*map(str, found))


def is_step_table(source: Source) -> bool:
    header = small_header(source)
    label = step_column(header) if header else None
    if header is None or label is None:
        return False
    place = header.names.index(label)
    labels = [row[place] for row in header.rows if place < len(row)]
    metrics = {name: metric_of(name)[0] for name in header.names if name != label and not _is_aside(name)}
    if not labels or not {LATENCY, "fps"} & set(metrics.values()):
        return False
    if named([label], STEP) and all(map(_is_name, labels)) and len(set(labels)) == len(labels):
        return True
    numbered = named([name for name in header.names if name != label], STEP)
    speaks_of_a_model = bool(numbered) or len(metrics) > 1 or "latency" in "".join(metrics).casefold()
    return speaks_of_a_model and set(metrics.values()) <= set(METRICS) and not any("=" in text for text in labels)


def is_latency_list(source: Source) -> bool:
    """Rows of a name and a number, with no header."""
    if len(source.data) > HEAD_CHARACTERS or looks_like_json(source):
        return False
    rows = [filled for row in read_rows(source) if len(filled := [cell for cell in row if cell]) > 1]
    return bool(rows) and all(len(row) == 2 and NUMBER.fullmatch(row[1]) and _is_name(row[0]) for row in rows)


def _is_name(cell: str) -> bool:
    """A commit's hash may be all digits."""
    return "=" not in cell and (HASH.fullmatch(cell) is not None or not NUMBER.fullmatch(cell))


def step_column(header: Header) -> str | None:
    """Where steps are both numbered and named, the names."""
    candidates = [name for name in header.names if named([name], STEP) or named([name], MAYBE_STEP)]
    first = dict(zip(header.names, header.rows[0] if header.rows else [], strict=False))
    return min(candidates, key=lambda name: NUMBER.fullmatch(first.get(name, "")) is not None, default=None)


def small_header(source: Source) -> Header | None:
    if "small header" not in source.memo:
        source.memo["small header"] = find_header(source) if _is_small_text(source) else None
    return source.memo["small header"]


def named(names: list[str], pattern: re.Pattern[str]) -> str | None:
    return next((name for name in names if pattern.fullmatch(split_unit(name)[0])), None)


def _is_aside(name: str) -> bool:
    words = split_unit(name)[0]
    return metric_of(name)[0] not in METRICS and any(pattern.fullmatch(words) for pattern in (NOTE, DERIVED, STEP))


def _is_small_text(source: Source) -> bool:
    return len(source.data) < 16 * HEAD_CHARACTERS and not looks_like_json(source)
