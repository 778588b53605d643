"""From the names that tables and profilers give their counters to the vocabulary."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodel.vocabulary import COUNTERS, describe

Floats = NDArray[np.float64]
SECTOR_BYTES = 32
ELAPSED = ".avg.pct_of_peak_sustained_elapsed"
ACTIVE = ".avg.pct_of_peak_sustained_active"


class Translation(NamedTuple):
    name: str
    scale: float | None  # None for a share whose column does not say whether it is a percentage


# Nsight Compute metrics in base units. Where two give one counter, the first wins.
NSIGHT_METRICS = {
    "smsp__inst_executed.sum": Translation("instructions", 1),
    "sm__inst_executed.sum": Translation("instructions", 1),
    "sm__inst_executed_pipe_tensor.sum": Translation("matrix_instructions", 1),
    "dram__bytes.sum": Translation("dram_bytes", 1),
    "dram__bytes_read.sum": Translation("dram_read_bytes", 1),
    "dram__bytes_write.sum": Translation("dram_write_bytes", 1),
    "dram__bytes_op_read.sum": Translation("dram_read_bytes", 1),
    "dram__bytes_op_write.sum": Translation("dram_write_bytes", 1),
    "dram__sectors_read.sum": Translation("dram_read_bytes", SECTOR_BYTES),
    "dram__sectors_write.sum": Translation("dram_write_bytes", SECTOR_BYTES),
    "dram__bytes.sum.per_second": Translation("dram_gb_per_s", 1e-9),
    "lts__t_bytes.sum": Translation("l2_bytes", 1),
    "lts__t_sectors.sum": Translation("l2_bytes", SECTOR_BYTES),
    "l1tex__t_bytes.sum": Translation("l1_bytes", 1),
    "l1tex__t_sectors.sum": Translation("l1_bytes", SECTOR_BYTES),
    "lts__t_sector_hit_rate.pct": Translation("l2_hit_rate", 0.01),
    "l1tex__t_sector_hit_rate.pct": Translation("l1_hit_rate", 0.01),
    "derived__local_spilling_requests": Translation("spill_requests", 1),
    "launch__grid_size": Translation("blocks", 1),
    "launch__block_size": Translation("threads_per_block", 1),
    "launch__waves_per_multiprocessor": Translation("waves", 1),
    "launch__registers_per_thread": Translation("registers", 1),
    "launch__sm_count": Translation("cores", 1),
    "device__attribute_multiprocessor_count": Translation("cores", 1),
    "sm__cycles_elapsed.avg.per_second": Translation("clock_mhz", 1e-6),
    "gpc__cycles_elapsed.avg.per_second": Translation("clock_mhz", 1e-6),
    "sm__maximum_warps_per_active_cycle_pct": Translation("theoretical_occupancy", 0.01),
    "smsp__average_warp_latency_per_inst_issued.ratio": Translation("cycles_per_issue", 1),
    "sm__warps_active" + ACTIVE: Translation("occupancy", 0.01),
    "sm__throughput" + ELAPSED: Translation("compute_util", 0.01),
    "gpu__compute_memory_throughput" + ELAPSED: Translation("memory_util", 0.01),
    "gpu__dram_throughput" + ELAPSED: Translation("dram_util", 0.01),
    "dram__throughput" + ELAPSED: Translation("dram_util", 0.01),
    "lts__throughput" + ELAPSED: Translation("l2_util", 0.01),
    "lts__t_sectors" + ELAPSED: Translation("l2_util", 0.01),
    "l1tex__throughput" + ELAPSED: Translation("l1_util", 0.01),
    "l1tex__throughput" + ACTIVE: Translation("l1_util", 0.01),
    "sm__pipe_tensor_cycles_active" + ELAPSED: Translation("matrix_util", 0.01),
    "sm__pipe_tensor_op_hmma_cycles_active" + ELAPSED: Translation("matrix_util", 0.01),
    "sm__pipe_tensor_cycles_active" + ACTIVE: Translation("matrix_util", 0.01),
    "sm__pipe_tensor_op_hmma_cycles_active" + ACTIVE: Translation("matrix_util", 0.01),
    "sm__pipe_fma_cycles_active" + ELAPSED: Translation("vector_util", 0.01),
    "sm__pipe_fma_cycles_active" + ACTIVE: Translation("vector_util", 0.01),
    "smsp__pipe_fma_cycles_active" + ACTIVE: Translation("vector_util", 0.01),
    "sm__pipe_fp64_cycles_active" + ELAPSED: Translation("fp64_util", 0.01),
    "sm__pipe_fp64_cycles_active" + ACTIVE: Translation("fp64_util", 0.01),
    "sm__pipe_alu_cycles_active" + ELAPSED: Translation("integer_util", 0.01),
    "sm__pipe_alu_cycles_active" + ACTIVE: Translation("integer_util", 0.01),
    "sm__issue_active" + ELAPSED: Translation("issue_util", 0.01),
    "sm__inst_issued" + ELAPSED: Translation("issue_util", 0.01),
    "smsp__issue_active" + ACTIVE: Translation("issue_util", 0.01),
}

# What people and other tools call them, as lower-case words joined by underscores.
_SPELLINGS = {
    "instructions": "inst_executed instructions_executed executed_instructions sq_insts",
    "registers": "n_regs num_regs regs registers_count registers_per_thread regs_per_thread vgprs",
    "spills": "n_spills num_spills register_spills",
    "shared_bytes": "shared_memory_bytes shared_mem_bytes smem_bytes",
    "waves": "waves_per_sm",
    "occupancy": "achieved_occupancy",
    "matrix_util": "matrix_utilization cube_util cube_ratio mac_ratio aic_mac_ratio tensor_util tensor_core_util "
    "tensor_core_utilization mfma_util mfmautil",
    "vector_util": "vec_ratio aiv_vec_ratio vector_utilization valubusy",
    "scalar_util": "scalar_ratio salubusy",
    "load_util": "mte2_ratio",
    "store_util": "mte3_ratio",
    "issue_util": "issue_slot_utilization",
    "compute_util": "sm_util sm_throughput",
    "dram_util": "dram_utilization bandwidth_util bandwidth_utilization bw_util hbm_util",
    "l2_hit_rate": "l2_hit l2cachehit",
    "dram_gb_per_s": "dram_gb_s dram_gbps hbm_gb_per_s hbm_gb_s hbm_gbps",
    "gflops": "gflop_s gflop_per_s",
}
# Launch geometry and a count of FLOPs are as often a table's inputs as its results.
_NOT_FROM_TABLES = {"blocks", "threads_per_block", "active_cores", "flops"}
_COLUMNS = {
    **{name: Translation(name, 1) for name in COUNTERS if name not in _NOT_FROM_TABLES},
    **{word: Translation(name, 1) for name, words in _SPELLINGS.items() for word in words.split()},
    **dict.fromkeys(["tflops", "tflop_s", "tflop_per_s"], Translation("gflops", 1000)),
    "dram_read_transactions": Translation("dram_read_bytes", SECTOR_BYTES),
    "dram_write_transactions": Translation("dram_write_bytes", SECTOR_BYTES),
}
_PERCENT = re.compile(r"_(pct|percent)$")


@lru_cache(maxsize=4096)
def translate(column: str) -> Translation | None:
    """The counter that a column or an Nsight Compute metric holds, and the factor to the vocabulary's unit."""
    if metric := NSIGHT_METRICS.get(column.strip().lower()):
        return metric
    words = "_".join(re.findall(r"[a-z0-9]+", column.lower().replace("%", " pct")))
    found = _COLUMNS.get(_PERCENT.sub("", words))
    if found is None or describe(found.name).unit != "share":
        return found
    return Translation(found.name, 0.01 if _PERCENT.search(words) else None)


def is_counter(column: str) -> bool:
    """True also for Nsight Compute metrics outside the vocabulary: they are never parameters."""
    return translate(column) is not None or re.match(r"[a-z0-9]+__\w+\.(sum|avg|max|min|ratio|pct)", column) is not None


def to_vocabulary(columns: Mapping[str, Floats]) -> dict[str, Floats]:
    """The columns that hold known counters, renamed and rescaled. Others are left out."""
    preference = {metric: rank for rank, metric in enumerate(NSIGHT_METRICS)}
    counters: dict[str, Floats] = {}
    for column in sorted(columns, key=lambda name: preference.get(name, -1)):
        if found := translate(column):
            values = _scaled(columns[column], found.scale)
            held = counters.get(found.name, values)
            counters[found.name] = np.where(np.isnan(held), values, held)
    if "dram_bytes" not in counters and {"dram_read_bytes", "dram_write_bytes"} <= counters.keys():
        counters["dram_bytes"] = counters["dram_read_bytes"] + counters["dram_write_bytes"]
    return counters


def _scaled(values: Floats, scale: float | None) -> Floats:
    if scale is None:
        scale = 0.01 if np.any(values > 1.5) else 1
    return values * scale
