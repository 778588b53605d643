"""The fields of one line of a text log: `name=value`, `name: value`, `1.2 ms`, or a verdict."""

import re
from typing import NamedTuple

from attribution.readers.tables.hints import MEASURES, hint_of
from attribution.readers.tables.packed import NESTED
from attribution.readers.tables.status import FAILED
from attribution.readers.tables.units import Unit, unit_in
from attribution.readers.tables.words import PARTS, words_of

NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+(?=[. ])|\d+,\d+(?= ?[mun]?s\b)|\d*\.?\d+)(?:\.\d+)?(?:[eE][-+]?\d+)?"
NAME = r"[^\W\d][\w./]*+(?: ?[(\[][^\W\d][\w/%]{0,11}[)\]])?"
TIME_UNIT = r"(?P<unit>[^\W\d][\w/]{0,11})"
VALUE = rf"""(?P<number>{NUMBER})(?![\d.]|\s?[x×*]\s?\d)(?:\s?{TIME_UNIT}(?![\w/]| ?[=:：]))?(?!\w)|(?P<group>{NESTED})|(?P<quote>["'])(?P<quoted>.*?)(?P=quote)|(?P<word>\d+(?:\s?[x×*]\s?\d+)+|[^\s,，;；|=:：(){{}}\[\]]++)(?! ?[=:：(])"""
PAIR = re.compile(rf"""(?<![\w.])(?:-D)?(?P<name>{NAME})["']?(?: *[=:：] *|(?<=--\w\w) +)(?:{VALUE})""")
QUANTITY = re.compile(rf"(?<![\w.])(?P<number>{NUMBER})\s?{TIME_UNIT}")
BARE = re.compile(rf"(?:^|->|=>|→|[:：,\t])\s*(?P<number>{NUMBER}|inf|nan)\s*$")
WORDS_BEFORE = re.compile(r"((?:[^\W\d_]+ ){1,2})$")
VERDICT = re.compile(r"(?<![A-Za-z])(PASS(ED)?|OK|ok|[Pp]assed)(?![A-Za-z])|[✓✅]")
LOGGING = re.compile(r"(?i)info|debug|warn(ing)?|trace|root|https?|file|line|rank\d*|\S+\.(py|cc|cpp|cu|c|h)")
BEST = re.compile(r"(?i)(?<![a-z])(best|winner|optimal|fastest|top[ -]?\d+)(?![a-z])|最优|最佳|最快")
BASELINE = re.compile(r"(?i)(?<!\w)(baseline|default)(?!\w)|基线|基准")
FREE_TEXT = ("error", "note", "device")
NAME_WORDS = PARTS | {"of", "took", "average", "build", "compilation", "tuning", "number", "speed"}


class Field(NamedTuple):
    name: str
    start: int  # of the value, in characters
    end: int
    unit: Unit | None = None


class Line(NamedTuple):
    fields: list[Field]
    is_summary: bool  # "best config: ..."
    is_baseline: bool


def parse_line(line: str) -> Line:
    fields, gaps, place = [], [], 0
    while found := PAIR.search(line, place):
        field = _pair(line, found, place)
        gaps.append((place, found.start()))
        place = max(found.end(), field.end)
        if not LOGGING.fullmatch(found["name"]):
            fields.append(field)
    gaps.append((place, len(line)))
    lead = line[: fields[0].start] if fields else line
    loose = [field for start, end in gaps for field in _quantities(line, start, end)]
    if not any(hint_of(field.name) in MEASURES for field in fields + loose) and (bare := BARE.search(line, place)):
        loose += [Field("time", *bare.span("number"))] if fields or not line[: bare.start()].strip() else []
    is_baseline = any(BASELINE.search(line, *gap) for gap in gaps)
    return Line(_distinct(fields + loose + _verdict(line, gaps, fields)), BEST.search(lead) is not None, is_baseline)


def _pair(line: str, found: re.Match[str], floor: int) -> Field:
    name = _with_words_before(line, found.start(), floor, found["name"])
    kind = next(kind for kind in ("number", "group", "quoted", "word") if found[kind] is not None)
    start, end = found.span(kind)
    unit = unit_in(found["unit"]) if found["unit"] else None
    if found["unit"] and not unit and line[end] != " ":
        end = found.end("unit")  # as in 4k
    if kind == "word" and hint_of(name) in FREE_TEXT and not PAIR.search(line, end):
        end = len(line.rstrip())
    return Field(name, start, end, unit)


def _with_words_before(line: str, start: int, floor: int, name: str) -> str:
    """ "Testing block size=32" names "block size"."""
    before = WORDS_BEFORE.search(line, max(floor, start - 40), start)
    if before is None or "_" in name or len(name) == 1:
        return name
    for word in reversed(before[1].split()):
        if word.lower() not in NAME_WORDS or word.lower() in ("config", "best", "run", "trial", "tuning", "result"):
            break
        name = f"{word} {name}"
    return name


def _quantities(line: str, start: int, end: int) -> list[Field]:
    fields = []
    for found in QUANTITY.finditer(line, start, end):
        is_spread = line[: found.start()].rstrip().endswith(("±", "+/-", "+-"))
        if (unit := unit_in(found["unit"])) and not is_spread:
            before = words_of(line[max(start, found.start() - 24) : found.start()])
            qualifier = re.search(
                r"\b(compile|compiled|build|total|cpu|gpu|min|max|avg|mean|median|std)\b(?=\D*$)", before
            )
            name = f"{qualifier[1].replace('compiled', 'compile')} " if qualifier else ""
            fields.append(Field(name + (unit.name if unit.is_rate else "time"), *found.span("number"), unit))
    return fields


def _verdict(line: str, gaps: list[tuple[int, int]], fields: list[Field]) -> list[Field]:
    """Words of failure outside the pairs, with the rest of their stretch of the line as the reason."""
    for start, end in gaps:
        if found := FAILED.search(line, start, end):
            first = start + len(re.sub(r"\w+$", "", line[start : found.start()]))
            late = [
                field
                for field in fields
                if field.start > first and hint_of(field.name) not in ("param", "shape", "time", "rate")
            ]
            fields[:] = [field for field in fields if field not in late or not any(f.start < first for f in fields)]
            last = end if any(field.start > first for field in fields) else len(line)
            return [Field("verdict", first, first + len(line[first:last].rstrip(" ,;:|])")))]
    return [Field("verdict", *found.span()) for start, end in gaps if (found := VERDICT.search(line, start, end))][:1]


def _distinct(fields: list[Field]) -> list[Field]:
    """Of two fields with one name, the first."""
    return sorted({field.name: field for field in reversed(fields)}.values(), key=lambda field: field.start)
