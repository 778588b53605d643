"""The time in what a benchmark printed."""

import re

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.units import unit_in

NUMBER = r"(?<![\w.,-])(?:(?:\d{1,3}(?:,\d{3})+(?=\.)|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
QUANTITY = re.compile(rf"({NUMBER})[ \t]*([^\W\d_]+\b(?!/s\b))?")
SPREAD = re.compile(r"(?:±|\+/?-).*")
COLOUR = re.compile(r"\x1b\[[\d;]*m")
LONGEST_LINE = 2000


def last_line(text: str) -> str:
    return COLOUR.sub("", text).strip().replace("\r", "\n").rpartition("\n")[2].strip()


class TimeReader:
    def __init__(self, pattern: str | None = None, unit: str | None = None) -> None:
        """`unit` is that of a time which is printed with none."""
        self._scale = _scale_of(unit or "")
        if unit and not self._scale:
            raise InputError(Message("measure.bad_unit", unit=unit))
        try:
            self.pattern = re.compile(pattern, re.MULTILINE) if pattern else None
        except re.error as error:
            raise InputError(Message("measure.bad_pattern", pattern=pattern, cause=error.msg)) from error

    def time_us(self, output: str, errors: str) -> float | Message:
        """Or why there is none."""
        if self.pattern is None:
            return self._in_line(last_line(output))
        for text in (COLOUR.sub("", stream) for stream in (output, errors)):
            if found := list(self.pattern.finditer(text)):
                start, end = found[-1].span(1 if found[-1].lastindex and found[-1][1] else 0)
                rest = text[start : start + LONGEST_LINE].partition("\n")[0]
                first = QUANTITY.search(rest)
                times = self._times([(first[1], first[2] or "")] if first and first.start() < end - start else [])
                return times[0] if times else Message("measure.match_without_time", text=rest)
        return Message("measure.no_match", line=last_line(output))

    def _in_line(self, line: str) -> float | Message:
        quantities = QUANTITY.findall(SPREAD.sub("", line[-LONGEST_LINE:]))
        times = self._times([one for one in quantities if _scale_of(one[1])] or quantities)
        if len(times) == 1:
            return times[0]
        return Message("measure.several_times" if times else "measure.no_time", line=line)

    def _times(self, quantities: list[tuple[str, str]]) -> list[float]:
        scales = [_scale_of(unit) or self._scale for _, unit in quantities]
        numbers = [float(number.replace(",", "")) for number, _ in quantities]
        return [number * scale for number, scale in zip(numbers, scales, strict=True) if scale]


def _scale_of(word: str) -> float | None:
    unit = unit_in(word)
    return unit.scale if unit and unit.kind == "time" else None
