"""Phrases that the command line, the pages and the exports share."""

from attribution.figures import duration, number, percent


def loss_text(loss: float | None) -> str:
    return "not checked on other shapes." if loss is None else f"{percent(loss)} mean loss on shapes left out."


def tuning_time(seconds: float | None) -> str:
    if seconds is None or seconds < 120:
        return duration(None if seconds is None else seconds * 1e6)
    return f"{number(seconds / 60)} min" if seconds < 7200 else f"{number(seconds / 3600)} h"
