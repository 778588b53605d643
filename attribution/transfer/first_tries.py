"""What to try first on a device that was never tuned.

The new device is imagined many times over, as a blend of the known ones with likes and dislikes of its own. The list
takes in turn the configuration that most lowers the mean loss over those: the greedy portfolio of Xu, Hoos and
Leyton-Brown, "Hydra" (AAAI 2010).
"""

import math

import numpy as np

from attribution.models.encoding import evenly
from attribution.records.trials import Floats
from attribution.records.workloads import Codes, Indices
from attribution.transfer.report import DEFAULT_BUDGET, FirstTries, Outcome
from attribution.transfer.shapes import outcome_of
from attribution.transfer.table import DeviceTable, ShapeTimes

SIZES = (1, 2, 4, 8, DEFAULT_BUDGET, 32, 64)
MOST_SHAPES, CANDIDATES, IMAGINED = 24, 1000, 600
# Chosen with the recorded sweeps' shapes standing in for devices, so that no table of devices in benchmarks/ was used.
BLENDING = 0.5  # of the Dirichlet weights: most blends lean towards one or two devices
TASTE, NOISE = 0.1, 0.01  # standard deviations in log time: of all a configuration's values together, and of it alone
HOPELESS = math.log(3)  # failing is as bad as being this slow, and nothing is worse
KNOWN = 0.5  # the share of a list that a device must have tried, to judge it


def first_tries(table: DeviceTable, budget: int | None = None) -> FirstTries:
    ranked = _ranked(table.shapes, table.codes, max(SIZES[-1], budget or 0))
    sizes = sorted({min(size, len(ranked)) for size in (*SIZES, budget or 1)})
    left_out = {device: _left_out(table, device, sizes) for device in table.devices if len(table.devices) > 1}
    return FirstTries(list(map(table.config, ranked)), len(table.codes), sizes, left_out)


def _left_out(table: DeviceTable, device: str, sizes: list[int]) -> list[Outcome]:
    """Its mean loss over its shapes, with each length of the list that the other devices give."""
    ranked = _ranked([rest for times in table.shapes if (rest := times.without(device))], table.codes, sizes[-1])
    own = [
        times.regret_of(ranked)[list(times.workloads).index(device)]
        for times in table.shapes
        if len(times.workloads.get(device, ())) > 1
    ]
    return [_judged([regret[:size] for regret in own]) for size in sizes]


def _judged(by_shape: list[Floats]) -> Outcome:
    least = np.array([np.nanmin(regret) for regret in by_shape if np.mean(~np.isnan(regret)) >= KNOWN])
    return outcome_of(float(np.log(np.exp(least).mean())) if len(least) else math.nan)


def _ranked(shapes: list[ShapeTimes], codes: Codes, most: int) -> Indices:
    shapes = [shapes[at] for at in evenly(np.arange(len(shapes)), MOST_SHAPES)]
    by_promise = _by_promise(shapes, len(codes))
    candidates, rng = by_promise[:CANDIDATES], np.random.default_rng(0)
    each = IMAGINED // len(shapes)
    imagined = np.concatenate([_imagined(times, candidates, codes[candidates], each, rng) for times in shapes])
    chosen = candidates[_covering(imagined, min(most, SIZES[-1]))]
    return np.concatenate([chosen, by_promise[~np.isin(by_promise, chosen)]])[:most]


def _filled(times: ShapeTimes, ids: Indices) -> Floats:
    """What a device did not try is taken to be as slow as its median trial, unless the others found it slower still."""
    regret = np.minimum(times.regret_of(ids), HOPELESS)
    typical = np.nanmedian(np.minimum(times.regret, HOPELESS), axis=1, keepdims=True)
    typical[typical == 0] = HOPELESS  # it lists little but its winner
    return np.where(np.isnan(regret), np.fmax(typical, np.fmin.reduce(regret, axis=0)), regret)


def _by_promise(shapes: list[ShapeTimes], count: int) -> Indices:
    """All that ever ran, by their highest place on any device or on the mean of a shape's devices."""
    place, ran = np.full(count, np.inf), np.zeros(count, dtype=bool)
    for times in shapes:
        regret = _filled(times, times.ids)
        places = np.vstack([regret, regret.mean(axis=0)]).argsort(axis=1, kind="stable").argsort(axis=1)
        place[times.ids] = np.minimum(place[times.ids], places.min(axis=0))
        ran[times.ids] |= np.isfinite(times.regret).any(axis=0)
    order = np.argsort(place, kind="stable")
    return order[ran[order]]


def _imagined(times: ShapeTimes, ids: Indices, codes: Codes, count: int, rng: np.random.Generator) -> Floats:
    """Devices x ids: the regret on each."""
    regret = rng.dirichlet(np.full(len(times.workloads), BLENDING), count) @ _filled(times, ids)
    tuned = [np.unique(column, return_inverse=True)[1] for column in codes.T if np.ptp(column)]
    for values in tuned:
        regret += rng.normal(0, TASTE / math.sqrt(len(tuned)), (count, values.max() + 1))[:, values]
    regret += rng.normal(0, NOISE, regret.shape)
    return regret - regret.min(axis=1, keepdims=True)


def _covering(regret: Floats, most: int) -> list[int]:
    """It ends early once every row has its best."""
    chosen: list[int] = []
    least = np.full((len(regret), 1), np.inf)
    while len(chosen) < most and least.any():
        chosen.append(int(np.minimum(regret, least).sum(axis=0).argmin()))
        least = np.minimum(least, regret[:, chosen[-1:]])
    return chosen
