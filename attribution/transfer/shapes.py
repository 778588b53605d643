"""One shape on several devices: each winner on the others, the most portable configuration, and what can be fixed."""

import math
from typing import NamedTuple

import numpy as np

from attribution.experiments.stopping import share_beside
from attribution.records.column import Column
from attribution.records.trials import Floats
from attribution.records.workloads import Codes, Flags
from attribution.timing.noise import TIE
from attribution.transfer.report import Carried, Outcome, ParamAdvice, SharedShape
from attribution.transfer.table import DeviceTable, ShapeTimes

# Of the single changes to a winner, the share that must have been tried. Constraints rule out many in any sweep.
EXPLORED = 1 / 3


class _Fixing(NamedTuple):
    regret: float  # on the worst device, when all else is tuned there
    code: int


def outcome_of(regret: float) -> Outcome:
    if math.isfinite(regret):
        return Outcome("ran", math.expm1(regret))
    return Outcome("not_run" if math.isnan(regret) else "failed")


def shared_shape(table: DeviceTable, times: ShapeTimes) -> SharedShape:
    regret = np.where(np.isnan(times.regret), np.inf, times.regret)
    best = regret.argmin(axis=1)

    def carried(place: int, best_on: str | None = None) -> Carried:
        outcomes = dict(zip(times.workloads, map(outcome_of, times.regret[:, place].tolist()), strict=True))
        return Carried(table.config(times.ids[place]), outcomes, best_on)

    winners = [carried(place, device) for device, place in zip(times.workloads, best, strict=True)]
    safest = int(np.lexsort((regret.sum(axis=0), regret.max(axis=0)))[0])
    portable = carried(safest) if np.isfinite(regret[:, safest]).all() else None
    return SharedShape(times.shape, winners, portable, _advice(table, times, regret, winners))


def _advice(table: DeviceTable, times: ShapeTimes, regret: Floats, winners: list[Carried]) -> list[ParamAdvice]:
    columns = {name: column.take(times.ids) for name, column in table.columns.items()}
    fixed, free = _fix_cheapest({name: column for name, column in columns.items() if np.ptp(column.codes)}, regret)
    is_explored = _is_explored(times, table.codes[times.ids], regret)
    together = max((one.regret for one in fixed.values()), default=0)

    def advised(name: str, fixing: _Fixing) -> ParamAdvice:
        value = columns[name].levels[fixing.code] if fixing.code >= 0 else None
        best_values = {winner.best_on or "": winner.params.get(name) for winner in winners}
        if name in fixed:
            return ParamAdvice(name, "fix", value, math.expm1(together), best_values)
        loss = outcome_of(fixing.regret).loss
        return ParamAdvice(name, "tune" if is_explored else "unknown", value, loss, best_values)

    dearest = sorted(free.items(), key=lambda item: -item[1].regret)
    return [advised(name, fixing) for name, fixing in [*dearest, *fixed.items()]]


def _fix_cheapest(columns: dict[str, Column], regret: Floats) -> tuple[dict[str, _Fixing], dict[str, _Fixing]]:
    """In turn, while every device keeps a tie with its best: two that are each free alone may not be so together."""
    fixed: dict[str, _Fixing] = {}
    allowed: Flags = np.ones(regret.shape[1], dtype=bool)
    while True:
        left = regret[:, allowed]
        free = {name: _best_value(column.codes[allowed], left) for name, column in columns.items() if name not in fixed}
        name = min(free, key=lambda name: free[name].regret, default=None)
        if name is None or free[name].regret > math.log1p(TIE):
            return fixed, free
        fixed[name] = free[name]
        allowed &= columns[name].codes == free[name].code


def _best_value(codes: Codes, regret: Floats) -> _Fixing:
    order = np.argsort(codes, kind="stable")
    values, starts = np.unique(codes[order], return_index=True)
    worst = np.minimum.reduceat(regret[:, order], starts, axis=1).max(axis=0)
    return _Fixing(float(worst.min()), int(values[worst.argmin()]))


def _is_explored(times: ShapeTimes, codes: Codes, regret: Floats) -> bool:
    """Whether a missing tie means that there is none, and not that the search passed it by."""
    for workload, own, best in zip(times.workloads.values(), times.regret, regret.argmin(axis=1), strict=True):
        if not workload.trials.provenance.complete and share_beside(codes[~np.isnan(own)], codes[best]) < EXPLORED:
            return False
    return True
