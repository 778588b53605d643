"""From AMD's counters to the vocabulary, with what is known of the GPU."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from attribution.readers.counters.cells import Columns, first_known, sum_of_known, with_values
from attribution.records.messages import Message
from attribution.records.profile import Profile, RawCounters
from attribution.records.trials import Floats
from hwmodel.amd import ACTIVE_CYCLES, Gpu, facts, work_out
from hwmodel.formulas import names_in
from hwmodel.vocabulary import CONTEXT, COUNTERS, describe

STALLS = ("dependency", "issue")
SLOW_CLOCK = 0.8  # of the rated one
USUAL_MATRIX_WORK = ("flops_fp16", "flops_bf16", "flops_fp32", "flops_fp64")


def with_counters(profile: Profile, others: Sequence[RawCounters]) -> Profile:
    """`others` are further passes over the same launches."""
    if profile.raw is None:
        return profile
    raw, passes = profile.raw, [profile.raw, *others]
    pooled = _pooled([each.counters for each in passes], len(profile))
    gpu = raw.gpu or (Gpu("gfx90a") if "tcc_ea_rdreq" in pooled else None)  # later chips call it TCC_EA0
    with np.errstate(all="ignore"):
        # A ratio is best taken within one run of the program, and the narrowest file is the likeliest to be one.
        by_width = sorted(passes, key=lambda each: len(each.counters)) if others else []
        worked = [work_out(each.counters, each.time_us, gpu) for each in by_width]
        figures = _pooled([raw.geometry, *worked, work_out(pooled, raw.time_us, gpu)], len(profile))
        labels = {"precision": _add_work(figures, raw.time_us), "top_stall": _add_stall(figures)}
        figures |= _totals(figures, raw.time_us, gpu)
    counters = with_values({name: _bounded(name, figures[name]) for name in (*COUNTERS, *CONTEXT) if name in figures})
    labels = {name: values for name, values in labels.items() if any(values)}
    return replace(
        profile,
        counters=counters,
        labels=labels,
        notes=[*raw.notes, *_notes(pooled, counters, gpu), *_slow_clock(profile.source, figures, raw)],
    )


def _pooled(tables: Sequence[dict[str, Floats]], launches: int) -> Columns:
    names = dict.fromkeys(name for table in tables for name in table)
    return Columns({name: first_known(*(table[name] for table in tables if name in table)) for name in names}, launches)


def _totals(figures: Columns, time_us: Floats, gpu: Gpu | None) -> dict[str, Floats]:
    cores, peak = np.full(len(time_us), gpu and gpu.cores, dtype=float), (gpu and gpu.dram_gb_per_s) or np.nan
    dram_bytes = figures["dram_read_bytes"] + figures["dram_write_bytes"]
    rate = dram_bytes / time_us / 1e3
    return {
        "dram_bytes": dram_bytes,
        "dram_gb_per_s": rate,
        "dram_util": rate / peak,
        "peak_dram_gb_per_s": np.where(np.isnan(rate), np.nan, peak),
        "l1_util": np.fmax(figures["l1_cache_util"], figures["lds_util"]),
        "cores": cores,
        "active_cores": np.minimum(figures["blocks"], cores),
    }


def _add_work(figures: Columns, time_us: Floats) -> list[str | None]:
    """Adds the FLOPs, unless some may have gone uncounted, and returns the roof that most of them fall under."""
    work = {name.removeprefix("flops_"): values for name, values in figures.items() if name.startswith("flops_")}
    if not work:
        return []
    matrix = sum_of_known(figures.unknown, *(values for name, values in work.items() if "vector" not in name))
    vector = [figures[f"flops_vector_fp{bits}"] for bits in (16, 32, 64)]
    none_found = sum(figures[name] for name in USUAL_MATRIX_WORK) == 0
    no_matrix = (figures["matrix_util"] == 0) | (none_found & np.isnan(figures["matrix_util"]))
    counted = (matrix > 0) | (no_matrix & ((sum_of_known(*vector) > 0) | (sum(vector) == 0)))
    total = np.where(counted, sum_of_known(*work.values()), np.nan)
    figures |= {"flops": total, "gflops": total / time_us / 1e3}
    return _largest(work, total > 0)


def _add_stall(figures: Columns) -> list[str | None]:
    stalls = {reason: figures[f"stall_{reason}"] for reason in STALLS}
    figures["stall_share"] = np.maximum(*stalls.values())
    return _largest(stalls, figures["stall_share"] > 0)


def _largest(parts: dict[str, Floats], known: np.ndarray) -> list[str | None]:
    names, largest = list(parts), np.nan_to_num(list(parts.values())).argmax(axis=0)
    return [names[at] if is_known else None for at, is_known in zip(largest.tolist(), known.tolist(), strict=True)]


def _bounded(name: str, values: Floats) -> Floats:
    """Counters of separate runs can put a share past its ends. Only traffic from the last cache may pass its peak."""
    return values.clip(0, 1 if describe(name).unit == "share" and name != "dram_util" else None)


def _notes(counted: Columns, counters: dict[str, Floats], gpu: Gpu | None) -> Iterator[Message]:
    needs_gpu = {ACTIVE_CYCLES, "tcc_ea0_rdreq", "tcc_ea_rdreq", "fetch_size", "fetchsize"} & counted.keys()
    target = facts().targets.get(gpu.target) if gpu else None
    if needs_gpu and not (gpu and gpu.name):
        yield Message("amd.no_gpu")
    elif gpu and needs_gpu and not target:
        yield Message("amd.other_target", target=gpu.target, known=list(facts().targets))
    elif gpu and "dram_write_bytes" in counters and "dram_read_bytes" not in counters:
        reads = next(each for each in facts().formulas if each.name == "dram_read_bytes" and each.holds_on(gpu))
        lacking = [f"{name.upper()}_sum" for name in sorted(names_in(reads.formula) - counted.keys())]
        yield Message("amd.no_reads", target=gpu.target, counters=lacking)
    if target and target.engines and "dram_bytes" in counters:
        yield Message("amd.last_cache")


def _slow_clock(file: str, figures: Columns, raw: RawCounters) -> Iterator[Message]:
    """Or a unit that is always busy would seem to contradict a point far below its roof."""
    known = np.isfinite(figures["clock_mhz"] * raw.time_us)
    if raw.gpu and raw.gpu.clock_mhz and known.any():
        clock = float(np.average(figures["clock_mhz"][known], weights=raw.time_us[known]))
        if clock < SLOW_CLOCK * raw.gpu.clock_mhz:
            yield Message("amd.slow_clock", file=file, clock=round(clock / 100) * 100, rated=round(raw.gpu.clock_mhz))
