"""What auto-tuners and benchmark tools write."""

import re
from collections.abc import Callable

from attribution.readers.format import Format
from attribution.readers.parsing.delimited import find_header, has_columns
from attribution.readers.parsing.json_text import has_keys
from attribution.readers.source import SQLITE, Source
from attribution.text.strings import folded

Test = Callable[[Source], bool]


def _keys(*keys: str) -> Test:
    return lambda source: has_keys(source, *keys)


def _columns(*names: str) -> Test:
    return lambda source: has_columns(source, *names)


def _near_start(pattern: str) -> Test:
    return lambda source: re.search(pattern, source.head) is not None


def _flat_object(start: str, *keys: str) -> Test:
    """The keys are the object's own, and not those of a tool's result inside someone's."""
    return _near_start(start + r"\[?\s{0,99}\{" + "".join(rf'(?=[^{{}}]{{0,4000}}"{key}")' for key in keys))


def _anywhere(*patterns: bytes) -> Test:
    """A tuner's lines can come after any amount of a training or serving log."""
    return lambda source: any(re.search(pattern, source.utf8) for pattern in patterns)


def _is_cutlass(source: Source) -> bool:
    printed = _anywhere(rb"CSV Results:\s{0,9}.{0,500}Problem,Provider,OperationKind")
    return has_columns(source, "Provider", "Operation", "Disposition") or printed(source)


def _is_kernel_tuner(source: Source) -> bool:
    """Saved again with sorted keys, a cache has its header last."""
    return has_keys(source, "tune_params_keys") or (has_keys(source, "cache") and b'"tune_params_keys"' in source.utf8)


def _is_ktt_table(source: Source) -> bool:
    return has_columns(source, "Kernel name", "Global size", "Local size") and "duration (" in folded(source.head)


def _is_optuna_table(source: Source) -> bool:
    names = [name.casefold() for name in optuna_header(source)] if _near_start("(?i)params_")(source) else []
    return any(name.startswith("params_") for name in names) and any(name.startswith("value") for name in names)


def optuna_header(source: Source) -> list[str]:
    """Any of its columns may have been dropped."""
    headers = (find_header(source, [name]) for name in ("number", "state", "datetime_start"))
    return next((header.names for header in headers if header), [])


def _is_optuna_database(source: Source) -> bool:
    return source.start.startswith(SQLITE) and all(table in source.data for table in (b"trial_params", b"trial_values"))


def _is_ytopt(source: Source) -> bool:
    header = find_header(source, ["objective", "elapsed_sec"])
    return header is not None and [name.casefold() for name in header.names if name][-2:] == [
        "objective",
        "elapsed_sec",
    ]


def _is_nvbench(source: Source) -> bool:
    return has_keys(source, "devices", "benchmarks") and b'"nv/' in source.utf8


def _is_hyperfine_table(source: Source) -> bool:
    """With columns of someone's own, it is a home-made table."""
    own = ["command", "mean", "stddev", "median", "user", "system", "min", "max"]
    header = find_header(source, own)
    return header is not None and all(name.casefold().startswith(("parameter_", *own)) for name in header.names if name)


def _is_ascend_bank(source: Source) -> bool:
    return has_keys(source, "knowledge", "info_dict") or has_keys(source, "shape", "tiling", "op_type", "cost_time")


def _is_serving_configs(source: Source) -> bool:
    """With a time in it, such a file is a home-made log."""
    keyed = _near_start(r'\A\s*\{\s*(?:"triton_version":\s*"[^"]*",\s*)?(?:"\d+":\s*null,\s*)*"\d+":\s*\{')
    timed = _near_start(r'(?i):\s*\d+\.0*[1-9]|time|latency|cycles|flops|[_"][mun]s"')
    return keyed(source) and _near_start(r'"BLOCK_(SIZE_)?[MNK]"')(source) and not timed(source)


_is_inductor = _anywhere(rb"AUTOTUNE [\w.]+\([\dx, ]*\) *[\r\n]")
_is_triton = _anywhere(
    rb"Triton autotuning for function \w+(?:,\s| finished after [^\\\n]{0,4000}\n)",
    rb"Autotuning kernel \w+ with config [^\\\n]{0,4000}\n",
)
_is_autotvm = _near_start(r'\{\s*"i(?:nput)?":\s*\["[^\n]{0,4000}"e(?:ntity)?":')
_is_autotvm_console = _anywhere(rb"No: \d+\s+G?FLOPS: [\d./]+\s+result: ")
_is_ansor = _near_start(r'\{\s*"i":\s*\[\s*\[\s*"')
_is_metaschedule = _near_start(r'\A\s*\[\d+,\s*\[\[\[\["\w+",\s*\[')
_is_tunableop = _near_start(
    r'(?i)\A(?:.*\n){0,20}?"?(?:Validator"?[,;\t] ?"?\w+_VERSION|\w*GemmTunableOp_|Gemm\w+TunableOp_)'
)
_is_vector_bank = _near_start(r'\A\s*\{\s*"\[\[\d+, \[')
_is_tunableop_log = _anywhere(rb"finding fastest for \S{1,400} out of \d+ candidates")
_is_google_console = _anywhere(rb"Benchmark {1,999}Time {1,99}CPU {1,99}Iterations")
_is_google_table = _columns("name", "iterations", "real_time", "cpu_time", "time_unit", "error_occurred")
_is_nvbench_log = _anywhere(rb"Pass: (?:Cold|CpuOnly): [\d.]{1,20}ms ")
_is_llama_json = _flat_object(r"(?m)^", "build_commit", "avg_ts")
_is_llama_markdown = _anywhere(rb"\|\W{1,2}model\W[^\n\\]{0,999}\Wtest\W{3,99}t/s\W{1,2}\|")
_is_serving_results = _flat_object(r"\A\s*", "completed", "request_throughput")
_is_serving_console = _anywhere(rb"= Serving Benchmark Result =+ *[\r\n]")

_ROWS: list[tuple[str, Test, str]] = [
    ("triton-cache", _keys("key", "configs_timings"), "triton_cache:read_cache"),
    ("triton-recorded", _keys("retrotune_triton"), "triton_recorded:read_recorded"),
    ("triton-dejavu", _keys("signature", "evaluated_configs"), "triton_cache:read_dejavu"),
    ("serving-configs", _is_serving_configs, "serving_configs:read"),
    ("kernel-tuner", _is_kernel_tuner, "kernel_tuner:read"),
    ("t4", _keys("results", "configuration", "invalidity"), "t4:read"),
    ("ktt", _keys("Results", "ComputationResults"), "ktt:read_json"),
    ("clblast", _keys("kernel_family", "precision", "results"), "clblast:read"),
    ("optuna-journal", _keys("op_code", "worker_id"), "optuna_journal:read"),
    ("ascend-bank", _is_ascend_bank, "ascend_bank:read_cube"),
    ("ascend-vector-bank", _is_vector_bank, "ascend_bank:read_vector"),
    ("tvm-autotvm", _is_autotvm, "autotvm:read"),
    ("tvm-ansor", _is_ansor, "tvm_schedules:read_ansor"),
    ("tvm-metaschedule", _is_metaschedule, "tvm_schedules:read_metaschedule"),
    ("cutlass", _is_cutlass, "cutlass:read"),
    ("helion", _columns("generation", "status", "perf_ms", "config"), "helion:read"),
    ("ktt-csv", _is_ktt_table, "ktt:read_table"),
    ("tensile", _columns("SizeI", "SizeJ", "TotalFlops"), "tensile:read"),
    ("optuna-csv", _is_optuna_table, "optuna:read_table"),
    ("tunableop", _is_tunableop, "tunableop:read"),
    ("inductor", _is_inductor, "inductor:read"),
    ("triton-console", _is_triton, "triton_console:read"),
    ("tvm-autotvm-console", _is_autotvm_console, "autotvm_console:read"),
    ("tunableop-verbose", _is_tunableop_log, "tunableop_log:read"),
    ("ytopt", _is_ytopt, "optimisers:read_ytopt"),
    ("gptune", _keys("func_eval", "tuning_parameter"), "optimisers:read_gptune"),
    ("hyperfine", _keys("results", "command", "mean", "user", "system"), "hyperfine:read_json"),
    ("hyperfine-csv", _is_hyperfine_table, "hyperfine:read_table"),
    ("google-benchmark", _keys("benchmarks", "real_time"), "google_benchmark:read_json"),
    ("google-benchmark-csv", _is_google_table, "google_benchmark:read_table"),
    ("google-benchmark-console", _is_google_console, "google_benchmark:read_console"),
    ("nvbench", _is_nvbench, "nvbench:read_json"),
    ("nvbench-csv", _columns("Benchmark", "Device Name", "Skipped"), "nvbench:read_table"),
    ("nvbench-console", _is_nvbench_log, "nvbench:read_console"),
    ("llama-bench-markdown", _is_llama_markdown, "llama_bench:read_markdown"),
    ("llama-bench", _is_llama_json, "llama_bench:read_json"),
    ("llama-bench-csv", _columns("build_commit", "n_prompt", "avg_ts"), "llama_bench:read_table"),
    ("vllm-serving", _is_serving_results, "serving_results:read_json"),
    ("vllm-serving-console", _is_serving_console, "serving_results:read_console"),
]

FORMATS = [Format(name, test, f"{__name__}.{reader}") for name, test, reader in _ROWS]
# To be tried first, as the tests of the other formats refuse what is not text.
BINARY = [Format("optuna-sqlite", _is_optuna_database, f"{__name__}.optuna_database:read")]
