"""Two steps side by side, in rows that add up to the change in time."""

import math
from collections import defaultdict
from typing import NamedTuple

from attribution.journey import counters
from attribution.journey.groups import Group, IterationWork, rows_of
from attribution.journey.headlines import pair_headline
from attribution.journey.labels import row_label
from attribution.journey.matching import Match, match
from attribution.journey.measured import MeasuredStep
from attribution.journey.names import short_name
from attribution.journey.ranks import straggler
from attribution.journey.report import Change, ChangeKind, Comparison, Outcome, Subtotal, Timer
from attribution.journey.timing import COMMUNICATION, UNEXPLAINED, IterationPart, common_timer
from attribution.records.messages import Message
from attribution.timing import noise
from attribution.timing.steady import Time

FEWER = 0.9  # launches must fall by more than rounding does for a fusion
WITH_COUNTERS = 30  # rows, the largest changes first
NOT_FUSIONS = ("name", "operator", "kind of work")
OTHER_TIMERS = IterationPart("unexplained", Message("part.other_timers"))


class Judgement(NamedTuple):
    speedup: float | None = None
    outcome: Outcome | None = None
    noise: float = 0


def compare(before: MeasuredStep, after: MeasuredStep) -> Comparison:
    timer = common_timer(before.timing, after.timing)
    judged = judge(before.timing.times[timer], after.timing.times[timer]) if timer else Judgement()
    # The same rank on both sides: the one that holds up the slower step.
    slower = before if (judged.speedup or 1) > 1 else after
    rank = slower.rank
    before, after = before.on(rank), after.on(rank)
    rank = rank if before.rank == after.rank and max(len(before.ranks), len(after.ranks)) > 1 else None
    both = before.step.step_us is not None and after.step.step_us is not None
    totals = [side.step.step_us if both else side.step.kernel_us for side in (before, after)]
    changes = _changes(before, after, timer) if timer else []
    if both and (timer is None or {before.timing.timer, after.timing.timer} != {timer}):
        rests = [
            (total or 0) - (side.timing.times[timer].us if timer else 0)
            for total, side in zip(totals, (before, after), strict=True)
        ]
        changes.append(Change(*OTHER_TIMERS, rests[0], rests[1]))
    blamed = rank if straggler(slower.ranks) else None
    headline = pair_headline(before, after, timer, judged.speedup, judged.outcome, changes, blamed)
    subtotals = _subtotals(changes, is_one_step=after.position - before.position == 1)
    head = before.position, after.position, headline, timer, totals[0], totals[1]
    return Comparison(*head, judged.speedup, judged.outcome, judged.noise, changes, subtotals, rank=rank)


def judge(before: Time, after: Time, tried: int = 1) -> Judgement:
    """`tried` is the number of such pairs that are looked at."""
    errors = (0 if math.isnan(before.se) else before.se, 0 if math.isnan(after.se) else after.se)
    verdict, limits = noise.judge((max(before.us, after.us), min(before.us, after.us)), errors, tried, None)
    outcome: Outcome = "within_noise" if verdict == "within_noise" else "faster" if after.us < before.us else "slower"
    return Judgement(before.us / after.us, outcome, math.expm1(limits.threshold))


def _changes(before: MeasuredStep, after: MeasuredStep, timer: Timer) -> list[Change]:
    if (before.work is None) != (after.work is None):
        return [Change(*UNEXPLAINED, before.timing.times[timer].us, after.timing.times[timer].us)]
    rows = _operator_rows(before.work, after.work) if before.work and after.work else []
    parts = [side.timing.parts_of(timer) for side in (before, after)]
    others = [Change(*part, parts[0].get(part, 0), parts[1].get(part, 0)) for part in parts[0] | parts[1]]
    if before.work and after.work:
        others = [
            _communication(row, before.work, after.work) if row.label == COMMUNICATION.label else row for row in others
        ]
    rounding = 1e-9 * before.timing.times[timer].us
    return _largest_first([*rows, *(row for row in others if max(abs(row.before_us), abs(row.after_us)) > rounding)])


def _largest_first(changes: list[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: (-abs(change.delta_us), *map(short_name, change.before or change.after)))


def _operator_rows(before: IterationWork, after: IterationWork) -> list[Change]:
    matches = sorted(match(before, after), key=lambda found: -abs(_time(found.after) - _time(found.before)))
    return [_row(found, before, after, place < WITH_COUNTERS) for place, found in enumerate(matches)]


def _time(groups: list[Group]) -> float:
    return sum(group.time_us for group in groups)


def _row(found: Match, before: IterationWork, after: IterationWork, with_counters: bool) -> Change:
    old, new = (sorted(side, key=lambda group: (-group.time_us, group.name)) for side in (found.before, found.after))
    old_rows, new_rows = rows_of(old), rows_of(new)
    launches = before.launches_of(old_rows), after.launches_of(new_rows)
    resolution = max(work.profile.resolution_us or 0 for work in (before, after))
    return Change(
        _kind(found, *launches),
        row_label([group.name for group in old], [group.name for group in new], found.rule),
        _time(old),
        _time(new),
        [group.name for group in old],
        [group.name for group in new],
        *launches,
        matched_by=found.rule,
        before_kernels=before.kernels_of(old_rows),
        after_kernels=after.kernels_of(new_rows),
        hardware=counters.hardware_change(before, old_rows, after, new_rows) if with_counters else None,
        below_resolution=0 < abs(_time(new) - _time(old)) <= resolution,
    )


def _kind(found: Match, before_launches: float, after_launches: float) -> ChangeKind:
    if not (found.before and found.after):
        return "gone" if found.before else "new"
    fewer = after_launches < FEWER * before_launches if before_launches else len(found.after) < len(found.before)
    renamed = {group.short_name for group in found.before} != {group.short_name for group in found.after}
    return "fused" if fewer and renamed and found.rule not in NOT_FUSIONS else "changed"


def _communication(row: Change, before: IterationWork, after: IterationWork) -> Change:
    old, new = (work.kernels_of(work.communication) for work in (before, after))
    return Change(
        *COMMUNICATION,
        row.before_us,
        row.after_us,
        [kernel.name for kernel in old],
        [kernel.name for kernel in new],
        before.launches_of(before.communication),
        after.launches_of(after.communication),
        before_kernels=old,
        after_kernels=new,
    )


def _subtotals(changes: list[Change], is_one_step: bool) -> list[Subtotal]:
    sums: dict[Message, float] = defaultdict(float)
    for change in changes:
        sums[_subtotal_of(change, is_one_step)] += change.delta_us
    return [Subtotal(label, delta) for label, delta in sorted(sums.items(), key=lambda item: item[1]) if delta]


def _subtotal_of(change: Change, is_one_step: bool) -> Message:
    if change.kind == "fused" and not is_one_step:
        return Message("part.fused_and_changed")
    if change.kind == "changed" and change.before:
        return Message("part.faster" if change.delta_us < 0 else "part.slower")
    return Message(f"part.{change.kind}") if change.kind in ("fused", "new", "gone") else change.label
