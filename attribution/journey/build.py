"""Put a journey together from its files. The command line and the job both call `build_journey`."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any

from msgspec.structs import replace

from attribution.hardware.devices import choose_device
from attribution.journey import counters, findings, history, steadiness, targets
from attribution.journey.comparison import compare
from attribution.journey.gate import gate_of
from attribution.journey.headlines import journey_headline
from attribution.journey.hotspots import profile_of
from attribution.journey.measured import MeasuredStep, measure, untimed_step
from attribution.journey.options import JourneyOptions
from attribution.journey.plotted import journey_of_rooflines
from attribution.journey.report import LONG, Comparison, Gate, Journey, JourneySummary, Step, StepProfile
from attribution.journey.sources import gather
from attribution.readers.counters.parts import join_parts
from attribution.records.ceilings import Ceilings
from attribution.records.findings import Finding
from attribution.records.messages import Message
from hwmodel.devices import Device, settled_name

SEVERITIES = ("critical", "warning", "info")
MOST_REMARKS = 3


def build_journey(
    files: Sequence[tuple[str, Any]], options: JourneyOptions, devices: Sequence[Device] = (), every_step: bool = True
) -> Journey:
    """`files` are (relative path, record) in the order given; `devices` are the team's own.

    Without `every_step`, only the last is examined alone: only the site can show the others.
    """
    peaks = [record for _, record in files if isinstance(record, Ceilings)]
    if peaks and len(peaks) == len(files):
        return journey_of_rooflines(peaks)
    gathered, remarks = gather(join_parts(files), options)
    measured = measure([step for step in gathered if step.has_time(options)], options)
    untimed = {
        place: _with_targets(untimed_step(step, options), options)
        for place, step in enumerate(gathered)
        if not step.has_time(options)
    }
    regressed = history.regressions(measured, options.fail_over)
    pairs = sorted({*_pairs(measured, options), *((earlier, later) for later, earlier in regressed.items())})
    comparisons = {(a, b): _comparison(measured[a], measured[b], devices) for a, b in pairs}
    alone = (
        profile_of(step, choose_device(settled_name(options.device, step.step.device), devices, peaks))
        for step in (measured if every_step else measured[-1:])
    )
    profiles = [profile for profile in alone if profile]
    neighbours = [comparisons[pair] for pair in pairwise(range(len(measured)))]
    steps = _steps([step.step for step in measured], neighbours, regressed, options)
    whole, planned = comparisons.get((0, len(steps) - 1)), untimed.get(len(gathered) - 1)
    results = targets.results_of(options.targets, planned or steps[-1])
    gate = None if options.fail_over is None else gate_of(options.fail_over, measured[0], measured[-1], whole)
    unfinished = Message("steps.unfinished", step=planned.title) if planned else None
    if gate and unfinished:
        gate = Gate(False, unfinished)  # an earlier step must not pass in its place
    last = next((profile for profile in profiles if profile.step == len(steps) - 1), None)
    remarks = [*remarks[:MOST_REMARKS], *findings.untimed([*untimed.values()])]
    remarks += steadiness.findings_of(measured if len(steps) <= LONG else measured[-1:])
    inferred = [step.iterations for step in steps if step.iterations_basis == "inferred"]
    remarks += [findings.inferred_iterations(inferred[0] or 1)] if len(inferred) > 1 else []
    summary = JourneySummary(
        journey_headline(steps, whole, last, unfinished, results),
        steps,
        history.series_timer(measured),
        results,
        gate,
        _findings(steps, neighbours, [comparisons[a, b] for b, a in regressed.items()], whole, last, remarks),
        list(comparisons),
        whole.speedup if whole else None,
        untimed,
    )
    return Journey(summary, comparisons, profiles)


def _pairs(steps: Sequence[MeasuredStep], options: JourneyOptions) -> list[tuple[int, int]]:
    positions = {step.step.name: step.position for step in steps}
    if len(steps) <= LONG:
        return list(combinations(positions.values(), 2))
    asked = [(positions[a], positions[b]) for a, b in options.pairs if a in positions and b in positions]
    pairs = {*pairwise(positions.values()), (0, len(steps) - 1), *((min(pair), max(pair)) for pair in asked)}
    return sorted(pair for pair in pairs if pair[0] != pair[1])


def _comparison(before: MeasuredStep, after: MeasuredStep, devices: Sequence[Device]) -> Comparison:
    pair = compare(before, after)
    before, after = (before, after) if pair.rank is None else (before.on(pair.rank), after.on(pair.rank))
    return replace(pair, findings=[*findings.of_pair(before, after, pair, devices), *counters.findings_of(pair)])


def _steps(
    steps: list[Step], neighbours: Sequence[Comparison], regressed: dict[int, int], options: JourneyOptions
) -> list[Step]:
    return [
        replace(
            _with_targets(step, options),
            speedup=pair.speedup if pair else None,
            outcome=pair.outcome if pair else None,
            regression=position in regressed,
        )
        for position, (step, pair) in enumerate(zip(steps, [None, *neighbours], strict=True))
    ]


def _with_targets(step: Step, options: JourneyOptions) -> Step:
    return replace(step, met=[targets.is_met(target, step) for target in options.targets])


def _findings(
    steps: Sequence[Step],
    neighbours: Sequence[Comparison],
    regressed: Sequence[Comparison],
    whole: Comparison | None,
    last: StepProfile | None,
    remarks: list[Finding],
) -> list[Finding]:
    """A history speaks only of its latest change and its latest regressions."""
    is_history = len(neighbours) >= LONG
    told = neighbours[-1:] if is_history else neighbours
    explained = [pair for pair in told if not is_history and any(one.code == "host_bound" for one in pair.findings)]
    found = [
        findings.regression(pair, steps) for pair in regressed[::-1][:3] if pair not in explained and neighbours[1:]
    ]
    found += [*remarks, *(finding for pair in told for finding in pair.findings)]
    latest = {finding.code for pair in told[-1:] for finding in pair.findings}
    found += [finding for finding in (last.findings if last else []) if finding.code not in latest]
    if all(finding.code != "different_device" for finding in found):
        found += [finding for finding in (whole.findings if whole else []) if finding.code == "different_device"]
    if any(pair.timer == "profiled" for pair in told):
        found.append(findings.profiled_only())
    return _without_repeats(sorted(dict.fromkeys(found), key=lambda finding: SEVERITIES.index(finding.severity)))


def _without_repeats(found: list[Finding]) -> list[Finding]:
    """A next step is given once."""
    steps = [finding.next_step for finding in found]
    return [replace(one, next_step=None) if one.next_step in steps[:place] else one for place, one in enumerate(found)]
