"""One launch of any Nsight Compute export, with its metrics under their raw names and in base units."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from attribution.readers.counters.cells import number
from attribution.records.units import PREFIXES, conversion
from hwmodel.counter_names import ACTIVE, ELAPSED

PER_CYCLE = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum.per_cycle_elapsed"
PEAK_FMA = "sm__sass_thread_inst_executed_op_{}fma_pred_on.sum.peak_sustained"

# The details page and the text show labels in place of names.
LABELS = {
    "duration": "gpu__time_duration.sum",
    "elapsed cycles": "gpc__cycles_elapsed.max",
    "sm active cycles": "sm__cycles_active.avg",
    "sm frequency": "gpc__cycles_elapsed.avg.per_second",
    "dram frequency": "dram__cycles_elapsed.avg.per_second",
    "memory frequency": "dram__cycles_elapsed.avg.per_second",
    "compute (sm) throughput": "sm__throughput" + ELAPSED,
    "compute (sm) [%]": "sm__throughput" + ELAPSED,
    "sm [%]": "sm__throughput" + ELAPSED,
    "memory throughput": "gpu__compute_memory_throughput" + ELAPSED,
    "memory [%]": "gpu__compute_memory_throughput" + ELAPSED,
    "dram throughput": "gpu__dram_throughput" + ELAPSED,
    "sol fb": "gpu__dram_throughput" + ELAPSED,
    "sol dram": "gpu__dram_throughput" + ELAPSED,
    "l2 cache throughput": "lts__throughput" + ELAPSED,
    "sol l2": "lts__throughput" + ELAPSED,
    "sol l2 cache": "lts__throughput" + ELAPSED,
    "l1/tex cache throughput": "l1tex__throughput" + ACTIVE,
    "sol tex": "l1tex__throughput" + ACTIVE,
    "sol l1/tex cache": "l1tex__throughput" + ACTIVE,
    "dram bandwidth": "dram__bytes.sum.per_second",
    "theoretical dram bytes accessible": "dram__bytes.sum.peak_sustained",
    "issue slots busy": "sm__inst_issued" + ELAPSED,
    "executed instructions": "smsp__inst_executed.sum",
    "l1/tex hit rate": "l1tex__t_sector_hit_rate.pct",
    "l2 hit rate": "lts__t_sector_hit_rate.pct",
    "local memory spilling requests": "derived__local_spilling_requests",
    "warp cycles per issued instruction": "smsp__average_warp_latency_per_inst_issued.ratio",
    "grid size": "launch__grid_size",
    "block size": "launch__block_size",
    "registers per thread": "launch__registers_per_thread",
    "dynamic shared memory per block": "launch__shared_mem_per_block_dynamic",
    "static shared memory per block": "launch__shared_mem_per_block_static",
    "# sms": "launch__sm_count",
    "waves per sm": "launch__waves_per_multiprocessor",
    "theoretical occupancy": "sm__maximum_warps_per_active_cycle_pct",
    "achieved occupancy": "sm__warps_active" + ACTIVE,
    **{f"theoretical predicated-on {kind}fma thread instructions executed": PEAK_FMA.format(kind) for kind in "fdh"},
    **{
        f"predicated-on {kind}{step} thread instructions executed per cycle": PER_CYCLE.format(kind + step)
        for kind in "fdh"
        for step in ("add", "mul", "fma")
    },
}
# How the tool's advice words each stall reason.
_STALLS = {
    "long_scoreboard": "dependency on a l1tex",
    "short_scoreboard": "dependency on a mio",
    "barrier": "cta barrier",
    "wait": "fixed latency",
    "mio_throttle": "mio (memory input/output) instruction queue",
    "lg_throttle": "local and global",
    "math_pipe_throttle": "execution pipe",
    "membar": "memory barrier",
    "no_instruction": "fetch an instruction",
}
_STALL = re.compile(r"spends ([\d.]+) cycles being stalled ([^.]{0,160})")
_PIPE = re.compile(
    r"(alu|fma|fp64|tensor|shared)[^.]{0,12} is the highest-utilized pipeline \(([\d.]+)%\)( based on elapsed)?"
)
_SUB_PIPE = re.compile(r"dominated by its (alu|fma|fp64|tensor)")
_DECIMAL_COMMA = re.compile(r"\d,(\d{1,2}|\d{4,})$")


@dataclass
class Launch:
    name: str
    id: str | None = None
    calls: int = 1
    metrics: dict[str, float] = field(default_factory=dict)

    def add(self, label: str, unit: str, value: float) -> None:
        label = label.lower()
        if label == "memory throughput" and unit != "%":
            label = "dram bandwidth"
        self.metrics.setdefault(LABELS.get(label, label), value * unit_scale(unit))

    def add_advice(self, advice: str) -> None:
        """Outside the raw page, stalls and pipes appear only in the tool's own advice."""
        advice = " ".join(advice.lower().split())
        for cycles, wording in _STALL.findall(advice):
            reason = next((reason for reason, words in _STALLS.items() if words in wording), None)
            if reason:
                self.add(f"smsp__average_warps_issue_stalled_{reason}_per_issue_active.ratio", "", number(cycles))
        for named, share, of_elapsed in _PIPE.findall(advice):
            for pipe in _SUB_PIPE.findall(advice) if named == "shared" else [named]:
                self.add(f"sm__pipe_{pipe}_cycles_active{ELAPSED if of_elapsed else ACTIVE}", "%", number(share))


@lru_cache(maxsize=256)
def unit_scale(unit: str) -> float:
    """To bytes, seconds and hertz. Units change from row to row and from launch to launch."""
    above, _, below = unit.strip().lower().replace("second", "s").partition("/")
    prefixed = re.fullmatch(r"([kmgtp])(byte|hz|cycle|sector|inst)", above)
    scale = PREFIXES[prefixed[1]] if prefixed else conversion(above, "s") or 1
    return scale / (conversion(below, "s") or 1)


def has_decimal_commas(cells: Iterable[str]) -> bool:
    return any(map(_DECIMAL_COMMA.search, cells))


def grouped_number(cell: str, decimal_commas: bool) -> float:
    """The tool groups thousands as the user's locale does."""
    if decimal_commas and cell.count(",") < 2:
        cell = cell.replace(".", "").replace(",", ".")
    return number(re.sub(r"[,\s']", "", cell))
