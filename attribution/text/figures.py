"""Figures as people read them. Sentences, pages and the command line all round through here."""

import math

from attribution.text.catalogue import template_of
from attribution.text.language import language

UNKNOWN = "–"
UNSTATED_UNIT = "time units"

Reading = float | tuple[float, str] | None  # microseconds, or a figure with the unit that its log gave


def number(value: float | None, digits: int = 3) -> str:
    """`digits` significant digits, with thousands separators and never an exponent."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    if value == 0:
        return "0"
    places = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def duration(time_us: float | None) -> str:
    return _scaled(time_us, [(1e6, "s"), (1e3, "ms"), (1, "µs")])


def reading(time: Reading) -> str:
    return f"{number(time[0])} {unit_name(time[1])}".strip() if isinstance(time, tuple | list) else duration(time)


def unit_name(unit: str) -> str:
    return template_of(language.get(), "inspect.time_units", 1) if unit == UNSTATED_UNIT else unit


def signed(delta_us: float) -> str:
    return f"{'−' if delta_us < 0 else '+' if delta_us else ''}{duration(abs(delta_us))}"


def rate(value: float, unit: str = "GFLOP/s") -> str:
    return f"{number(value / 1000)} T{unit[1:]}" if value >= 1000 and unit[0] == "G" else f"{number(value)} {unit}"


def size(byte_count: float | None) -> str:
    return _scaled(byte_count, [(1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")])


def ratio(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return UNKNOWN
    return f"{value:.2f}×" if 0.1 <= value < 10 else f"{number(value)}×"


def factor(log_gain: float | None) -> str:
    return ratio(None if log_gain is None else math.exp(log_gain))


def percent(share: float | None) -> str:
    """0.452 is "45%"; small shares keep one decimal."""
    if share is None or not math.isfinite(share):
        return UNKNOWN
    return f"{share:,.0%}" if abs(share) >= 0.0995 or share == 0 else f"{share:.1%}"


def _scaled(value: float | None, units: list[tuple[float, str]]) -> str:
    if value is None or not math.isfinite(value):
        return UNKNOWN
    scale, unit = next((entry for entry in units if abs(value) >= entry[0]), units[-1])
    return f"{number(value / scale)} {unit}"


def tuning_time(seconds: float | None) -> str:
    if seconds is None or seconds < 120:
        return duration(None if seconds is None else seconds * 1e6)
    return f"{number(seconds / 60)} min" if seconds < 7200 else f"{number(seconds / 3600)} h"
