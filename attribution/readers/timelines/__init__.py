"""Whole-model profiles, tables of steps, and readings."""

import re
from collections.abc import Callable

from attribution.readers.format import Format
from attribution.readers.parsing.delimited import has_columns
from attribution.readers.parsing.json_text import has_keys
from attribution.readers.source import Source
from attribution.readers.timelines import table_shapes


def _format(name: str, recognises: Callable[[Source], bool], reader: str) -> Format:
    return Format(name, recognises, f"{__name__}.{reader}")


def _columns(*names: str) -> Callable[[Source], bool]:
    return lambda source: has_columns(source, *names)


def _keys(*keys: str) -> Callable[[Source], bool]:
    return lambda source: has_keys(source, *keys)


def _says(pattern: str) -> Callable[[Source], bool]:
    return lambda source: re.search(pattern, source.head[:8192], re.IGNORECASE) is not None


def _is_nsys_report(source: Source) -> bool:
    """The program's own output may come first."""
    printed = re.search(r"total time( \(.?s\))?\W+(instances|num calls)", source.head.lower())
    return printed is not None or has_columns(source, "Total Time (ns)", "Instances", "Name")


def _is_fusion_result(source: Source) -> bool:
    return has_keys(source, "match_times", "effect_times") or source.head.strip() == "null"


FORMATS = [
    _format("torch-trace", _keys("traceEvents"), "torch_trace:read"),
    _format("onnxruntime", _says(r'\A\s*\[\s*\{[^\[]*"cat"\s*:\s*"Session"'), "onnxruntime:read"),
    _format("trtexec", _keys("timeMs", "averageMs"), "layers:read_trtexec"),
    _format("auto_tune_result", _keys("status_data", "bank_hit"), "tune_results:read_auto_tune"),
    _format("aoe_result", _keys("tuning_name", "basic"), "tune_results:read_aoe"),
    _format("fusion_result", _is_fusion_result, "ascend_reports:read_fusion"),
    _format("nsys-kern-sum", _is_nsys_report, "summaries:read_nsys"),
    _format("rocprof", _columns("Name", "Calls", "TotalDurationNs"), "summaries:read_rocprof"),
    _format(
        "rocprof-summary", _columns("Name", "Domain", "Calls", "Duration (nsec)"), "summaries:read_rocprof_summary"
    ),
    _format("op_statistic", _columns("OP Type", "Count", "Total Time(us)"), "summaries:read_op_statistic"),
    _format("step_trace_time", _columns("Computing", "Overlapped", "Free"), "ascend_reports:read_step_trace"),
    _format("openvino", _columns("layerName", "execStatus"), "layers:read_openvino"),
    _format("precision_compare", table_shapes.is_precision_table, "ascend_reports:read_precision"),
    _format("npu_smi_info", _says(r"\|\s*npu-smi \S+"), "monitors:read_npu_smi"),
    _format("nvidia-smi", _says(r"power\.draw[\w.]* \[w\]|memory\.used \[mib\]"), "monitors:read_nvidia_smi"),
    _format("operator-table", table_shapes.is_operator_table, "plain_tables:read_operators"),
    _format("step-table", table_shapes.is_step_table, "plain_tables:read_steps"),
    _format("latency-list", table_shapes.is_latency_list, "plain_tables:read_latencies"),
]
