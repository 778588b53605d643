"""Put a journey together from its files. The command line and the job both call `build_journey`."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any

from msgspec.structs import replace

from attribution.findings import Finding
from attribution.hardware.machine import choose_device
from attribution.journey import counters, findings, history, targets, wording
from attribution.journey.comparison import compare
from attribution.journey.hotspots import profile_of
from attribution.journey.measured import Measured, measure
from attribution.journey.options import JourneyOptions
from attribution.journey.results import Comparison, Journey, JourneySummary, Step, StepProfile
from attribution.journey.sources import gather
from attribution.journey.timing import TIMERS
from attribution.readers.counters.msprof_op import join_parts
from attribution.records.ceilings import Ceilings
from hwmodel.devices import Device

EVERY_PAIR = 12  # steps; a longer journey holds neighbours, the whole way, and the pairs that were asked for
SEVERITIES = ("critical", "warning", "info")


def build_journey(files: Sequence[tuple[str, Any]], options: JourneyOptions, devices: Sequence[Device] = ()) -> Journey:
    """`files` are (relative path, record) in the order given; `devices` are the team's own."""
    gathered, unused = gather(join_parts(files), options)
    measured = measure(gathered, options)
    comparisons = {(a, b): _comparison(measured[a], measured[b], devices) for a, b in _pairs(measured, options)}
    peaks = [record for _, record in files if isinstance(record, Ceilings)]
    alone = (profile_of(step, choose_device(options.device or step.step.device, devices, peaks)) for step in measured)
    profiles = [profile for profile in alone if profile]
    neighbours = [comparisons[pair] for pair in pairwise(range(len(measured)))]
    steps = _steps([step.step for step in measured], neighbours, options)
    whole, results = comparisons.get((0, len(steps) - 1)), targets.results_of(options.targets, steps[-1])
    last = next((profile for profile in profiles if profile.step == len(steps) - 1), None)
    summary = JourneySummary(
        wording.journey_headline(steps, whole, last, results),
        steps,
        next((timer for timer in TIMERS if all(timer in step.times_us for step in steps)), None),
        results,
        None if options.fail_over is None else targets.gate_of(options.fail_over, whole, steps),
        _findings(steps, neighbours, whole, last, unused),
        list(comparisons),
        whole and whole.speedup,
    )
    return Journey(summary, comparisons, profiles)


def _pairs(steps: Sequence[Measured], options: JourneyOptions) -> list[tuple[int, int]]:
    positions = {step.step.name: step.position for step in steps}
    if len(steps) <= EVERY_PAIR:
        return list(combinations(positions.values(), 2))
    asked = [(positions[a], positions[b]) for a, b in options.pairs if a in positions and b in positions]
    pairs = {*pairwise(positions.values()), (0, len(steps) - 1), *((min(pair), max(pair)) for pair in asked)}
    return sorted(pair for pair in pairs if pair[0] != pair[1])


def _comparison(before: Measured, after: Measured, devices: Sequence[Device]) -> Comparison:
    pair = compare(before, after)
    return replace(pair, findings=[*findings.of_pair(before, after, pair, devices), *counters.findings_of(pair)])


def _steps(steps: list[Step], neighbours: Sequence[Comparison], options: JourneyOptions) -> list[Step]:
    marks = history.regressions(steps, neighbours, options.fail_over)
    return [
        replace(
            step,
            met=[targets.is_met(target, step) for target in options.targets],
            speedup=pair and pair.speedup,
            outcome=pair and pair.outcome,
            regression=mark,
        )
        for step, pair, mark in zip(steps, [None, *neighbours], marks, strict=True)
    ]


def _findings(
    steps: Sequence[Step],
    neighbours: Sequence[Comparison],
    whole: Comparison | None,
    last: StepProfile | None,
    unused: list[Finding],
) -> list[Finding]:
    """A long history speaks only of its latest change and its latest regressions."""
    regressed = [pair for pair in neighbours if steps[pair.after].regression]
    told = neighbours if len(steps) <= EVERY_PAIR else [*regressed[-3:], neighbours[-1]]
    found = [*unused, *(finding for pair in told for finding in pair.findings)]
    unexplained = [pair for pair in regressed if pair in told and all(f.code != "host_bound" for f in pair.findings)]
    found += map(findings.regression, unexplained if len(steps) > 2 else [])
    latest = {finding.code for finding in neighbours[-1].findings} if neighbours else set()
    found += [finding for finding in (last.findings if last else []) if finding.code not in latest]
    if all(finding.code != "different_device" for finding in found):
        found += [finding for finding in (whole.findings if whole else []) if finding.code == "different_device"]
    if any(pair.timer == "profiled" for pair in told):
        found.append(findings.profiled_only())
    return sorted(dict.fromkeys(found), key=lambda finding: SEVERITIES.index(finding.severity))
