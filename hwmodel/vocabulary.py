"""The one vocabulary of counters, so that Ascend, NVIDIA and AMD share the analysis."""

from typing import Literal, NamedTuple

Unit = Literal["share", "bytes", "count", "GB/s", "GFLOP/s", "MHz", "µs"]


class Counter(NamedTuple):
    label: str
    unit: Unit  # a share runs from 0 to 1
    restates_time: bool = False  # a rate or a share of peak: it moves whenever the time does


# In the order of display. Counts come first, since they explain a time where shares of peak mostly restate it.
COUNTERS: dict[str, Counter] = {
    "instructions": Counter("Instructions", "count"),
    "compute_busy_us": Counter("SM busy time", "µs"),
    "dram_bytes": Counter("DRAM traffic", "bytes"),
    "l2_bytes": Counter("L2 traffic", "bytes"),
    "l1_bytes": Counter("L1 traffic", "bytes"),
    "global_bytes": Counter("Global memory traffic, L2 hits included", "bytes"),
    "spills": Counter("Spilled registers", "count"),
    "spill_requests": Counter("Spill loads and stores", "count"),
    "blocks": Counter("Blocks", "count"),
    "active_cores": Counter("Cores with work", "count"),
    "waves": Counter("Waves", "count"),
    "occupancy": Counter("Occupancy", "share"),
    "theoretical_occupancy": Counter("Occupancy limit", "share"),
    "registers": Counter("Registers per thread", "count"),
    "shared_bytes": Counter("Shared memory per block", "bytes"),
    "threads_per_block": Counter("Threads per block", "count"),
    "cycles_per_issue": Counter("Warp cycles per instruction", "count"),
    "stall_share": Counter("Share of the top stall", "share"),
    "l2_hit_rate": Counter("L2 hit rate", "share"),
    "l1_hit_rate": Counter("L1 hit rate", "share"),
    "flops": Counter("FLOPs counted", "count"),
    "matrix_util": Counter("Matrix unit busy", "share", True),
    "vector_util": Counter("Vector (FMA) unit busy", "share", True),
    "fp64_util": Counter("FP64 pipe busy", "share", True),
    "scalar_util": Counter("Scalar unit busy", "share", True),
    "integer_util": Counter("Integer pipe (ALU) busy", "share", True),
    "issue_util": Counter("Issue slots busy", "share", True),
    "compute_util": Counter("SM throughput", "share", True),
    "load_util": Counter("Load pipe (MTE2) busy", "share", True),
    "store_util": Counter("Store pipe (MTE3) busy", "share", True),
    "feed_util": Counter("L1-to-L0 pipe (MTE1) busy", "share", True),
    "fixpipe_util": Counter("Result pipe (FixPipe) busy", "share", True),
    "dram_util": Counter("DRAM bandwidth used", "share", True),
    "l2_util": Counter("L2 throughput", "share", True),
    "l1_util": Counter("L1 and shared memory throughput", "share", True),
    "memory_util": Counter("Busiest memory unit", "share", True),
    "dram_gb_per_s": Counter("DRAM bandwidth", "GB/s", True),
    "gflops": Counter("Arithmetic rate", "GFLOP/s", True),
}

# What a profiler says about the machine and the launch, which sets roofs and verdicts but is not compared.
CONTEXT: dict[str, Counter] = {
    "cores": Counter("Cores", "count"),
    "clock_mhz": Counter("Clock", "MHz"),
    "dram_read_bytes": Counter("DRAM reads", "bytes"),
    "dram_write_bytes": Counter("DRAM writes", "bytes"),
    "matrix_instructions": Counter("Matrix instructions", "count"),
    "peak_gflops": Counter("Compute peak at the profiled clock", "GFLOP/s"),
    "peak_dram_gb_per_s": Counter("DRAM peak at the profiled clock", "GB/s"),
    "peak_l2_gb_per_s": Counter("L2 peak at the profiled clock", "GB/s"),
    "peak_l1_gb_per_s": Counter("L1 peak at the profiled clock", "GB/s"),
}

# Counters that are text, held in a profile's labels: top_stall, and the precision of the counted FLOPs.
# In a row that stands for several calls, counts are those of one call.


def describe(name: str) -> Counter:
    return COUNTERS.get(name) or CONTEXT.get(name) or Counter(name, "count")
