"""What a reader should know about one workload's split before acting on it."""

import math
from collections.abc import Iterator

from attribution.records.findings import Basis, Finding, Severity
from attribution.records.messages import NOTHING, Message, paragraph, variant
from attribution.retrospective.headlines import (
    NOTABLE,
    change_of,
    interaction_kind,
    interaction_text,
    mixes_of,
    notable_interactions,
)
from attribution.retrospective.report import WorkloadDetail
from attribution.split.parts import Contribution

OPPOSITE = 0.05  # a log gain; below it, opposite signs may be noise
STRONG_SHARE = 0.15  # of the gain: an interaction of this size changes how to tune
LARGE_SWEEP = 1000  # configurations; a search this long may well have tried all that can be built

_Note = tuple[str, Severity, Message, Message | None]  # code, severity, text, next step


def workload_findings(detail: WorkloadDetail) -> list[Finding]:
    basis: Basis = "estimated" if detail.trust else "measured"
    facts = [*_baseline(detail), *_noise(detail), *_groups(detail)]
    readings = [*_trust(detail), *_opposite_signs(detail), *_interaction(detail)]
    return [
        *(Finding(*note, workload=detail.key) for note in facts),
        *(Finding(*note, basis=basis, workload=detail.key) for note in readings),
    ]


def misleads(part: Contribution, luck: float) -> bool:
    """Whether the average points one way and a controlled figure the other."""
    return _opposes(part.alone, part, luck) or _opposes(part.revert_cost, part, luck)


def _opposes(figure: float | None, part: Contribution, luck: float) -> bool:
    log_gain = part.log_gain
    if figure is None or figure * log_gain >= 0 or abs(log_gain) < NOTABLE:
        return False
    is_unsure = part.basis == "measured" and part.low is not None and part.low < 0 < (part.high or 0)
    return abs(figure) >= max(OPPOSITE, luck) and abs(figure - log_gain) >= 2 * OPPOSITE and not is_unsure


def _baseline(detail: WorkloadDetail) -> Iterator[_Note]:
    baseline, why = detail.baseline, detail.no_split or NOTHING
    if detail.best is None and detail.suspect_count:
        yield "all_failed", "critical", why, None
    elif detail.best is None:
        yield "all_failed", "critical", Message("finding.all_failed"), Message("finding.fix_failures")
    elif baseline and baseline.failure:
        yield "baseline_failed", "warning", why, Message("finding.choose_baseline")
    elif baseline and baseline.time_us is None:
        yield "baseline_not_run", "warning", why, Message("finding.time_baseline")


def _noise(detail: WorkloadDetail) -> Iterator[_Note]:
    if not detail.noise or not detail.speedup or detail.speedup <= 1 or detail.follows_drift or detail.measured:
        return
    gain, rerun = detail.speedup - 1, Message("finding.rerun")
    luck = {"count": detail.configs, "luck": math.expm1(detail.noise.threshold)}
    if detail.verdict == "within_noise":
        is_inferred = detail.timing and detail.timing.noise  # what looks like noise may be a rugged space
        step = (
            rerun if detail.noise.borderline or (is_inferred and gain > OPPOSITE) else Message("finding.keep_baseline")
        )
        yield "within_noise", "warning", Message("finding.within_noise", gain=gain, **luck), step
    elif detail.may_be_luck:
        yield "borderline_gain", "warning", Message("finding.may_be_luck", gain=gain), rerun
    elif detail.noise.borderline:
        yield "borderline_gain", "warning", Message("finding.near_noise", gain=gain, **luck), rerun


def _groups(detail: WorkloadDetail) -> Iterator[_Note]:
    for part in detail.contributions:
        if part.switches:
            settings = [name for name in part.params if name not in part.switches]
            values = {"switches": part.switches, "settings": settings, "count": len(settings), "gain": part.log_gain}
            yield "conditional", "info", Message("finding.conditional", **values), None
        elif len(part.params) > 1:
            text = Message("finding.cannot_separate", names=part.params, gain=part.log_gain)
            yield "cannot_separate", "info", text, Message("finding.vary_apart") if detail.next_experiments else None


def _trust(detail: WorkloadDetail) -> Iterator[_Note]:
    if detail.timing and detail.timing.blurs_split:
        yield "noisy_split", "warning", Message("finding.noisy_split"), Message("finding.repeat_mixes")
    if not detail.trust:
        return
    missing = detail.mixes - detail.mixes_measured - detail.mixes_failed
    if missing == 1 and detail.baseline and detail.baseline.is_suspect:
        return
    text = Message(f"finding.missing_{detail.trust}", count=missing, mixes=mixes_of(detail))
    step = Message("finding.run_experiments", count=len(detail.next_experiments))
    if detail.configs >= LARGE_SWEEP:
        step = paragraph([step, Message("finding.mark_complete")])
    yield "missing_mixes", "info" if detail.trust == "good" else "warning", text, None if detail.measured else step


def _opposite_signs(detail: WorkloadDetail) -> Iterator[_Note]:
    if detail.trust == "unreliable":
        return
    for part in detail.contributions:
        if part.log_gain < 0 and _opposes(part.revert_cost, part, detail.luck):
            change = change_of(detail, part.params)
            text = Message("finding.opposite_signs", change=change, gain=part.log_gain, cost=part.revert_cost)
            yield "opposite_signs", "info", text, Message("finding.keep_it")


def _interaction(detail: WorkloadDetail) -> Iterator[_Note]:
    for pair in notable_interactions(detail, 1):
        kind, averaged = interaction_kind(pair), len(detail.contributions) > 2
        values = {"names": pair.params, "gains": interaction_text(pair)}
        if kind == "synergy" and (not averaged or _is_strong(pair.log_gain, detail)):
            text = Message(variant("finding.synergy", averaged=averaged), **values)
            yield kind, "info", text, Message("finding.tune_together")
        elif kind == "overlap" and _is_strong(pair.log_gain, detail):
            text = Message(variant("finding.overlap", averaged=averaged), **values)
            yield kind, "info", text, Message("finding.do_not_multiply")


def _is_strong(log_gain: float, detail: WorkloadDetail) -> bool:
    return abs(log_gain) >= STRONG_SHARE * (detail.log_gain or 0)
