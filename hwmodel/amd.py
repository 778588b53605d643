"""An AMD GPU as its profiler describes it, and the formulas over its counters."""

import math
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from hwmodel.counter_names import Floats
from hwmodel.devices import Device, catalogue, find_device, surely_differ
from hwmodel.formulas import evaluate_columns, names_in

DATA_FILE = Path(__file__).parent / "data" / "amd_counters.toml"
ACTIVE_CYCLES = "grbm_gui_active"  # summed over the dies
MOST_DIES = 8


class Gpu(msgspec.Struct, frozen=True):
    """What a launch could use, which under a partition is part of a card."""

    target: str
    name: str | None = None
    cores: float | None = None
    dies: float | None = None
    clock_mhz: float | None = None
    dram_gb_per_s: float | None = None


class CounterFormula(msgspec.Struct, frozen=True):
    name: str
    formula: str
    source: str
    targets: list[str] = []

    def holds_on(self, gpu: Gpu | None) -> bool:
        return not self.targets or (gpu is not None and gpu.target in self.targets)


class TargetFacts(msgspec.Struct, frozen=True):
    l2_channels: int
    engines: int | None = None


class CounterFacts(msgspec.Struct, frozen=True):
    sources: dict[str, str]
    targets: dict[str, TargetFacts]
    chips: dict[str, list[int]]
    formulas: list[CounterFormula]


@cache
def facts() -> CounterFacts:
    return msgspec.convert(tomllib.loads(DATA_FILE.read_text(encoding="utf-8")), CounterFacts)


@cache
def used_counters() -> frozenset[str]:
    formulas = facts().formulas
    named = {ACTIVE_CYCLES}.union(*(names_in(each.formula) for each in formulas))
    return frozenset(named - {each.name for each in formulas} - {"cores", "cycles", "l2_channels"})


def work_out(counters: Mapping[str, Floats], time_us: Floats, gpu: Gpu | None) -> dict[str, Floats]:
    """Every formula that these counters allow, with NaN for a launch that lacks one of them."""
    chip = _chip_figures(counters, time_us, gpu)
    known, found = {**counters, **chip}, {"clock_mhz": chip["cycles"] / time_us} if chip else {}
    for each in facts().formulas:
        if each.holds_on(gpu) and names_in(each.formula) <= known.keys():
            values, held = evaluate_columns(each.formula, known), known.get(each.name, np.nan)
            known[each.name] = found[each.name] = np.where(np.isfinite(held), held, values)
    return found


def _chip_figures(counters: Mapping[str, Floats], time_us: Floats, gpu: Gpu | None) -> dict[str, Floats]:
    target = facts().targets.get(gpu.target) if gpu else None
    if not (gpu and target and gpu.cores and gpu.dies and ACTIVE_CYCLES in counters):
        return {}
    # The count includes the profiler's own work, which dwarfs a short kernel's. Without a time, that cannot be told.
    cycles = np.minimum(counters[ACTIVE_CYCLES] / gpu.dies, time_us * (gpu.clock_mhz or math.inf))
    ones = np.ones(len(time_us))
    return {"cycles": cycles, "cores": gpu.cores * ones, "l2_channels": target.l2_channels * gpu.dies * ones}


def card_of(target: str, cores: float | None, product: str, chip_id: float | None) -> Device | None:
    """By PCI ID, then by name, then as the only one of that target and size."""
    by_id = next((name for name, ids in facts().chips.items() if chip_id in ids), None)
    alike = [device for device in catalogue() if (device.architecture, device.cores) == (target, cores)]
    card = find_device(by_id) or find_device(product) or (alike[0] if len(alike) == 1 and not chip_id else None)
    return card if card and card.architecture == target else None


def whole(card: Device) -> Gpu:
    """Every card of the catalogue that has several dies has eight."""
    target = facts().targets.get(card.architecture)
    dies = MOST_DIES if target and target.engines else 1
    return Gpu(card.architecture, card.name, card.cores, dies, card.clock_mhz, card.gb_per_s.get("DRAM"))


def settled_gpu(stated: Gpu | None, listed: Gpu | None) -> Gpu | None:
    """The card that the user names stands in where the profiler's list could be of that card, but does not say so."""
    if not (stated and listed):
        return stated or listed
    fits = listed.cores in (None, stated.cores) and not surely_differ(stated.name or "", listed.name or "")
    return stated if fits and listed.name != stated.name else listed
