"""Hardware counters and measured peaks."""

import re
from functools import partial

from attribution.readers.format import Format
from attribution.readers.parsing.delimited import find_header, has_columns
from attribution.readers.parsing.json_text import has_keys
from attribution.readers.source import SQLITE, Source

# A details page stays one where someone has cut the columns that name their process and host.
NSIGHT_HEADER = re.compile(
    r'^(?=.*Process ID[" ]*[,;\t]|"?ID[" ]*[,;\t].*Metric Unit).*Kernel Name.*', re.IGNORECASE | re.MULTILINE
)
HIT_RATE_310P = "aic_l2_cache_hit_rate(%)"
# The first whose columns a file has.
_AMD_TABLES = {
    "rocprofv3-counters": ["Kernel_Name", "Counter_Name", "Counter_Value"],
    "rocprofv3-kernel-trace": ["Kernel_Name", "Start_Timestamp", "Workgroup_Size_X"],
    "rocprof-compute-pmc": ["Kernel_Name", "Dispatch_ID", "Workgroup_Size"],
    "rocprof-v1": ["KernelName", "Index", "gpu-id"],
}
# What else the tools leave in their folders. Unclaimed, each would raise a warning or pass for a tuner's log.
_AMD_LEFTOVERS = [
    ["Kernel_Name", "Count", "Pct"],
    ["Dispatch_ID", "Kernel_Name", "GPU_ID"],
    ["Domain", "Function", "Start_Timestamp"],
    ["Kind", "Direction", "Start_Timestamp"],
    ["Kind", "Operation", "Start_Timestamp"],
]
_AMD_SETTINGS = re.compile(
    r"\A(pmc ?: |jobs:\s+- pmc:|rocprofiler-sdk:\n)|Profiler choice: rocprof|^format_rocprof_output: ", re.MULTILINE
)
AMD_PROFILES = (*_AMD_TABLES, "rocpd")
_NSIGHT_MESSAGE = re.compile(r"^==(PROF|ERROR|WARNING)== ", re.MULTILINE)
_NSIGHT_TABLE = re.compile(r"(^ *Section: |, Context \d+, Stream \d).*\n(.*\n){0,2}? *-{10,} -{5,}", re.MULTILINE)
_RESULT_WORDS = re.compile(
    r"time|dur|laten|elapsed|cycle|flop|fps|perf|score|value|cost|result|rate|speed|through|bandw|ops|loss|"
    r"(?<![a-z])([mnuµμ]?s|sec|seconds|t|y|bw|gb\w*|mean|avg|median)(?![a-z])|[^\x00-\x7f]"
)


def _nsight_header(source: Source) -> str:
    """The profiled program's own output, which comes first, can be of any length."""
    text = _nsight_text(source)
    found = NSIGHT_HEADER.search(text) if "kernel name" in text.lower() else None
    return found.group().lower() if found else ""


def _nsight_text(source: Source) -> str:
    return source.text if "==PROF== " in source.head else source.head


def _is_nsight_raw(source: Source) -> bool:
    return "__" in _nsight_header(source)


def _is_nsight_text(source: Source) -> bool:
    text = _nsight_text(source)
    if "==WARNING== No kernels were profiled" in text:
        return True
    if "Section: " in text or ", Context " in text:  # the raw page has no sections
        return _NSIGHT_TABLE.search(text) is not None
    lines = source.head.strip().splitlines()
    return "==" in source.head and ("==ERROR== " in source.head or all(map(_NSIGHT_MESSAGE.match, lines)))


def _is_launch_table(source: Source) -> bool:
    """Launch IDs and parameters, with nothing that could be a result."""
    header = find_header(source, ["ID"])
    if header is None or len(header.names) < 2:
        return False
    is_plain = header.names[0].upper() == "ID" and not any(_RESULT_WORDS.search(name.lower()) for name in header.names)
    return is_plain or source.name.lower().endswith(".config.csv")


def _is_msprof_op(source: Source) -> bool:
    if has_columns(source, "block_id", "sub_block_id"):
        return True
    if header := find_header(source, ["aic_time(us)", "aic_total_cycles"]) or find_header(source, [HIT_RATE_310P]):
        return all(name.lower().startswith("aic_") for name in header.names if name)
    return has_columns(source, "Op Name", "Task Duration(us)") and not has_columns(source, "Task Type")


def amd_table_format(source: Source) -> str | None:
    return next((name for name, columns in _AMD_TABLES.items() if has_columns(source, *columns)), None)


def _is_amd_table(name: str, source: Source) -> bool:
    return amd_table_format(source) == name


def _is_amd_leftover(source: Source) -> bool:
    return bool(_AMD_SETTINGS.search(source.head[:4096])) or any(has_columns(source, *own) for own in _AMD_LEFTOVERS)


def _is_rocpd(source: Source) -> bool:
    return source.start.startswith(SQLITE) and b"rocpd_kernel_dispatch" in source.data


_HERE = "attribution.readers.counters"
FORMATS: list[Format] = [
    # First, as the tests of the others refuse what is not text.
    Format("rocpd", _is_rocpd, f"{_HERE}.amd.rocpd:read_rocpd"),
    *(Format(name, partial(_is_amd_table, name), f"{_HERE}.amd.tables:read_launches") for name in _AMD_TABLES),
    Format(
        "rocprofv3-agent-info",
        lambda source: has_columns(source, "Agent_Type", "Cu_Count"),
        f"{_HERE}.amd.gpus:read_agents",
    ),
    Format(
        "rocprof-compute-sysinfo",
        lambda source: any(has_columns(source, "workload_name", target) for target in ("gpu_arch", "gpu_soc")),
        f"{_HERE}.amd.gpus:read_sysinfo",
    ),
    Format("rocprof-leftover", _is_amd_leftover, f"{_HERE}.amd.leftovers:read_leftover"),
    Format("ncu-csv", lambda source: "metric name" in _nsight_header(source), f"{_HERE}.nsight_csv:read_details"),
    Format("ncu-raw", _is_nsight_raw, f"{_HERE}.nsight_csv:read_raw"),
    Format("ncu-text", _is_nsight_text, f"{_HERE}.nsight_text:read_text"),
    Format(
        "op_summary",
        lambda source: has_columns(source, "Op Name", "Task Type", "Task Duration(us)"),
        f"{_HERE}.ascend_tasks:read_op_summary",
    ),
    Format(
        "kernel_details",
        lambda source: has_columns(source, "Name", "Accelerator Core", "Duration(us)"),
        f"{_HERE}.ascend_tasks:read_kernel_details",
    ),
    Format("msprof_op", _is_msprof_op, f"{_HERE}.msprof_op:read_part"),
    Format(
        "roofline-data",
        lambda source: "memroofs" in source.head and "comproofs" in source.head,
        f"{_HERE}.roofline_data:read_roofline_data",
    ),
    Format("ert", lambda source: has_keys(source, "empirical", "gbytes"), f"{_HERE}.peaks:read_ert"),
    Format(
        "clpeak",
        lambda source: "Platform:" in source.head and "memory bandwidth (gbps)" in source.head.lower(),
        f"{_HERE}.peaks:read_clpeak",
    ),
    Format("rocprof-roofline", lambda source: has_columns(source, "HBMBw", "FP32Flops"), f"{_HERE}.peaks:read_rocprof"),
    Format("ceilings", lambda source: has_keys(source, "copy_GB_per_s"), f"{_HERE}.peaks:read_measured_peaks"),
    Format("launch-table", _is_launch_table, f"{_HERE}.launch_table:read_launch_table"),
]
