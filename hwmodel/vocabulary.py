"""The one vocabulary of counters, so that Ascend, NVIDIA and AMD share the analysis."""

from typing import Literal, NamedTuple

Unit = Literal["share", "bytes", "count", "GB/s", "GFLOP/s", "MHz", "µs"]


class Counter(NamedTuple):
    unit: Unit  # a share runs from 0 to 1
    restates_time: bool = False  # a rate or a share of peak: it moves whenever the time does


# In the order of display. Counts come first, since they explain a time where shares of peak mostly restate it.
COUNTERS: dict[str, Counter] = {
    "instructions": Counter("count"),
    "compute_busy_us": Counter("µs"),
    "dram_bytes": Counter("bytes"),
    "l2_bytes": Counter("bytes"),
    "l1_bytes": Counter("bytes"),
    "global_bytes": Counter("bytes"),
    "spills": Counter("count"),
    "spill_requests": Counter("count"),
    "scratch_bytes": Counter("bytes"),
    "bank_conflicts": Counter("count"),
    "blocks": Counter("count"),
    "active_cores": Counter("count"),
    "waves": Counter("count"),
    "occupancy": Counter("share"),
    "theoretical_occupancy": Counter("share"),
    "registers": Counter("count"),
    "shared_bytes": Counter("bytes"),
    "threads_per_block": Counter("count"),
    "cycles_per_issue": Counter("count"),
    "stall_share": Counter("share"),
    "l2_hit_rate": Counter("share"),
    "l1_hit_rate": Counter("share"),
    "flops": Counter("count"),
    "matrix_util": Counter("share", True),
    "vector_util": Counter("share", True),
    "fp64_util": Counter("share", True),
    "scalar_util": Counter("share", True),
    "integer_util": Counter("share", True),
    "issue_util": Counter("share", True),
    "compute_util": Counter("share", True),
    "load_util": Counter("share", True),
    "store_util": Counter("share", True),
    "feed_util": Counter("share", True),
    "fixpipe_util": Counter("share", True),
    "dram_util": Counter("share", True),
    "l2_util": Counter("share", True),
    "l1_util": Counter("share", True),
    "memory_util": Counter("share", True),
    "dram_gb_per_s": Counter("GB/s", True),
    "gflops": Counter("GFLOP/s", True),
}

# What a profiler says about the machine and the launch, which sets roofs and verdicts but is not compared.
CONTEXT: dict[str, Counter] = {
    "cores": Counter("count"),
    "clock_mhz": Counter("MHz"),
    "dram_read_bytes": Counter("bytes"),
    "dram_write_bytes": Counter("bytes"),
    "matrix_instructions": Counter("count"),
    "peak_gflops": Counter("GFLOP/s"),
    "peak_dram_gb_per_s": Counter("GB/s"),
    "peak_l2_gb_per_s": Counter("GB/s"),
    "peak_l1_gb_per_s": Counter("GB/s"),
}

# Counters that are text, held in a profile's labels: top_stall, and the precision of the counted FLOPs.
# In a row that stands for several calls, counts are those of one call.


def describe(name: str) -> Counter:
    return COUNTERS.get(name) or CONTEXT.get(name) or Counter("count")
