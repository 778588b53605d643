"""Counters and bottlenecks before and after, where the profiles have them."""

from attribution.hardware.bottleneck import verdict_of
from attribution.hardware.launches import Counters, counters_of
from attribution.hardware.why import CounterChange
from attribution.journey.groups import IterationWork, Rows
from attribution.journey.report import Comparison, Hardware
from attribution.records.findings import Finding
from attribution.records.messages import Message, paragraph, variant
from hwmodel.vocabulary import COUNTERS

MATTERS = 0.2  # of the step's time, in one row
ROWS_TOLD = 2


def counters_in(work: IterationWork, rows: Rows) -> Counters:
    return counters_of(work.profile, rows) if work.profile.counters and len(rows) else Counters()


def hardware_change(
    before: IterationWork, before_rows: Rows, after: IterationWork, after_rows: Rows
) -> Hardware | None:
    old, new = counters_in(before, before_rows), counters_in(after, after_rows)
    changes = [CounterChange(name, old.values.get(name), new.values.get(name)) for name in COUNTERS]
    counted = [change for change in changes if change.before or change.after]
    return Hardware(verdict_of(old, new), verdict_of(new, old), counted) if counted else None


def findings_of(pair: Comparison) -> list[Finding]:
    """What limited the rows that matter, and what limits them now."""
    findings = []
    for change in pair.changes[:ROWS_TOLD]:
        old, new = (change.hardware.before, change.hardware.after) if change.hardware else (None, None)
        large = max(change.before_us, change.after_us) >= MATTERS * max(pair.before_us or 0, pair.after_us or 0)
        if not (old and new and large) or pair.outcome == "within_noise":
            continue
        moved = old.bottleneck and new.bottleneck and old.bottleneck != new.bottleneck
        code = "step.bottleneck_shift" if moved else variant("step.limit", same=old.title == new.title)
        limit = Message(code, row=change.label, old=old.title, new=new.title)
        text = paragraph([limit, Message("step.evidence", before=old.evidence, after=new.evidence)])
        findings.append(Finding("bottleneck_shift" if moved else "bottleneck", "info", text, new.headroom))
    return findings
