"""Findings about the hardware, each with its evidence and a next step."""

from collections.abc import Iterator

from attribution.hardware.bottleneck import has_cube, idle_cores, unit_name
from attribution.hardware.case import Case, Side
from attribution.hardware.display import count_of_cores
from attribution.hardware.launches import Counters
from attribution.records.findings import Finding
from attribution.records.messages import Message, Text, paragraph, variant
from attribution.records.roofline import Point
from hwmodel.thresholds import THRESHOLDS
from hwmodel.tiles import WARP_THREADS


def kernel_findings(kernel: Text, counters: Counters, point: Point | None) -> Iterator[Finding]:
    """About one kernel: the best, or one with a name."""
    if idle := idle_cores(counters):
        cores = count_of_cores(counters["cores"], counters.core_kind)
        gain = counters["cores"] / max(counters["active_cores"], 1)
        text = Message("alert.idle_cores", kernel=kernel, idle=idle, cores=cores, gain=gain)
        yield Finding("idle_cores", "warning", text, Message("alert.more_blocks"))
    if any(counters[name] > 0 for name in ("spills", "spill_requests", "scratch_bytes")):
        yield _spill(kernel, counters)
    if saturated := _saturated(kernel, counters, point):
        yield saturated
    if point and point.gflops and point.attainable_gflops and (point.share_of_roof or 0) > THRESHOLDS["above_roof"]:
        code = variant("alert.above_roof", of_memory=point.bound == "memory")
        text = Message(code, kernel=kernel, rate=point.gflops, roof=point.attainable_gflops)
        yield Finding("above_roof", "warning", text, Message("alert.check_roof"), point.basis)


def case_findings(case: Case, best: Point | None) -> Iterator[Finding]:
    yield from kernel_findings(Message("alert.the_best"), case.after.counters, best)
    if not case.after.counters.has("active_cores"):
        yield from _few_tiles(case)
    for name, side in (("baseline", case.before), ("best", case.after)):
        if side:
            yield from _wrong_launch(name, side)
            yield from () if case.relative_time else _wrong_time(name, side)
    if case.before:
        contradictions = list(_contradictions(case, case.before.counters, case.after.counters))
        yield from _shift(case.before, case.after, is_disputed=bool(contradictions))
        yield from contradictions


def _spill(kernel: Text, counters: Counters) -> Finding:
    if counters["spills"] > 0:
        text = Message("alert.spills", kernel=kernel, count=round(counters["spills"]))
    elif counters["spill_requests"] > 0:
        text = Message("alert.spill_requests", kernel=kernel, requests=counters.shown("spill_requests"))
    else:
        text = Message("alert.scratch", kernel=kernel, bytes=counters["scratch_bytes"])
    return Finding("register_spill", "warning", text, Message("alert.fewer_values"))


def _saturated(kernel: Text, counters: Counters, point: Point | None) -> Finding | None:
    share, modelled = counters["dram_util"], not counters.has("dram_util")
    if modelled and point and point.bound == "memory":
        share = point.share_of_roof or 0
    if not THRESHOLDS["bandwidth_saturated"] <= share <= THRESHOLDS["above_roof"]:
        return None
    basis = point.basis if modelled and point else "measured"
    if basis == "modelled":
        text = Message("alert.bandwidth_modelled", kernel=kernel, share=share)
    else:
        text = Message("alert.bandwidth", kernel=kernel, share=share)
    return Finding("bandwidth_saturated", "info", text, Message("alert.fewer_bytes"), basis)


def _few_tiles(case: Case) -> Iterator[Finding]:
    if not (case.gemm and case.cores and case.counts_blocks) or case.after.splits_unknown_ways:
        return
    tiles = case.after.tiling.tiles(case.gemm)
    if tiles <= (1 - THRESHOLDS["idle_cores"]) * case.cores:
        cores = count_of_cores(case.cores, case.core_kind)
        text = Message("alert.few_tiles", count=int(tiles), idle=case.cores - int(tiles), cores=cores)
        yield Finding("idle_cores", "info", text, Message("alert.split_or_batch"), "modelled")


def _wrong_launch(name: str, side: Side) -> Iterator[Finding]:
    """Blocks may have more warps than asked for, as producers, but never fewer."""
    warps, threads = side.tiling.warps, side.counters["threads_per_block"]
    if threads < warps * WARP_THREADS:
        text = Message(f"alert.wrong_launch_{name}", warps=warps, threads=threads)
        yield Finding("inconsistent_counters", "warning", text, Message(f"alert.attach_{name}"))


def _wrong_time(name: str, side: Side) -> Iterator[Finding]:
    logged, profiled = side.time_us, side.counters.time_us
    if not (logged and profiled):
        return
    if max(logged, profiled) > THRESHOLDS["other_kernel"] * min(logged, profiled) + THRESHOLDS["launch_overhead_us"]:
        text = Message(f"alert.wrong_time_{name}", logged=logged, profiled=profiled)
        yield Finding("inconsistent_counters", "warning", text, Message("alert.check_profile"))


def _shift(before: Side, after: Side, is_disputed: bool) -> Iterator[Finding]:
    old, new = before.verdict, after.verdict
    if old and new and old.bottleneck and new.bottleneck and old.bottleneck != new.bottleneck:
        text = Message("alert.shift", old=old.title, new=new.title)
        yield Finding(
            "bottleneck_shift", "info", paragraph([text, new.evidence]), None if is_disputed else new.headroom
        )


def _contradictions(case: Case, old: Counters, new: Counters) -> Iterator[Finding]:
    limit, speedup = THRESHOLDS["contradiction"], case.speedup
    if speedup is None:
        return
    if old.time_us and new.time_us:
        if speedup > limit and new.time_us > old.time_us:
            text = Message("alert.profiles_slower", speedup=speedup, old=old.time_us, new=new.time_us)
            yield Finding("inconsistent_counters", "warning", text, Message("alert.check_swapped"))
    elif old["gflops"] > 0 and new["gflops"] > 0 and not (old.time_us or new.time_us):
        rise = new["gflops"] / old["gflops"]
        if not 1 / limit < rise / speedup < limit:
            text = Message("alert.rates_disagree", rise=rise, old=old["gflops"], new=new["gflops"], speedup=speedup)
            text = paragraph([text, _against_peak(case, new) or _against_use(old, new, rise)])
            yield Finding("inconsistent_counters", "warning", text, Message("alert.remeasure"))


def _against_peak(case: Case, counters: Counters) -> Message | None:
    roof, rate, busy = case.machine.peak(matrix=True), counters["gflops"], counters["matrix_util"]
    peak = roof.gflops if roof else None
    if not peak or not busy > THRESHOLDS["contradiction"] * rate / peak:
        return None
    code = variant("alert.against_peak", cube=has_cube(counters))
    return Message(code, rate=rate, share=rate / peak, peak=peak, busy=busy)


def _against_use(old: Counters, new: Counters, rise: float) -> Message | None:
    """FLOP/s are a share of one peak, so they go as the matrix unit's utilisation does."""
    limit, before, after = THRESHOLDS["contradiction"], old["matrix_util"], new["matrix_util"]
    if not (before > 0 and after > 0) or 1 / limit < after / before / rise < limit:
        return None
    unit = unit_name(new, "matrix_util")
    return Message("alert.against_use", unit=unit, change=after / before, old=before, new=after)
