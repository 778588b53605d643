"""What changed between two timings of the same configurations:

    change in log time = a shift + the effects of a few values + noise

Values enter one at a time, the clearest first, and all are then fitted together. The fit gives odd times little weight
(Huber, "Robust estimation of a location parameter", 1964). benchmarks/comparison.py measures what it finds and invents.
"""

from dataclasses import dataclass, field

import numpy as np

from attribution.comparison.pairing import WorkloadPair
from attribution.comparison.report import MovedValue
from attribution.models.surrogate.estimates import Z90
from attribution.records.column import ABSENT
from attribution.records.trials import Floats
from attribution.records.values import Value
from attribution.records.workloads import Flags, Indices, Workload
from attribution.split.parts import SplitBasis
from attribution.timing.moves import FEWEST, SURE, strongest_moves
from attribution.timing.noise import DRIFT, MEDIAN_PENALTY, MOST_DRIFT, TIE
from attribution.timing.steady import MAD_TO_SD

MOST_MOVES = 8
HUBER, ROUNDS = 1.345, 8  # Huber's constant, in deviations
ODD, LEAST_ODD = (
    4,
    3 * TIE,
)  # past this many deviations, and this much, one configuration changed for reasons of its own
WIDE = 0.1  # a spread; those of the recorded reruns are under 0.02

Setting = tuple[str, Value]


@dataclass(frozen=True)
class Effects:
    shift: float
    basis: SplitBasis
    moved: list[MovedValue] = field(default_factory=list)
    spread: float = np.nan  # of one configuration's change, about the fit; NaN where too few were timed in both
    odd: Indices = field(default_factory=lambda: np.empty(0, np.intp))  # in the new run: the fit is far from these

    @property
    def noise(self) -> float:
        """Of one time, for a log with no repeats. Beside values that moved, a wide spread is a real change too."""
        return np.nan if self.moved and self.spread > WIDE else self.spread / np.sqrt(2)

    def expected(self, workload: Workload, configs: Indices) -> Floats:
        """The change in each of these."""
        design = design_of(workload, configs, [(move.param, move.value) for move in self.moved])
        return design @ np.array([self.shift, *(move.log_change for move in self.moved)])


@dataclass(frozen=True)
class EffectFit:
    """Arrays have the shift first, then one entry for each of `settings`."""

    settings: list[Setting]
    sizes: Floats
    errors: Floats
    residuals: Floats


def measured_effects(pair: WorkloadPair) -> Effects | None:
    if not len(pair.change):
        return None
    fit = _fitted(pair, [])
    while len(pair.change) >= 2 * FEWEST and len(fit.settings) < MOST_MOVES and (found := _next(pair, fit)):
        wider = _fitted(pair, [*fit.settings, found])
        sure = _sure(pair, wider)
        if found not in sure:
            break
        fit = wider if sure == wider.settings else _fitted(pair, sure)
        if len(sure) < len(wider.settings) - 1:  # it stands in for several, so going on could go round in circles
            break
    configs, spread = pair.timed[1], _spread(fit.residuals) if len(pair.change) >= 2 * FEWEST else np.nan
    shift, moved = worded(fit, pair.new, configs, "measured")
    odd = configs[np.abs(fit.residuals) > np.fmax(ODD * spread, LEAST_ODD)]
    return Effects(shift + float(np.median(fit.residuals)), "measured", moved, spread, odd)


def having(workload: Workload, configs: Indices, setting: Setting) -> Flags:
    name, value = setting
    if name not in workload.names:
        return np.zeros(len(configs), dtype=bool)
    column = workload.trials.params[name]
    return workload.codes[configs, workload.names.index(name)] == column.code_of(column.level_called(value))


def design_of(workload: Workload, configs: Indices, settings: list[Setting]) -> Floats:
    return np.column_stack([np.ones(len(configs)), *(having(workload, configs, setting) for setting in settings)])


def worded(fit: EffectFit, workload: Workload, configs: Indices, basis: SplitBasis) -> tuple[float, list[MovedValue]]:
    """The shift, and the moves with the largest first.

    Of two values, one's gain is the other's loss. It is told so that the rest stayed as it was, or else as the loss.
    """
    shift, moved = float(fit.sizes[0]), []
    for setting, size, error in zip(fit.settings, fit.sizes[1:].tolist(), fit.errors[1:].tolist(), strict=True):
        has = having(workload, configs, setting)
        other = [one for one in _settings_of(workload, configs, ~has) if one[0] == setting[0]]
        as_is, turned = (abs(rest) < max(TIE, abs(size) / 2) / 2 for rest in (shift, shift + size))
        if other and (turned if turned != as_is else size < 0):
            setting, has, shift, size = other[0], ~has, shift + size, -size
        alike = [one for one in _settings_of(workload, configs, has) if one != setting]
        moved.append(MovedValue(*setting, size, size - Z90 * error, size + Z90 * error, int(has.sum()), basis, alike))
    return shift, sorted(moved, key=lambda move: -abs(move.log_change))


def _settings_of(workload: Workload, configs: Indices, chosen: Flags) -> list[Setting]:
    """The values that all the chosen configurations have, and no other does."""
    codes = workload.codes[configs]
    own = codes[chosen.argmax()]
    fits = ((codes == own) == chosen[:, None]).all(axis=0) & (own != ABSENT)
    return [(workload.names[at], workload.columns[at].levels[own[at]]) for at in np.flatnonzero(fits)]


def _next(pair: WorkloadPair, fit: EffectFit) -> Setting | None:
    new, left = pair.new, fit.residuals - np.median(fit.residuals)
    most = max(ODD * _spread(left), LEAST_ODD)
    params, alone = dict(zip(new.names, new.columns, strict=True)), np.zeros(len(left), dtype=np.intp)
    move = strongest_moves(params, new.rows[pair.timed[1]], left.clip(-most, most), alone).get(0)
    return (move.param, move.value) if move and (move.param, move.value) not in fit.settings else None


def _fitted(pair: WorkloadPair, settings: list[Setting]) -> EffectFit:
    change = pair.change
    if not settings:
        return EffectFit([], np.array([shift := np.median(change)]), np.zeros(1), change - shift)
    design, weights = design_of(pair.new, pair.timed[1], settings), np.ones(len(change))
    for _ in range(ROUNDS):
        inverse = np.linalg.pinv(design.T * weights @ design, hermitian=True)
        sizes = inverse @ (design.T @ (weights * change))
        residuals = change - design @ sizes
        weights = 1 / np.maximum(np.abs(residuals) / (HUBER * _spread(residuals)), 1)
        if weights.min() == 1:
            break
    errors = _spread(residuals) * np.sqrt(MEDIAN_PENALTY * inverse.diagonal())
    return EffectFit(settings, sizes, errors, residuals)


def _sure(pair: WorkloadPair, fit: EffectFit) -> list[Setting]:
    """Where a sweep's order follows a parameter, drift that could not be corrected passes for that value's change."""
    sizes, sides = np.abs(fit.sizes), zip((-1, 1), (pair.old, pair.new), pair.timed, strict=True)
    if tilts := [sign * own.tilt[at] for sign, own, at in sides if own.tilt is not None]:
        by_drift = np.linalg.lstsq(design_of(pair.new, pair.timed[1], fit.settings), sum(tilts), rcond=None)[0]
        sizes -= MOST_DRIFT * np.maximum(np.sign(fit.sizes) * by_drift, 0)
    is_sure = sizes >= np.maximum(np.log1p(TIE), (SURE - 1) * fit.errors)
    return [setting for setting, sure in zip(fit.settings, is_sure[1:], strict=True) if sure]


def _spread(residuals: Floats) -> float:
    return max(MAD_TO_SD * float(np.median(np.abs(residuals))), DRIFT)
