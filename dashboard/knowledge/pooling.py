"""The trials of one operator on one device, from all its runs."""

import math
from dataclasses import replace

import numpy as np

from attribution.readers.merging.merge import merge_trials
from attribution.records.column import Column
from attribution.records.errors import InputError
from attribution.records.messages import NOTHING, Message, paragraph, variant
from attribution.records.trials import Floats, Trials
from attribution.records.workloads import Flags, Indices, Workloads
from attribution.timing.grouped import medians
from attribution.timing.pooling import group_workloads
from attribution.timing.review import TRUSTING, review
from dashboard.knowledge.shape_results import ShapeResult, SourceReport, grouped, without_setup
from dashboard.knowledge.standing import MARGIN, Trialbook

MOST_RUNS = 50


def pooled_workloads(operator: str, results: list[ShapeResult], book: Trialbook) -> tuple[Workloads | None, Message]:
    """`results` is newest first. Runs are put on one scale. The note says which were left out, and why."""
    by_source = grouped(results, lambda result: result.source)
    parts = newest = [
        _own_rows(source, by_source[source], number, operator, results[0].shape.device)
        for number, source in enumerate(list(book.sources)[:MOST_RUNS])
    ]
    while parts and (merged := _merged(parts)) is None:
        parts = parts[: len(parts) - 1 if len(parts) <= 4 else len(parts) // 2]
    if not parts or merged is None:
        return None, NOTHING
    code = variant("guide.newest_runs", disagreeing=len(parts) < len(newest))
    note = Message(code, used=len(parts), total=len(by_source)) if len(parts) < len(by_source) else None
    trials, stamps = replace(merged, started_s=None), np.asarray(merged.started_s)
    workloads, outdated = _current(trials, stamps) if len(parts) > 1 or trials.setup else (group_workloads(trials), 0)
    return workloads, paragraph([note, Message("guide.outdated_shapes", count=outdated) if outdated else None])


def _current(trials: Trials, stamps: Floats) -> tuple[Workloads, int]:
    """On one scale, and as the newest runs have it. Also on how many shapes older ones disagree on more than scale."""
    # Times that have changed stay for now, as they tell the scale.
    rows = np.flatnonzero(_borne_out(group_workloads(trials), stamps, math.inf))
    timing, outdated = review(trials.take(rows), TRUSTING), 0
    if timing.parting:
        workload = trials.workload_ids()[rows]
        side = timing.trials.shape[timing.parting.column].codes
        is_current = side == side[_newest_rows(workload, stamps[rows], trials.ran[rows])]
        rows, outdated = rows[is_current], len(np.unique(workload[~is_current]))
        timing = review(trials.take(rows), TRUSTING)
    holds = _borne_out(timing.workloads, stamps[rows][timing.rows], MARGIN)
    return group_workloads(timing.workloads.trials.take(np.flatnonzero(holds))), outdated


def _newest_rows(workload: Indices, stamps: Floats, ran: Flags) -> Indices:
    """For each row, the last one of its workload that was timed."""
    order = np.lexsort((stamps, ran))[::-1]
    _, first, own = np.unique(workload[order], return_index=True, return_inverse=True)
    return order[first][own[np.argsort(order)]]


def _borne_out(workloads: Workloads, stamps: Floats, margin: float) -> Flags:
    """The rows of each configuration's newest log, and older ones whose time is within the margin of that log's."""
    config, log_time = workloads.config_of_trial, np.log(workloads.trials.time_us)
    is_newest = stamps == np.maximum.reduceat(stamps[workloads.order], workloads.starts[:-1])[config]
    newest = medians(np.where(is_newest, log_time, np.nan), config, len(workloads.rows))
    return is_newest | (np.abs(log_time - newest[config]) <= margin)


def _own_rows(source: SourceReport, results: list[ShapeResult], number: int, operator: str, device: str) -> Trials:
    """Under plain names for operator, device and file, so that nothing is read into them."""
    rows = np.flatnonzero(np.isin(source.workloads.workload_of_trial, [result.position for result in results]))
    own = source.workloads.trials.take(rows)
    shape = _in_use(own.shape)
    sizes = without_setup(shape, source.timing.parted_by)
    labels = {"operator": operator, "device": device or None, "source": f"run {number}"}
    return replace(
        own,
        shape={name: shape[name] for name in sizes},
        params=_in_use(own.params),
        dtype=own.dtype.compacted(),
        setup={name: column for name, column in shape.items() if name not in sizes},
        started_s=source.trial_stamps[rows],
        **{name: Column.constant(value, len(own)) for name, value in labels.items()},  # type: ignore[arg-type]
    )


def _in_use(columns: dict[str, Column]) -> dict[str, Column]:
    compacted = {name: column.compacted() for name, column in columns.items()}
    return {name: column for name, column in compacted.items() if column.levels}


def _merged(parts: list[Trials]) -> Trials | None:
    """None where the runs cannot be pooled."""
    try:
        return merge_trials(parts)
    except InputError:
        return None
