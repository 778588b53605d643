"""Parameters whose best value is at the edge of what was searched, and was still gaining there."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from attribution.models.conditional import Conditional, can_exist
from attribution.models.surrogate.estimates import Z90
from attribution.records.findings import Basis, Finding
from attribution.records.messages import Message, variant
from attribution.records.values import Config, Value, canonical, is_continuous
from attribution.records.workloads import Workload
from attribution.split.parts import Sweep
from attribution.timing.noise import TIE
from hwmodel.operators import gemm_view
from hwmodel.tiles import usual_role

if TYPE_CHECKING:
    from attribution.models.surrogate.belief import Belief

Steps = dict[tuple[str, int], float]  # parameter and code -> what the best gained on that change; NaN if it failed

TILE = (16, math.inf)  # matrix units, and Triton's tl.dot, take nothing smaller
LIMITS = {"tile_m": TILE, "tile_n": TILE, "tile_k": TILE, "warps": (1, 32)}


class Edge(NamedTuple):
    param: str
    inner: Value  # the value one step in
    value: Value
    further: Value
    best: Config
    gain: float | None  # of the last step; None where it was not run

    @property
    def config(self) -> Config:
        return self.best | {self.param: self.inner}

    @property
    def extended(self) -> Config:
        return self.best | {self.param: self.further}


def edges_of(workload: Workload, sweeps: list[Sweep], conditionals: Sequence[Conditional]) -> list[Edge]:
    if workload.best is None:
        return []
    best, steps = workload.config(workload.best), _single_steps(workload, workload.best)
    edges = [edge for sweep in sweeps if (edge := _edge(workload, best, steps, sweep))]
    if not conditionals:
        return edges
    return [edge for edge in edges if can_exist(edge.config, conditionals) and can_exist(edge.extended, conditionals)]


def range_findings(
    workload: Workload, edges: list[Edge], belief: "Belief | None", luck: float, fits: Callable[[Config], bool]
) -> list[Finding]:
    """`belief` is about the edges whose last step was not run; without it they give no finding.

    `luck` is how much of the best's lead over another trial may be noise. `fits` is whether the device has
    room for a configuration's tile.
    """
    gaining: list[tuple[Edge, float, Basis]]
    gaining = [(edge, edge.gain, "measured") for edge in edges if edge.gain and edge.gain > max(TIE, luck)]
    if belief:
        untried = [edge for edge in edges if edge.gain is None]
        gains = belief.mean - math.log(workload.time_us[workload.best])
        sure = gains - Z90 * belief.covariance.diagonal() ** 0.5 > max(TIE, luck / 2)
        gaining += [(untried[at], float(gains[at]), "estimated") for at in sure.nonzero()[0]]
    return [_finding(workload, edge, gain, basis) for edge, gain, basis in gaining if fits(edge.extended)]


def beyond(levels: Sequence[Value], *, upwards: bool) -> Value | None:
    """The value that continues a series of sizes; None for flags, names, modes numbered from 0 and random draws."""
    if (
        len(levels) < 2
        or is_continuous(levels)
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


def _edge(workload: Workload, best: Config, steps: Steps, sweep: Sweep) -> Edge | None:
    """The range is the whole run's: a value that another shape tried is not beyond it."""
    values = [value for value in sweep.values if value is not None]
    if sweep.best_at not in (0, len(values) - 1) or len(values) < 2:
        return None
    levels = [level for level in workload.trials.params[sweep.param].levels if level is not None]
    upwards = sweep.best_at > 0
    value, inner = (values[-1], values[-2]) if upwards else values[:2]
    further = beyond(levels, upwards=upwards) if value == levels[-1 if upwards else 0] else None
    if further is None or not _is_usable(workload, sweep.param, value, further):
        return None
    code = workload.trials.params[sweep.param].levels.index(inner)
    return Edge(sweep.param, inner, value, further, best, steps.get((sweep.param, code)))


def _single_steps(workload: Workload, best: int) -> Steps:
    moved = workload.codes != workload.codes[best]
    (beside,) = np.nonzero(moved.sum(axis=1, dtype=np.uint16) == 1)
    positions, gains = moved[beside].argmax(axis=1), np.log(workload.time_us[beside] / workload.time_us[best])
    steps = zip(positions.tolist(), workload.codes[beside, positions].tolist(), gains.tolist(), strict=True)
    return {(workload.names[position], code): gain for position, code, gain in steps}


def _finding(workload: Workload, edge: Edge, gain: float, basis: Basis) -> Finding:
    code = variant("finding.largest" if edge.value > edge.inner else "finding.smallest", estimated=basis == "estimated")
    text = Message(code, param=edge.param, value=edge.value, inner=edge.inner, share=1 - math.exp(-gain))
    step = Message("finding.try", param=edge.param, value=edge.further)
    return Finding("extend_range", "info", text, step, basis, workload.key)
