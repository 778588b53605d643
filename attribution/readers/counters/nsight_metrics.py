"""From Nsight Compute's metrics to a Profile in the counter vocabulary."""

import re
from functools import lru_cache

import numpy as np

from attribution.readers.counters.cells import Columns, first_known, sum_of_known, with_values
from attribution.readers.counters.nsight_launch import LABELS, PEAK_FMA, PER_CYCLE, Launch
from attribution.readers.source import Source
from attribution.records.messages import Message
from attribution.records.profile import Profile
from attribution.records.trials import Floats
from hwmodel.counter_names import ACTIVE, ELAPSED, NSIGHT_METRICS, to_vocabulary
from hwmodel.precisions import precision_of

VECTOR_PRECISIONS = {"f": "fp32", "d": "fp64", "h": "fp16"}
_STALL = re.compile(r"smsp__average_warps_issue_stalled_(?!selected|not_selected)(\w+)_per_issue_active\.ratio")
_MATRIX_OPS = re.compile(r"sm__ops_path_tensor_src_(\w+)\.sum(\.per_second)?")
_SAMPLED_L1 = "sm_b.triagecompute.l1tex__t_sectors.sum"
_ALSO_USED = re.compile(
    r"gpu__time_(duration|active)\.(sum|avg)|(sm|gpc)__cycles_elapsed\.(avg|max)|"
    r"sm(sp)?__sass_thread_inst_executed_op_[fdh](add|mul|fma)_pred_on\.sum|"
    r"lts__t_sectors\.sum\.pct_of_peak_sustained_elapsed|derived__l1tex__lsu_writeback_bytes_mem_lgds\.sum\.peak_sustained"
)
_NAMED = {*NSIGHT_METRICS, *LABELS.values(), _SAMPLED_L1}
IDLE_MATRIX_UNIT = 0.001


@lru_cache(maxsize=16_384)
def is_used(metric: str) -> bool:
    return metric in _NAMED or any(pattern.fullmatch(metric) for pattern in (_STALL, _MATRIX_OPS, _ALSO_USED))


def to_profile(format_name: str, source: Source, launches: list[Launch]) -> Profile:
    names = sorted({name for launch in launches for name in launch.metrics if is_used(name)})
    columns = {name: np.array([each.metrics.get(name, np.nan) for each in launches]) for name in names}
    metrics = Columns(columns, len(launches))
    if not any(launch.metrics for launch in launches):
        raise source.error(_why_empty(source))
    with np.errstate(all="ignore"):
        seconds = _seconds(metrics)
        _to_elapsed(metrics)
        counters = to_vocabulary(metrics)
        counters |= _traffic(metrics, counters, seconds) | _launch_figures(metrics, counters, seconds)
        labels = {"precision": _add_work(metrics, counters, seconds), "top_stall": _add_stalls(metrics, counters)}
    calls = np.array([launch.calls for launch in launches], dtype=np.int64)
    return Profile(
        format_name,
        source.name,
        [launch.name for launch in launches],
        np.where(np.isfinite(seconds), seconds * 1e6 * calls, np.nan),
        calls,
        launch_ids=None if launches[0].id is None else [launch.id or "" for launch in launches],
        counters=with_values(counters),
        labels={name: values for name, values in labels.items() if any(values)},
    )


def _why_empty(source: Source) -> Message:
    messages = re.findall(r"^==(?:ERROR|WARNING)== *(.{1,300})", source.text, re.MULTILINE)
    if not messages:
        return Message("profile.ncu_empty")
    if offered := re.findall(r"^\d+\. (\S{1,60})", source.text.partition("Available Kernels:")[2], re.MULTILINE):
        return Message("profile.ncu_filter", kernels=offered[:6])
    return Message("profile.ncu_failed", detail=messages[0].strip())


def _hertz(metrics: Columns) -> Floats:
    return first_known(metrics["sm__cycles_elapsed.avg.per_second"], metrics["gpc__cycles_elapsed.avg.per_second"])


def _cycles(metrics: Columns) -> Floats:
    return first_known(metrics["sm__cycles_elapsed.avg"], metrics["gpc__cycles_elapsed.max"])


def _seconds(metrics: Columns) -> Floats:
    timers = [metrics[f"gpu__time_{timer}.{over}"] for timer in ("duration", "active") for over in ("sum", "avg")]
    return first_known(*timers, _cycles(metrics) / _hertz(metrics))


def _to_elapsed(metrics: Columns) -> None:
    """A share of the active cycles overstates a kernel that leaves SMs idle, and cannot be set beside the others."""
    active = np.minimum(metrics["sm__cycles_active.avg"] / _cycles(metrics), 1)
    for name in [name for name in metrics if name.endswith(ACTIVE) and "warps_active" not in name]:
        elapsed = name.replace(ACTIVE, ELAPSED)
        metrics[elapsed] = first_known(metrics[elapsed], metrics[name] * active)


def _traffic(metrics: Columns, counters: dict[str, Floats], seconds: Floats) -> dict[str, Floats]:
    def held(name: str) -> Floats:
        return counters.get(name, metrics.unknown)

    rate = first_known(held("dram_gb_per_s"), held("dram_bytes") / seconds / 1e9)
    peak = metrics["dram__bytes.sum.peak_sustained"] * metrics["dram__cycles_elapsed.avg.per_second"] / 1e9
    l2_share = metrics["lts__t_sectors.sum.pct_of_peak_sustained_elapsed"] / 100
    l1_per_cycle = metrics["derived__l1tex__lsu_writeback_bytes_mem_lgds.sum.peak_sustained"]
    return {
        "dram_gb_per_s": rate,
        "dram_bytes": first_known(held("dram_bytes"), rate * seconds * 1e9),
        "l1_bytes": first_known(held("l1_bytes"), metrics[_SAMPLED_L1] * 32),
        "peak_dram_gb_per_s": first_known(peak, rate / held("dram_util")),
        "peak_l2_gb_per_s": held("l2_bytes") / seconds / 1e9 / l2_share,
        "peak_l1_gb_per_s": l1_per_cycle * _hertz(metrics) / 1e9,
    }


def _launch_figures(metrics: Columns, counters: dict[str, Floats], seconds: Floats) -> dict[str, Floats]:
    return {
        "compute_busy_us": counters.get("compute_util", metrics.unknown) * seconds * 1e6,
        "active_cores": np.minimum(counters.get("blocks", metrics.unknown), counters.get("cores", metrics.unknown)),
        "shared_bytes": sum_of_known(
            *(metrics[f"launch__shared_mem_per_block_{kind}"] for kind in ("static", "dynamic"))
        ),
    }


def _vector_rate(metrics: Columns, kind: str, seconds: Floats) -> Floats:
    def rate(step: str) -> Floats:
        counted = [metrics[f"{unit}__sass_thread_inst_executed_op_{kind}{step}_pred_on.sum"] for unit in ("sm", "smsp")]
        return first_known(first_known(*counted) / seconds, metrics[PER_CYCLE.format(kind + step)] * _hertz(metrics))

    return sum_of_known(rate("add"), rate("mul"), 2 * rate("fma"))


def _matrix_rates(metrics: Columns, seconds: Floats) -> dict[str, Floats]:
    """An export may hold a precision's total beside its parts, so the largest stands for it."""
    rates: dict[str, Floats] = {}
    for name, values in metrics.items():
        if (found := _MATRIX_OPS.fullmatch(name)) and (precision := precision_of(found[1])):
            rates[precision] = np.fmax(rates.get(precision, np.nan), values if found[2] else values / seconds)
    return rates


def _add_work(metrics: Columns, counters: dict[str, Floats], seconds: Floats) -> list[str | None]:
    """Adds the FLOPs and their rate, and returns the roof that each launch's work mostly falls under."""
    matrix = _matrix_rates(metrics, seconds)
    rates = {f"vector_{name}": _vector_rate(metrics, kind, seconds) for kind, name in VECTOR_PRECISIONS.items()}
    vector_counted = ~np.isnan(sum_of_known(*rates.values()))
    rates |= matrix
    busy = counters.get("matrix_util", metrics.unknown) > IDLE_MATRIX_UNIT
    used_matrix = busy | (counters.get("matrix_instructions", metrics.unknown) > 0)
    uncounted = (used_matrix | ~vector_counted) & ~(sum_of_known(metrics.unknown, *matrix.values()) > 0)
    total = np.where(uncounted, np.nan, sum_of_known(*rates.values()))
    largest = np.nan_to_num(list(rates.values())).argmax(axis=0)
    peaks = [2 * metrics[PEAK_FMA.format(kind)] for kind in VECTOR_PRECISIONS] + [metrics.unknown] * len(matrix)
    peak = np.where(total > 0, np.array(peaks)[largest, np.arange(len(total))], np.nan) * _hertz(metrics)
    counters |= {"gflops": total / 1e9, "flops": total * seconds, "peak_gflops": peak / 1e9}
    names = list(rates)
    return [names[at] if work > 0 else None for at, work in zip(largest.tolist(), total.tolist(), strict=True)]


def _add_stalls(metrics: Columns, counters: dict[str, Floats]) -> list[str | None]:
    stalls = {found[1]: values for name, values in metrics.items() if (found := _STALL.fullmatch(name))}
    if not stalls:
        return []
    cycles, reasons = np.nan_to_num(list(stalls.values())), list(stalls)
    top = cycles.max(axis=0)
    counters["stall_share"] = np.where(top > 0, top, np.nan) / counters.get("cycles_per_issue", metrics.unknown)
    return [reasons[at] if most > 0 else None for at, most in zip(cycles.argmax(axis=0), top, strict=True)]
