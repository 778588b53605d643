"""What the workloads of a run say together."""

import math
from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from attribution.models.failures.explain import explain_failures
from attribution.readers.mapping.questions import guess_note
from attribution.records.column import Column
from attribution.records.findings import Finding
from attribution.records.messages import Message
from attribution.records.trials import Provenance
from attribution.records.values import Config
from attribution.retrospective import headlines as narration
from attribution.retrospective.report import Parameter, Summary, WorkloadDetail
from attribution.retrospective.timing_findings import run_timing_findings
from attribution.split.baseline import baseline_offers
from attribution.timing.review import Timing

MOST_VALUES = 64
MOST_PARAMETERS = 100
MOST_NAMES = 50


def summarise(timing: Timing, details: list[WorkloadDetail], findings: list[Finding]) -> Summary:
    trials, provenance = timing.trials, timing.trials.provenance
    parting = [timing.parting.finding] if timing.parting else []
    featured = max(details, key=_interest)
    summary = Summary(
        format=provenance.format,
        trials=sum(detail.trials for detail in details),
        failed=sum(detail.failed for detail in details),
        workloads=len(details),
        operators=_names(trials.operator),
        dtypes=_names(trials.dtype),
        devices=_names(trials.device),
        parameters=_parameters(trials.params, details),
        shared_shape=_shared_shape(details),
        featured=featured.key,
        speedup=mean_speedup(details),
        compared=sum(detail.speedup is not None for detail in details),
        within_noise=sum(detail.verdict == "within_noise" for detail in details),
        may_be_luck=sum(detail.may_be_luck for detail in details),
        split=sum(map(_has_split, details)),
        estimated=sum(_has_split(detail) and detail.trust is not None for detail in details),
        baseline_offers=baseline_offers(timing.workloads),
        failures=explain_failures(trials),
        findings=[
            *parting,
            *run_timing_findings(details, timing.rulings),
            *_about_the_log(provenance, details),
            *findings,
        ],
        relative_time=provenance.relative_time,
        unit=provenance.unit,
        rate_scale=provenance.rate_scale,
        winners_only=provenance.winners_only,
        biased_sample=provenance.biased_sample,
        complete=provenance.complete,
        toolchain=provenance.toolchain,
        notes=provenance.notes[:MOST_NAMES],
        rulings=timing.rulings,
        parted_by=timing.parting.column if timing.parting else None,
        two_setups=timing.parting.two_setups if timing.parting else [],
    )
    summary.headline = narration.run_headline(summary, featured)
    return summary


def _has_split(detail: WorkloadDetail) -> bool:
    return bool(detail.contributions) and detail.trust != "unreliable"


def _interest(detail: WorkloadDetail) -> tuple[bool, bool, bool, float, int]:
    """The page opens on a workload with counters if there is one, else on the largest gain that can be split."""
    profiled = bool(detail.why.before or detail.why.after)
    return profiled, bool(detail.why.counters), _has_split(detail), detail.speedup or 0, detail.trials - detail.failed


def _shared_shape(details: list[WorkloadDetail]) -> Config:
    first = details[0].shape
    return {name: value for name, value in first.items() if all(one.shape.get(name) == value for one in details)}


def _names(column: Column) -> list[str]:
    return [str(level) for level in column.levels if level is not None][:MOST_NAMES]


def mean_gains(details: list[WorkloadDetail]) -> dict[str, float]:
    """By parameter. A group's gain is credited to none of its members, and a gain within noise to nobody."""
    split = [detail for detail in details if _has_split(detail)]
    judged = len(split) + sum(detail.verdict == "within_noise" for detail in details)
    totals: Counter[str] = Counter()
    for detail in split:
        totals.update({part.owner: part.log_gain for part in detail.contributions if part.owner})
    return {name: total / judged for name, total in totals.items()}


def mean_speedup(details: list[WorkloadDetail]) -> float | None:
    gains = [detail.log_gain for detail in details if detail.log_gain is not None]
    return math.exp(fmean(gains)) if gains else None


def _parameters(columns: dict[str, Column], details: list[WorkloadDetail]) -> list[Parameter]:
    gains = mean_gains(details)
    return [
        Parameter(name, list(column.levels[:MOST_VALUES]), gains.get(name))
        for name, column in list(columns.items())[:MOST_PARAMETERS]
    ]


def _about_the_log(provenance: Provenance, details: list[WorkloadDetail]) -> Iterator[Finding]:
    if provenance.guessed:
        yield Finding("guessed_roles", "warning", guess_note(provenance.guessed), Message("table.confirm"), "estimated")
    if provenance.winners_only or provenance.biased_sample:
        code = "winners_only" if provenance.winners_only else "biased_sample"
        yield Finding(code, "info", Message(f"finding.{code}"), Message("finding.log_every_candidate"))
    if any(detail.verdict == "noise_unknown" for detail in details):
        yield Finding("noise_unknown", "info", Message("finding.noise_unknown"), Message("finding.add_repeats"))
