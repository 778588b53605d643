"""The regression gate. It passes only what was measured within the limit."""

import math
from collections.abc import Iterator

from attribution.journey.comparison import judge
from attribution.journey.headlines import verdict
from attribution.journey.labels import speed, timer_name
from attribution.journey.measured import MeasuredStep
from attribution.journey.report import Comparison, Gate, Timer
from attribution.records.messages import Message, paragraph
from attribution.timing.steady import Time


def gate_of(limit: float, first: MeasuredStep, last: MeasuredStep, whole: Comparison | None) -> Gate:
    if whole is None or whole.timer is None or whole.speedup is None:
        return Gate(False, Message("target.gate_incomparable"))
    said = {
        "verdict": verdict(first.title, last.title, whole.speedup),
        "timer": timer_name(whole.timer),
        "allowed": f"{limit * 100:g}%",
    }
    if is_over(limit, whole.speedup):
        if whole.outcome == "within_noise":
            return Gate(False, _hidden_by_noise(first, last, whole, said), undecided=True)
        return Gate(False, Message("target.gate_over", **said))
    if doubt := next(_doubts(limit, first, last, whole.timer, whole.outcome == "faster"), None):
        return Gate(False, paragraph([Message("target.gate_disputed", **said), doubt]), undecided=True)
    return Gate(True, Message("target.gate_within", **said))


def is_over(limit: float, speedup: float) -> bool:
    return round(1 / speedup - 1, 9) > limit


def _hidden_by_noise(first: MeasuredStep, last: MeasuredStep, whole: Comparison, said: dict[str, object]) -> Message:
    """More repeats help only where they are the trouble, and not the drift between two runs."""
    assert whole.timer
    exact = judge(Time(first.timing.times[whole.timer].us), Time(last.timing.times[whole.timer].us))
    if exact.outcome == "within_noise":
        advice = Message("target.raise_limit", noise=exact.noise)
    else:
        advice = Message("target.record_latencies" if whole.timer == "unprofiled" else "target.record_iterations")
    return paragraph([Message("target.gate_undecided", noise=whole.noise, **said), advice])


def _doubts(limit: float, first: MeasuredStep, last: MeasuredStep, timer: Timer, is_faster: bool) -> Iterator[Message]:
    """Other measures of the same two steps that are over the limit, and beyond their noise."""
    for key, after in last.timing.other_measures.items():
        if key[0] == timer and (slower := _slowdown(limit, first.timing.other_measures.get(key), after)):
            yield Message(f"target.doubt_{key[1]}", speed=slower)
    size = (last.work and last.work.profile.world_size) or math.inf
    ranks = [rank for rank in first.ranks if rank is not None and rank < size and len(first.ranks) > 1]
    if missing := [rank for rank in ranks if rank not in last.ranks]:
        yield Message("target.doubt_missing", step=last.title, ranks=missing, count=len(missing))
    elif not is_faster:  # else a slower rank has taken work from the slowest
        for rank in ranks:
            before, now = (side.ranks[rank].timing.times.get(timer) for side in (first, last))
            if slower := _slowdown(limit, before, now, tried=len(ranks)):
                yield Message("target.doubt_rank", rank=rank, speed=slower)


def _slowdown(limit: float, before: Time | None, after: Time | None, tried: int = 1) -> Message | None:
    if not (before and after and before.us > 0 and is_over(limit, before.us / max(after.us, before.us))):
        return None
    return speed(before.us / after.us) if judge(before, after, tried).outcome == "slower" else None
