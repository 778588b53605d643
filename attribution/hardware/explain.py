"""Puts the hardware's side of a retrospective together, one workload at a time."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from attribution.figures import percent, ratio
from attribution.findings import Basis, Finding
from attribution.hardware.alerts import case_findings
from attribution.hardware.attached import Attached, attach
from attribution.hardware.case import Case, Side
from attribution.hardware.display import show_rate
from attribution.hardware.effects import counter_effects, drivers_of, explains_time, main_effects, same_work
from attribution.hardware.inputs import HardwareInputs
from attribution.hardware.launches import Counters, trial_counters
from attribution.hardware.machine import Machine, choose_device, machine_for
from attribution.hardware.points import locate
from attribution.hardware.reasons import tile_bytes
from attribution.hardware.results import CounterChange, CounterEffect, Link, ToProfile, Why
from attribution.hardware.story import tell
from attribution.mixes import Mixes
from attribution.records.values import Config
from attribution.workloads import Workload, Workloads
from hwmodel.devices import Device, find_device, similar_devices
from hwmodel.formulas import FormulaError
from hwmodel.operators import Cost, OperatorModel, cost_of, gemm_view, kind_of
from hwmodel.roofline import Point, Roofs
from hwmodel.tiles import roles_of
from hwmodel.vocabulary import COUNTERS

MOST_TO_PROFILE = 64
_FLOP_RATES = {"GFLOP/S": 1, "TFLOP/S": 1000}
_NOTHING = Attached()
_NO_MODEL = OperatorModel()


class Explainer:
    def __init__(self, workloads: Workloads, inputs: HardwareInputs) -> None:
        self._inputs, self._trials = inputs, workloads.trials
        self._attached = attach(workloads, inputs.attachments)
        # A log that names no device ran on the one that all its profiles name.
        profiled = {held.device for held in self._attached.values() if held.device}
        self._profiled_device = profiled.pop() if len(profiled) == 1 else None
        self._devices: dict[str | None, Device | None] = {}

    def explain(
        self,
        workload: Workload,
        baseline: Config | None = None,
        baseline_us: float | None = None,
        mixes: Mixes | None = None,
        log_gains: Sequence[float] = (),
    ) -> Why:
        """`log_gains` are those of the groups in `mixes`."""
        if workload.best is None:
            return Why()
        attached = self._attached.get(workload.index, _NOTHING)
        notes = list(attached.notes)
        case = self._case(workload, workload.best, attached, baseline, baseline_us, notes)
        effects = counter_effects(mixes, attached) if mixes else []
        chain, traced = _chain(case, mixes, log_gains, effects) if mixes else [], explains_time(effects)
        start, _ = self._point(case, "Baseline", case.before)
        best, roofs = self._point(case, "Best", case.after)
        device, ideal = case.machine.device, _ideal(case, self._time(case.after))
        findings = [*case_findings(case, best), *self._other_device(workload, attached)]
        return Why(
            device=device.name if device else None,
            family=device.family if device else None,
            has_cost=case.cost is not None,
            headroom=_headroom(case, ideal),
            share_of_roof=ideal.share_of_roof if ideal else None,
            sentences=tell(case, chain),
            before=case.before.verdict if case.before else None,
            after=case.after.verdict,
            counters=_changes(case),
            counter_effects=effects,
            chain=chain if traced else [],
            baseline_point=start,
            best_point=best,
            roofs=roofs if best else None,
            notes=notes + _assumptions(case, best),
            to_profile=None if traced else _to_profile(case, mixes),
            findings=[msgspec.structs.replace(finding, workload=workload.key) for finding in findings],
        )

    def findings(self) -> list[Finding]:
        """About the whole run, once every workload has been explained."""
        unknown = sorted(name for name, device in self._devices.items() if name and not device)
        return [self._unknown_device(name) for name in unknown[:5]]

    def _case(
        self,
        workload: Workload,
        best: int,
        attached: Attached,
        baseline: Config | None,
        baseline_us: float | None,
        notes: list[str],
    ) -> Case:
        operator, operators = workload.operator, self._inputs.operators
        model = operators.get(operator) or operators.get(None) or _NO_MODEL
        device = self._device(workload.device or attached.device or self._profiled_device)
        machine = machine_for(device, workload.dtype, operator, attached.precision)
        kind = model.kind or kind_of(operator, workload.shape)
        before = None
        if baseline or baseline_us or "before" in attached.sides:
            found = workload.matching(baseline) if baseline and self._trials.counters else []
            counters = self._counters(workload, found[0] if len(found) == 1 else None, baseline, attached, "before")
            before = Side(baseline, baseline_us, _with_shares(counters, device))
        params = workload.config(best)
        counters = _with_shares(self._counters(workload, best, params, attached, "after"), device)
        after = Side(params, float(workload.time_us[best]), counters)
        gemm = gemm_view(operator, workload.shape, kind) if kind else None
        roles = roles_of(workload.names, model.tile_names)
        return Case(machine, kind, _cost(workload, machine, model, notes), gemm, roles, before, after)

    def _device(self, name: str | None) -> Device | None:
        if name not in self._devices:
            self._devices[name] = choose_device(name, self._inputs.devices, self._inputs.ceilings)
        return self._devices[name]

    def _counters(
        self, workload: Workload, index: int | None, params: Config | None, attached: Attached, role: str
    ) -> Counters:
        logged = Counters() if index is None else trial_counters(self._trials, int(workload.rows[index]))
        profiles = [held for held in (attached.of(params), attached.sides.get(role)) if held]
        if not profiles:
            return logged
        values = {name: value for held in (logged, *profiles) for name, value in held.values.items()}
        return replace(profiles[-1], values=values)

    def _point(self, case: Case, label: str, side: Side | None) -> tuple[Point | None, Roofs | None]:
        if side is None or not (case.cost or side.counters.values):
            return None, None
        counters = side.counters
        provenance = self._trials.provenance
        if provenance.rate_scale and side.time_us and (scale := _FLOP_RATES.get((provenance.unit or "").upper())):
            counters = replace(
                counters, values={"gflops": scale * provenance.rate_scale / side.time_us} | counters.values
            )
        moved = tile_bytes(case, case.tiling(side.params)) if side.params else None
        point, roofs = locate(label, counters, case.machine, case.cost, self._time(side), moved)
        return (point, roofs) if point.placed or side.verdict else (None, None)

    def _time(self, side: Side) -> float | None:
        return None if self._trials.provenance.relative_time else side.time_us

    def _other_device(self, workload: Workload, attached: Attached) -> list[Finding]:
        names = [workload.device, *(profile.device for profile in attached.profiles)] if attached.profiles else []
        known = {name: find_device(name, self._inputs.devices) for name in names if name}
        distinct = sorted({device.name for device in known.values() if device})
        if len(distinct) < 2:
            return []
        text = f"The log and its profiles are from different devices ({', '.join(distinct)}), so they may not agree."
        return [Finding("different_device", "warning", text, "Profile on the device that was tuned on.")]

    def _unknown_device(self, name: str) -> Finding:
        similar = [device.name for device in similar_devices(name, self._inputs.devices)[:6]]
        step = f"Say which it is ({'; '.join(similar)}), or add it" if similar else "Add it"
        text = f"The device {name!r} matches no single catalogue entry, so there are no roofs and no headroom."
        return Finding("unknown_device", "info", text, f"{step} with its peaks.")


def _cost(workload: Workload, machine: Machine, model: OperatorModel, notes: list[str]) -> Cost | None:
    if not machine.element_bytes:
        notes.append(f"The model does not know the size of a {workload.dtype} element.")
        return None
    try:
        return cost_of(workload.operator, workload.shape, machine.element_bytes, model)
    except FormulaError as error:
        notes.append(f"The operator's formula was not used: {error}.")
        return None


def _with_shares(counters: Counters, device: Device | None) -> Counters:
    peak = device.gb_per_s.get("DRAM") if device else None
    if not peak or counters.has("dram_util") or not counters.has("dram_gb_per_s"):
        return counters
    return replace(counters, values=counters.values | {"dram_util": counters["dram_gb_per_s"] / peak})


def _chain(case: Case, mixes: Mixes, log_gains: Sequence[float], effects: list[CounterEffect]) -> list[Link]:
    basis: Basis = "estimated" if mixes.missing.any() else "measured"
    drivers, links = drivers_of(case) if effects else {}, []
    for names, gain in zip(mixes.names, log_gains, strict=False):
        own = [effect for effect in effects if effect.params == names]
        main = main_effects(own, drivers, gain)
        links.append(Link(names, case.change(names), main, gain, basis, gain > 0 and not main and same_work(own)))
    return sorted(links, key=lambda link: -abs(link.log_gain))


def _changes(case: Case) -> list[CounterChange]:
    before, after = case.before.counters.values if case.before else {}, case.after.counters.values
    if not (before or after):
        return []
    pairs = ((name, before.get(name), after.get(name)) for name in COUNTERS)
    return [CounterChange(*pair) for pair in pairs if pair[1] or pair[2]]


def _ideal(case: Case, time_us: float | None) -> Point | None:
    """The best against the least bytes and on the log's timer, so that its roof holds for any kernel."""
    if not (case.cost and case.machine.device and time_us):
        return None
    point, _ = locate("Best", Counters(), case.machine, case.cost, time_us)
    return point if point.share_of_roof and point.share_of_roof <= 1 else None


def _headroom(case: Case, ideal: Point | None) -> str | None:
    if ideal and (share := ideal.share_of_roof) and ideal.attainable_gflops:
        roof = f"modelled {ideal.bound} roof ({show_rate(ideal.attainable_gflops)})"
        return f"The best reaches {percent(share)} of its {roof}, so at most {ratio(1 / share)} is left."
    verdict = case.after.verdict
    if verdict and verdict.share:
        left = ratio(1 / min(verdict.share, 1))
        return f"With {verdict.title} at {percent(verdict.share)} of its peak, the same work has at most {left} left."
    return None


def _assumptions(case: Case, best: Point | None) -> list[str]:
    if case.machine.assumed and (case.cost or (best and best.attainable_gflops)):
        return [f"The log gives no dtype, so {(case.machine.precision or '').upper()} is assumed."]
    return []


def _to_profile(case: Case, mixes: Mixes | None) -> ToProfile | None:
    ends = [side.params for side in (case.before, case.after) if side and side.params and not side.verdict]
    if ends:
        return ToProfile("ends", ends[:1] if ends[0] == ends[-1] else ends)
    if mixes is None or mixes.weights is None or len(mixes.groups) < 2:
        return None
    used = np.flatnonzero(np.abs(mixes.weights).sum(axis=0)).tolist()
    return ToProfile("mixes", [mixes.config(mix) for mix in used]) if len(used) <= MOST_TO_PROFILE else None
