"""Parameters whose best value is at the edge of what was searched, and was still gaining there."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from attribution.figures import percent
from attribution.findings import Basis, Finding
from attribution.noise import TIE
from attribution.records.values import Config, Value, canonical, show_value
from attribution.results import Sweep
from attribution.surrogate.results import Z90
from attribution.workloads import Workload
from hwmodel.operators import gemm_view
from hwmodel.tiles import usual_role

if TYPE_CHECKING:
    from attribution.surrogate.belief import Belief

Estimator = Callable[[Workload, Sequence[Config]], "Belief"]

LIMITS = {"tile_m": (8, math.inf), "tile_n": (8, math.inf), "tile_k": (8, math.inf), "warps": (1, 32)}


def range_findings(workload: Workload, sweeps: list[Sweep], estimate: Estimator | None) -> list[Finding]:
    """The last step is measured where both its ends were run, else estimated if there is a surrogate."""
    found = []
    for sweep in sweeps:
        levels = workload.trials.params[sweep.param].levels
        if sweep.best_at not in (0, len(sweep.values) - 1):
            continue
        inward, best = (1 if sweep.best_at == 0 else -2), sweep.values[sweep.best_at]
        further = beyond(levels, upwards=inward < 0) if best == levels[0 if inward > 0 else -1] else None
        if further is not None and _is_usable(workload, sweep.param, best, further):
            gain, basis = _last_step(workload, sweep, inward, estimate)
            found += [_finding(workload, sweep, inward, further, gain, basis)] if gain else []
    return found


def beyond(levels: Sequence[Value], *, upwards: bool) -> Value | None:
    """The value that continues a series of sizes; None for flags, names and modes numbered from 0."""
    if (
        len(levels) < 2
        or any(type(level) not in (int, float) for level in levels)
        or not 0 < levels[0] < levels[-1] < 1e18
    ):
        return None
    inner, edge = (levels[-2], levels[-1]) if upwards else (levels[1], levels[0])
    whole = all(isinstance(level, int) for level in levels)
    if whole and all(level.bit_count() == 1 for level in levels):
        further = edge * 2 if upwards else edge // 2
    elif len(levels) > 2 and math.isclose(levels[1] / levels[0], levels[-1] / levels[-2]):
        further = edge * edge / inner
    else:
        further = 2 * edge - inner
    further = round(further) if whole else canonical(float(f"{further:.6g}"))
    return further if further > 0 and further != edge else None


def _is_usable(workload: Workload, name: str, best: float, further: float) -> bool:
    """Not past what hardware allows, nor a tile that grows beyond a side it already covers."""
    role = usual_role(name) or ""
    least, most = LIMITS.get(role, (0, math.inf))
    gemm = gemm_view(workload.operator, workload.shape) if role.startswith("tile_") else None
    return least <= further <= most and not (gemm and further > best >= getattr(gemm, role[-1]))


def _last_step(workload: Workload, sweep: Sweep, inward: int, estimate: Estimator | None) -> tuple[float | None, Basis]:
    """What the step to the edge gained, where that is beyond a tie."""
    assert workload.best is not None
    best_us, inner_us = float(workload.time_us[workload.best]), sweep.from_best_us[inward]
    inner = workload.config(workload.best) | {sweep.param: sweep.values[inward]}
    if inner_us:
        error = math.hypot(*workload.se[[workload.best, workload.matching(inner)[0]]])
        gain = math.log(inner_us / best_us)
        return (gain if gain > TIE and not gain <= Z90 * error else None), "measured"
    if estimate is None or len(workload.matching(inner)):
        return None, "estimated"
    belief = estimate(workload, [inner])
    gain = float(belief.mean[0]) - math.log(best_us)
    return (gain if gain - Z90 * math.sqrt(belief.covariance[0, 0]) > TIE else None), "estimated"


def _finding(workload: Workload, sweep: Sweep, inward: int, further: Value, gain: float, basis: Basis) -> Finding:
    edge, inner = show_value(sweep.values[0 if inward > 0 else -1]), show_value(sweep.values[inward])
    text = (
        f"{sweep.param}={edge} is the {'smallest' if inward > 0 else 'largest'} value searched, and the step from "
        f"{inner} still cut {'about ' * (basis == 'estimated')}{percent(1 - math.exp(-gain))} of the time."
    )
    return Finding("extend_range", "info", text, f"Try {sweep.param}={show_value(further)}.", basis, workload.key)
