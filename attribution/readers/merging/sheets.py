"""Run sheets among other logs: one that comes back twice counts once, and times meet a log that has none."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from attribution.records.column import group_ids
from attribution.records.messages import Message
from attribution.records.trials import Trials
from attribution.records.values import identity

MOST_ROWS = 20_000  # a larger sheet is a download of trials, which nobody fills in
SAME_SHEET = 0.5  # the share of the shorter one's results that must be in the other; the rest were corrected


def without_superseded(parts: list[Trials]) -> tuple[list[Trials], list[Message]]:
    """Of two copies of a sheet, the fuller or else the later one keeps the rows that both have."""
    sheets = [place for place, part in enumerate(parts) if part.sheet_number is not None and len(part) <= MOST_ROWS]
    results = {place: _results(parts[place]) for place in sheets} if len(sheets) > 1 else {}
    kept, notes = {place: np.ones(len(parts[place]), dtype=bool) for place in results}, []
    for short, full in combinations(sorted(results, key=lambda place: len(parts[place])), 2):
        agreeing = sum(results[full].get(run) == result for run, result in results[short].items())
        if agreeing > SAME_SHEET * len(results[short]) and len(results[short]) == len(parts[short]):
            again = np.array([run in results[full] for run in results[short]]) & kept[short]
            kept[short] &= ~again
            files = {"file": parts[short].source.value(0), "other": parts[full].source.value(0)}
            notes += [Message("read.sheet_again", count=int(again.sum()), **files)] * bool(again.any())
    left = [part.take(kept[place]) if place in kept else part for place, part in enumerate(parts)]
    return [part for part in left if len(part)], notes


def in_logs_measure(parts: list[Trials]) -> list[Trials]:
    """Beside a log of which only ratios are known, the times of `measure` are taken as such ratios too."""
    logs = [part.provenance for part in parts if not part.turn and part.provenance.unit and part.ran.any()]
    if not logs or not all(log.relative_time for log in logs):
        return parts
    measure = {name: getattr(logs[0], name) for name in ("unit", "direction", "rate_scale", "relative_time")}
    return [part.with_provenance(**measure, resolution_us=None) if part.turn else part for part in parts]


def on_logs_scale(whole: Trials) -> Trials:
    """After `in_logs_measure`: by the configurations that both have."""
    if not (whole.turn and whole.provenance.relative_time):
        return whole
    config, is_own = group_ids([*whole.identity, *whole.params.values()], len(whole)), whole.is_in_turn
    logged = np.full(config.max() + 1, np.nan)
    logged[config[~is_own & whole.ran]] = whole.time_us[~is_own & whole.ran]
    ratios, workload = np.where(is_own, logged[config] / whole.time_us, np.nan), whole.workload_ids()
    time_us = whole.time_us.copy()
    for one in np.unique(workload[np.isfinite(ratios)]):
        time_us[is_own & (workload == one)] *= np.nanmedian(ratios[workload == one])
    return replace(whole, time_us=time_us)


def _results(sheet: Trials) -> dict[tuple[object, ...], str]:
    assert sheet.sheet_number is not None
    columns = [*sheet.identity, *sheet.params.values(), *sheet.turn.values()]
    return {
        (number, identity([value for column in columns if (value := column.value(row)) is not None])): f"{time:.6g}"
        for row, (number, time) in enumerate(zip(sheet.sheet_number.tolist(), sheet.time_us.tolist(), strict=True))
    }
