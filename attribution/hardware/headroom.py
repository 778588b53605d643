"""How far the best is from its roof, and what that figure rests on."""

from collections.abc import Iterator

from attribution.hardware.buffers import KIB
from attribution.hardware.case import Case
from attribution.hardware.launches import Counters
from attribution.hardware.points import locate
from attribution.records.messages import Message, paragraph, variant
from attribution.records.roofline import Point
from hwmodel.thresholds import THRESHOLDS
from hwmodel.work import Fact

LAUNCH_US = 1  # no launch takes less, so a roof below it promises headroom that is not there


def ideal_point(case: Case, best: Point | None) -> Point | None:
    """The best against the least bytes and on the log's timer, so that its roof holds for any kernel."""
    if not (best and case.cost and case.machine.device) or missing_fact(case):
        return None
    if best.basis == "measured" or case.after.counters.labels:
        time_us = best.time_us if case.relative_time else case.after.time_us
        best, _ = locate(best.label, Counters(), case.machine, case.cost, time_us)
    return best if best.share_of_roof and best.share_of_roof <= THRESHOLDS["above_roof"] else None


def missing_fact(case: Case) -> Fact | None:
    """What to ask for, where one answer would give a roof."""
    device = case.machine.device
    if not (device and device.gflops) or case.relative_time or case.missing == "sizes":
        return None
    needless = case.missing == "dtype" and case.cost and case.cost.least_bytes and case.machine.peak(case.cost.matrix)
    return None if needless else case.missing


def headroom(case: Case, ideal: Point | None, is_disputed: bool) -> Message | None:
    """`is_disputed`: the counters disagree with the times, so no advice may rest on them."""
    if ideal and ideal.share_of_roof:
        stride = Message("hardware.if_unit_stride") if case.cost and "unit_stride" in case.cost.assumed else None
        return paragraph([_under_roof(case, ideal, ideal.share_of_roof), stride])
    verdict = case.after.verdict
    if not (verdict and verdict.load) or verdict.is_partial or missing_fact(case):
        return None
    if is_disputed:
        return Message("bottleneck.disputed", unit=verdict.title, load=verdict.load)
    return paragraph([Message("bottleneck.busy", unit=verdict.title, load=verdict.load), verdict.headroom])


def assumptions(case: Case, ideal: Point | None) -> Iterator[Message]:
    """What was taken for granted, which lower roof the best may be under, and which roof is missing."""
    device, dtypes, cost = case.machine.device, case.machine.dtypes, case.cost
    if not (device and device.gflops):
        return
    if cost is None:
        yield from [Message("fact.sizes_step")] if case.missing == "sizes" and not case.after.counters.values else []
        return
    yield from (Message(f"roofs.assumes_{name}") for name in cost.assumed)
    peak = case.machine.peak(cost.matrix)
    if peak and cost.matrix and ideal and ideal.gflops and ideal.attainable_gflops:
        for code, lower in case.machine.lower_roofs.items():
            if ideal.gflops / THRESHOLDS["above_roof"] <= lower.gflops < ideal.attainable_gflops:
                yield Message(code, roof=peak.title, peak=lower.gflops)
    elif dtypes.precisions and not peak:
        yield Message("hardware.no_peak", dtype=dtypes.precisions[0].upper(), device=device.name)


def _under_roof(case: Case, ideal: Point, share: float) -> Message:
    if ideal.time_us and ideal.time_us * share < LAUNCH_US:
        return Message("hardware.below_launch", time=ideal.time_us * share)
    figures = {"share": share, "roof": ideal.attainable_gflops, "left": max(1 / share, 1)}
    device, cost = case.machine.device, case.cost
    if ideal.bound == "compute":
        peak = case.machine.peak(cost.matrix) if cost else None
        is_tf32 = peak and peak.title == "TF32"
        return Message(variant("hardware.compute_roof", tf32=is_tf32), **figures)
    if cost and "even_routing" in cost.assumed:
        return Message("hardware.memory_roof_routed", **figures)
    fits = device and cost and (cost.least_bytes or 0) <= (device.l2_mib or 0) * KIB * KIB
    return Message(variant("hardware.memory_roof", cached=fits), **figures)
