"""Puts the hardware's side of a retrospective together, one workload at a time."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from attribution.hardware.alerts import case_findings
from attribution.hardware.attached import Attached
from attribution.hardware.buffers import would_fit
from attribution.hardware.case import Case, Side
from attribution.hardware.effects import (
    counter_effects,
    counters_alone,
    cuts_work,
    drivers_of,
    explains_time,
    main_effects,
)
from attribution.hardware.evidence import HardwareFacts
from attribution.hardware.headroom import assumptions, headroom, ideal_point, missing_fact
from attribution.hardware.inputs import HardwareInputs
from attribution.hardware.points import locate
from attribution.hardware.reasons import Gain, tile_bytes
from attribution.hardware.story import tell
from attribution.hardware.why import CounterChange, CounterEffect, Link, ToProfile, Why, disputes_counters
from attribution.records.findings import Basis, Finding
from attribution.records.messages import Message
from attribution.records.roofline import Point, Roofs
from attribution.records.values import Config
from attribution.records.workloads import Workload, Workloads
from attribution.split.mixes import Mixes
from attribution.split.parts import Contribution
from hwmodel.tiles import tiling_of
from hwmodel.vocabulary import COUNTERS
from hwmodel.work import Fact

MOST_TO_PROFILE = 64


class Explainer:
    def __init__(self, workloads: Workloads, inputs: HardwareInputs) -> None:
        self._evidence = HardwareFacts(workloads, inputs)
        self._latest: dict[int, Case] = {}

    def explain(
        self,
        workload: Workload,
        baseline: Config | None = None,
        baseline_us: float | None = None,
        mixes: Mixes | None = None,
        parts: Sequence[Contribution] = (),
    ) -> Why:
        """`parts` are those of the groups in `mixes`, or empty where the split is not to be trusted."""
        if workload.best is None:
            return Why()
        case = self._evidence.case(workload, workload.best, baseline, baseline_us)
        self._latest = {workload.index: case}
        attached = self._evidence.attached_to(workload)
        effects = counter_effects(mixes, attached) if mixes else []
        chain = _chain(case, mixes, parts, effects, attached) if mixes and parts else []
        traced = explains_time(effects)
        start, _ = self._point(case, Message("roofs.baseline"), case.before)
        best, roofs = self._point(case, Message("roofs.best"), case.after)
        device, ideal = case.machine.device, ideal_point(case, best)
        findings = [*case_findings(case, best), *self._evidence.other_device(workload)]
        is_disputed = disputes_counters(findings)
        return Why(
            device=device.name if device else None,
            profiled_device=self._evidence.profiled_device(workload),
            family=device.family if device else None,
            cost=case.cost,
            kind=case.kind,
            headroom=headroom(case, ideal, is_disputed),
            share_of_roof=ideal.share_of_roof if ideal else None,
            sentences=tell(case, chain, is_disputed),
            before=case.before.verdict if case.before else None,
            after=case.after.verdict,
            counters=_changes(case),
            counter_effects=effects,
            chain=[link for link, _ in chain] if traced else [],
            baseline_point=start,
            best_point=best,
            roofs=roofs,
            notes=[*case.notes, *assumptions(case, ideal)],
            to_profile=None if traced else _to_profile(case, mixes),
            findings=[replace(finding, workload=workload.key) for finding in findings],
            asks_for=missing_fact(case),
        )

    def findings(self, workloads: Sequence[Workload], whys: Sequence[Why]) -> list[Finding]:
        """About the whole run."""
        missing = dict.fromkeys(why.asks_for for why in whys if why.asks_for)
        unknown = self._evidence.unknown_devices(workload for workload in workloads if workload.best is not None)
        return [*unknown, *map(_question, missing)]

    def fits(self, workload: Workload, config: Config) -> bool:
        """Whether that configuration's tile would fit the device, for the workload that was explained last."""
        case = self._latest.get(workload.index)
        return case is None or would_fit(case, tiling_of(config, case.roles))

    def _point(self, case: Case, label: Message, side: Side | None) -> tuple[Point | None, Roofs | None]:
        """A point that lacks just one fact is kept, without the figures that need it."""
        lacks_fact = case.missing not in (None, "sizes")
        if side is None or not (case.cost or side.counters.values or lacks_fact):
            return None, None
        time_us, loaded = None if case.relative_time else side.time_us, tile_bytes(case, side.tiling)
        point, roofs = locate(label, side.counters, case.machine, case.cost, time_us, loaded, side.other)
        return (point, roofs) if point.placed or side.verdict or (lacks_fact and point.time_us) else (None, None)


def _question(fact: Fact) -> Finding:
    code = "unknown_dtype" if fact in ("dtype", "weight_bits") else "unknown_work"
    return Finding(code, "info", Message(f"fact.{fact}"), Message(f"fact.{fact}_step"), "modelled")


def _chain(
    case: Case, mixes: Mixes, parts: Sequence[Contribution], effects: list[CounterEffect], attached: Attached
) -> list[tuple[Link, Gain]]:
    basis: Basis = "estimated" if mixes.missing.any() else "measured"
    drivers, links = drivers_of(case) if effects else {}, []
    by_names = {frozenset(part.params): part for part in parts}
    for names, alone in zip(mixes.names, counters_alone(mixes, attached), strict=True):
        part, own = by_names[frozenset(names)], [effect for effect in effects if effect.params == names]
        main = main_effects(own, drivers, part.log_gain) if own else []
        less_work = cuts_work(own) if part.log_gain > 0 and not main else None
        link = Link(names, case.change(names), main, part.log_gain, basis, less_work is False, less_work is True)
        links.append((link, Gain(part, {effect.counter: effect.log_change for effect in own}, alone)))
    return sorted(links, key=lambda pair: -abs(pair[0].log_gain))


def _changes(case: Case) -> list[CounterChange]:
    before, after = case.before.counters.values if case.before else {}, case.after.counters.values
    if not (before or after):
        return []
    pairs = ((name, before.get(name), after.get(name)) for name in COUNTERS)
    return [CounterChange(*pair) for pair in pairs if pair[1] or pair[2]]


def _to_profile(case: Case, mixes: Mixes | None) -> ToProfile | None:
    ends = [side.params for side in (case.before, case.after) if side and side.params and not side.verdict]
    if ends:
        return ToProfile("ends", ends[:1] if ends[0] == ends[-1] else ends)
    if mixes is None or mixes.weights is None or len(mixes.groups) < 2:
        return None
    used = np.flatnonzero(np.abs(mixes.weights).sum(axis=0)).tolist()
    return ToProfile("mixes", mixes.configs(used)) if len(used) <= MOST_TO_PROFILE else None
