"""The keyword files that mperf's and NERSC's roofline scripts plot."""

import math
import re

from attribution.readers.counters.cells import number
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.records.ceilings import Ceilings
from attribution.records.messages import Message
from attribution.records.roofline import Level, Point, Roofs, place

Lines = dict[str, str]
LINE = re.compile(r"""[ \t]*(\w+)[ \t]+((?:'[^'\n]*'|"[^"\n]*"|[^#\n])*)""")
NAME = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s'",]+)""")


def read_roofline_data(source: Source, options: ReadOptions) -> Ceilings:
    lines = {found[1]: found[2] for line in source.text.splitlines() if (found := LINE.match(line))}
    gflops = _roofs(source, lines, "comproofs", "comp_roof_names")
    roofs = Roofs(
        gflops, _roofs(source, lines, "memroofs", "mem_roof_names"), Message("roofs.measured", source=source.name)
    )
    return Ceilings("roofline-data", source.name, roofs, _points(source, lines, roofs))


def _numbers(source: Source, lines: Lines, keyword: str) -> list[float]:
    words = [word.rstrip(",") for word in lines.get(keyword, "").split()]
    if bad := next((word for word in words if not number(word) > 0), None):
        raise source.error(Message("profile.line_not_positive", keyword=keyword, cell=bad[:40]))
    return [number(word) for word in words if word]


def _names(lines: Lines, keyword: str, wanted: int, stem: str) -> list[str]:
    names = ["".join(parts) for parts in NAME.findall(lines.get(keyword, ""))]
    return names[:wanted] + [f"{stem} {place + 1}" for place in range(len(names), wanted)]


def _roofs(source: Source, lines: Lines, keyword: str, names_keyword: str) -> dict[str, float]:
    values = _numbers(source, lines, keyword)
    if not values:
        raise source.error(Message("profile.line_empty", keyword=keyword))
    return dict(zip(_names(lines, names_keyword, len(values), "roof"), values, strict=True))


def _points(source: Source, lines: Lines, roofs: Roofs) -> list[Point]:
    rates = _numbers(source, lines, "FLOPS")
    keywords = [keyword for keyword in lines if re.fullmatch(r"AI(_\w+)?", keyword)]
    levels = {_level(keyword, roofs): _numbers(source, lines, keyword) for keyword in keywords}
    counts = {len(values) for values in levels.values()}
    if not rates and not levels:
        return []
    if counts == {len(rates)} and rates:
        kernels = [[Level(name, values[at], rate) for name, values in levels.items()] for at, rate in enumerate(rates)]
    elif counts == {1} and len(rates) == len(levels):
        # mperf times each level in a run of its own, and lists the rates from the nearest level outwards.
        nearest_first = sorted(levels, key=lambda name: -roofs.gb_per_s.get(name, math.inf))
        kernels = [[Level(name, levels[name][0], rate) for name, rate in zip(nearest_first, rates, strict=True)]]
    else:
        raise source.error(Message("profile.lines_unpaired"))
    labels = _names(lines, "labels", len(kernels), "point")
    return [_point(label, kernel, roofs) for label, kernel in zip(labels, kernels, strict=True)]


def _level(keyword: str, roofs: Roofs) -> str:
    given = keyword.removeprefix("AI").lstrip("_")
    if named := next((name for name in roofs.gb_per_s if name.casefold() == given.casefold()), None):
        return named
    return (roofs.main_memory or given) if given.upper() in ("", "DRAM", "HBM") else given


def _point(label: str, levels: list[Level], roofs: Roofs) -> Point:
    main = min(levels, key=lambda level: roofs.gb_per_s.get(level.name, math.inf))
    caches = [level for level in levels if level is not main]
    peak, bandwidth = max(roofs.gflops.values()), roofs.gb_per_s.get(main.name)
    return place(Message.literal(label), main.intensity, main.gflops, peak, bandwidth, basis="measured", caches=caches)
