"""Times that follow a clock, a temperature or the order of the trials.

Where the cause varied apart from the parameters, its effect is fitted beside theirs and taken off. Where it did not,
as in a nested loop, nothing is corrected: what it may have done becomes part of the doubt about every gain.
"""

from typing import NamedTuple

import numpy as np

from attribution.records.trials import Condition, Floats
from attribution.records.workloads import Flags, Indices
from attribution.timing.additive import FREE, LEAST_NOISE, PLAIN, SURE, Fits, least_squares, regress
from attribution.timing.grouped import changes, medians, run_starts, turns
from attribution.timing.ledger import Ledger
from attribution.timing.noise import MOST_DRIFT
from attribution.timing.notes import Cause, Drift

LEAST, LARGEST = 0.03, np.log(2)  # below, it is the usual drift between runs
FEWEST_ROWS, ROWS_A_KNOT, MOST_KNOTS = 10, 24, 8
FEWEST_FREEDOM = 4  # steps by hand each change something new, so their order and their parameters are one


class Law(NamedTuple):
    """Log time rises by between 0 and `steepest` for each unit of `strain`; by `usual` if nothing more is known."""

    is_clock: bool
    steepest: float
    usual: float

    def strain(self, readings: Floats) -> Floats:
        return -np.log(np.where(readings > 0, readings, np.nan)) if self.is_clock else readings


# A kernel's time goes at most inversely with a clock: 0.58 is the root mean square of exponents from 0 to 1. Heat acts
# through the clock, so it is used only where none is logged: a card that throttles loses about a quarter over 40 °C.
LAWS: dict[Condition, Law] = {
    "clock_mhz": Law(True, 1, 0.58),
    "memory_clock_mhz": Law(True, 1, 0.58),
    "temperature_c": Law(False, 0.02, 0.006),
}


class Drifts:
    """At most one cause for each workload."""

    def __init__(self, ledger: Ledger, fits: list[Fits], steady: Flags) -> None:
        """`steady` marks the rows of each workload's main set-up: only they have one order."""
        log_time = ledger.log_time()
        self._ledger, self._fits, self._log_time = ledger, fits, log_time
        self._rows, self._of = ledger.believed_rows(), ledger.workloads.workload_of_trial
        self.found: dict[int, Drift] = {}
        self.tilt = np.zeros(len(log_time))  # how much slower an uncorrected cause may have made each row
        self.doubt = np.zeros(len(ledger.workloads))  # what a correction may have missed in each row
        conditions = ledger.trials.conditions
        for name, law in LAWS.items():
            if name in conditions:
                unclocked = law.is_clock or np.isnan(conditions.get("clock_mhz", np.nan))
                self._judge_condition(name, law, np.where(unclocked, conditions[name], np.nan))
        if fits:
            self._judge_order(steady)

    def _judge_condition(self, name: Condition, law: Law, readings: Floats) -> None:
        count, strain = len(self.doubt), law.strain(np.where(np.isfinite(self._log_time), readings, np.nan))
        scale = 1 if law.is_clock else 10  # to within the span of a logarithm
        strain = np.nan_to_num(strain - scale * medians(strain / scale, self._of, count)[self._of])
        slope, is_sure = np.full(count, law.usual), np.zeros(count, dtype=bool)
        for fit in self._fits:
            columns = fit.cells(strain)[..., None]
            fitted = regress(fit, fit.cells(self._log_time), columns)
            error = fitted.left / np.sqrt((fit.residuals(columns) ** 2).sum(axis=(1, 2)) + 1e-12)
            own = fitted.slopes[:, 0].clip(0, law.steepest)
            sure = is_sure[fit.workloads] = (fitted.free >= FREE) & (fitted.evidence > SURE / 3) & (own > 0)
            at_most = np.where(fitted.free >= FREE, np.minimum(np.hypot(own, error), law.usual), law.usual)
            slope[fit.workloads] = np.where(sure, own, at_most)
        self._record(name, slope[self._of] * strain, is_sure, ~is_sure, readings)

    def _judge_order(self, steady: Flags) -> None:
        count, rows = len(self.doubt), self._rows[steady[self._rows]]
        sizes, place = np.bincount(self._of[rows], minlength=count), np.full(len(steady), np.nan)
        place[rows] = turns(self._of[rows]) / np.maximum(sizes[self._of[rows]] - 1, 1)
        effect, (is_sure, is_mixed) = np.zeros(len(steady)), np.zeros((2, count), dtype=bool)
        is_open = self._ledger.order.is_known & (sizes >= FEWEST_ROWS)
        for fit in self._fits:
            knots, log_time = _knots(fit), fit.cells(self._log_time)
            columns = _ramps(place[fit.rows], knots) * fit.present[..., None]
            # In nested loops a bend in the order is an interaction of the outer ones: only a free line counts.
            line = regress(fit, log_time, columns.sum(axis=2, keepdims=True))
            fitted = regress(fit, log_time, columns)._replace(free=line.free)
            alone = least_squares(fit.centred(columns), log_time[..., None])[..., 0]
            size = np.ptp(_ramps(np.linspace(0, 1, knots + 1), knots) @ fitted.slopes.T, axis=0)
            sure = fitted.is_sure(size) & is_open[fit.workloads] & (size < LARGEST)
            mixed = is_open[fit.workloads] & ~sure & self._follows_order(fit, log_time, columns, alone, fitted.left)
            is_sure[fit.workloads], is_mixed[fit.workloads] = sure, mixed
            self.doubt[fit.workloads[sure]] = np.minimum(fitted.left, size / 4)[sure]
            if (sure | mixed).any():
                own = rows[np.isin(self._of[rows], fit.workloads[sure | mixed])]
                slopes = np.where(sure[:, None], fitted.slopes, alone)[fit.workloads.searchsorted(self._of[own])]
                effect[own] = (_ramps(place[own], knots) * slopes).sum(axis=1)
        self._record("order", effect, is_sure, is_mixed, None)

    def _follows_order(self, fit: Fits, log_time: Floats, columns: Floats, slopes: Floats, left: Floats) -> Flags:
        """Whether the order alone explains the times as well as the parameters do, within the outermost loop too."""
        curve = fit.centred((columns @ slopes[..., None])[..., 0])
        misfit = np.sqrt(((fit.centred(log_time) - curve) ** 2).sum(axis=1) / (fit.sizes - 1 - slopes.shape[1]))
        size = np.ptp(curve, axis=1)
        explained = ((curve**2).sum(axis=1) / np.maximum(misfit, LEAST_NOISE) ** 2) - 3 * slopes.shape[1]
        is_plain = (size > PLAIN * misfit) & (misfit < (1.2 + 2 / np.maximum(fit.freedom, 1)) * left)
        is_in_noise = (explained > SURE / 2) & (misfit < 1.05 * left)
        found = (is_plain | is_in_noise) & (size > LEAST) & (size < LARGEST) & (fit.freedom >= FEWEST_FREEDOM)
        for at in np.flatnonzero(found):
            own = fit.present[at]
            loops = [
                changes(column.codes[fit.rows[at, own]]).cumsum() for column in self._ledger.trials.params.values()
            ]
            outermost = min((loop for loop in loops if loop[-1] > 1), key=lambda loop: loop[-1], default=own[own] * 1)
            found[at] = _goes_on_within(outermost - 1, log_time[at, own], np.sign(np.gradient(curve[at, own])))
        return found

    def _record(self, cause: Cause, effect: Floats, is_sure: Flags, is_mixed: Flags, readings: Floats | None) -> None:
        rows = self._rows[(is_sure | is_mixed)[self._of[self._rows]]]
        if not len(rows):
            return
        bounds = run_starts(self._of[rows])
        sizes = np.maximum.reduceat(effect[rows], bounds[:-1]) - np.minimum.reduceat(effect[rows], bounds[:-1])
        for at in np.flatnonzero(sizes >= LEAST).tolist():
            own: Indices = rows[bounds[at] : bounds[at + 1]]
            workload = int(self._of[own[0]])
            if workload not in self.found or (is_sure[workload] and not self.found[workload].corrected):
                most = 1 if is_sure[workload] or readings is None else MOST_DRIFT
                ends = () if readings is None else (float(np.nanmin(readings[own])), float(np.nanmax(readings[own])))
                self.found[workload] = Drift(cause, bool(is_sure[workload]), float(sizes[at] * most), *ends)
                self.tilt[own] = 0
                (self._ledger.shift if is_sure[workload] else self.tilt)[own] += effect[own] - effect[own].mean()


def _knots(fit: Fits) -> int:
    return int(np.clip(fit.sizes.min() // ROWS_A_KNOT, 1, MOST_KNOTS))


def _ramps(place: Floats, knots: int) -> Floats:
    """Columns whose sums are the broken lines over places from 0 to 1. A row with no place is at their means."""
    ramps = (place[..., None] * knots - np.arange(knots)).clip(0, 1) - (1 - (np.arange(knots) + 0.5) / knots)
    return np.nan_to_num(ramps)


def _goes_on_within(block: Indices, log_time: Floats, direction: Floats) -> bool:
    """A parameter's effect is a staircase in the order, and drift is a slope: it goes on while the value stays."""
    if np.bincount(block).mean() < 3:
        return True  # no loop is outermost, so nothing else explains it
    line = direction.cumsum()
    between = np.polyfit(line, log_time, 1)[0]
    line, log_time = (part - (np.bincount(block, part) / np.bincount(block))[block] for part in (line, log_time))
    slope = line @ log_time / (line @ line + 1e-12)
    return bool(slope > max(between / 2, 2 * np.std(log_time - slope * line) / np.sqrt(line @ line + 1e-12)))
