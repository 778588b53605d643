"""What a reader should know about a workload that `measure` timed."""

from collections.abc import Iterator

from attribution.measuring.notes import MeasuredNotes
from attribution.records.findings import Finding, Severity
from attribution.records.messages import Message, changes, paragraph
from attribution.records.values import identity
from attribution.retrospective.headlines import NOTABLE
from attribution.retrospective.report import WorkloadDetail

_Note = tuple[str, Severity, Message, Message | None]


def measured_findings(detail: WorkloadDetail) -> list[Finding]:
    if not (notes := detail.measured):
        return []
    found = [*_target(detail, notes), ("measured", "info", _how(notes), None)]
    if not notes.is_settled:
        found.append(("not_settled", "info", Message("measured.not_settled"), Message("measured.go_on")))
    return [Finding(*note, workload=detail.key) for note in found]


def _how(notes: MeasuredNotes) -> Message:
    margins = [margin for one in notes.margins for margin in (one.alone, one.revert_cost) if margin is not None]
    is_shifted = abs(notes.log_shift or 0) >= NOTABLE
    return paragraph(
        [
            Message("measured.in_turn", count=notes.runs, low=notes.speedup[0], high=notes.speedup[1]),
            Message("measured.noise", noise=notes.noise, drift=notes.drift) if notes.noise else None,
            None if notes.noise else Message("measured.noise_assumed"),
            Message("measured.margins", margin=max(margins)) if margins else None,
            Message("measured.interrupted", count=notes.interrupted) if notes.interrupted else None,
            Message("measured.shifted", shift=notes.log_shift) if is_shifted else None,
        ]
    )


def _target(detail: WorkloadDetail, notes: MeasuredNotes) -> Iterator[_Note]:
    best, target = detail.best.params if detail.best else {}, notes.target
    names = [name for name in target | best if identity(target.get(name)) != identity(best.get(name))]
    if not names:
        return
    if notes.target_loss is None:
        yield "target_failed", "warning", Message("measured.target_failed", config=target), None
    elif not notes.is_lead_sure:
        text = Message("measured.maybe_beaten", changes=changes(names, target, best), loss=notes.target_loss)
        if detail.contributions:
            yield "better_found", "info", text, None
    elif detail.baseline and detail.baseline.params == best:
        yield "target_slower", "warning", Message("measured.target_slower", loss=notes.target_loss), None
    else:
        text = Message("measured.beaten", changes=changes(names, target, best), loss=notes.target_loss)
        yield "better_found", "warning", text, Message("measured.use_it")
