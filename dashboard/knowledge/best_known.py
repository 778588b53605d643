"""The best known configuration of each shape: with the newest toolchain that ran it, and with each recent one."""

from datetime import UTC, datetime

import msgspec

from attribution.journey.problems import tuned_problem
from attribution.models.conditions import is_number
from attribution.records.identity import workload_key
from attribution.records.toolchain import Toolchain, changed_tools, show_toolchain
from attribution.records.values import identity
from dashboard.knowledge.models import BestKnown, Knowledge, Sighting
from dashboard.knowledge.shape_results import ShapeResult, grouped
from dashboard.knowledge.standing import Measurement, Trialbook
from dashboard.runs.options import to_json

MOST_HISTORY, MOST_TOOLCHAINS = 20, 8


def recent_toolchains(book: Trialbook) -> list[Toolchain]:
    """The newest first, and none unless some differ."""
    found: list[Toolchain] = []
    for source in book.sources:
        if source.tools and len(found) < MOST_TOOLCHAINS and source.tools not in found:
            found.append(source.tools)
    return found if any(changed_tools(one, other) for one in found for other in found) else []


def best_known(knowledge: Knowledge, results: list[ShapeResult], book: Trialbook) -> list[BestKnown]:
    """`results` is newest first. A shape on which nothing ever ran has no row."""
    by_shape = sorted(grouped(results, lambda result: result.shape.place).values(), key=_order)
    by_shape = [own for own in by_shape if any(result.best_us is not None for result in own)]
    rows = [_row(knowledge, position, own, book, {}) for position, own in enumerate(by_shape)]
    for tools in recent_toolchains(book):
        for position, own in enumerate(by_shape):
            if any(result.source.tools == tools and result.source in book.sources for result in own):
                fitting = [result for result in own if not changed_tools(tools, result.source.tools)]
                rows.append(_row(knowledge, position, fitting, book, tools))
    return rows


def _order(results: list[ShapeResult]) -> tuple[object, ...]:
    shape = results[-1].shape
    return shape.scope.dtype, [(0, v, "") if is_number(v) else (1, 0, identity(v)) for v in shape.sizes.values()]


def _row(
    knowledge: Knowledge, position: int, results: list[ShapeResult], book: Trialbook, tools: Toolchain
) -> BestKnown:
    best, warning = book.standing(results, tools)
    shape = results[-1].shape
    history = [
        _best_sighting(best) if best and result is best.result else _sighting(result)
        for place, result in enumerate(results)
        if place < MOST_HISTORY or (best and result is best.result)
    ]
    time_us = best.time_us if best and not best.result.source.timing.relative_time else None
    return BestKnown(
        knowledge=knowledge,
        toolchain=show_toolchain(tools),
        position=position,
        key=workload_key(shape.sizes, dtype=shape.dtype),
        label=shape.label,
        dtype=shape.dtype,
        history=to_json(history),
        warning=warning,
        problem=tuned_problem(knowledge.operator.name, shape.sizes, shape.dtype) if time_us else "",
        time_us=time_us,
    )


def _sighting(result: ShapeResult) -> Sighting:
    source, date = result.source, f"{datetime.fromtimestamp(result.stamp, UTC):%Y-%m-%d}"
    time = "" if result.best_us is None else source.timing.show(result.best_us)
    params = msgspec.json.decode(result.best_params)
    return Sighting(str(source.report.run_id), date, result.key, time, params, toolchain=show_toolchain(source.tools))


def _best_sighting(best: Measurement) -> Sighting:
    """It stands for its run, whose own winner may have fallen since."""
    time = best.result.source.timing.show(best.time_us)
    return msgspec.structs.replace(_sighting(best.result), time=time, params=best.params, best=True)
