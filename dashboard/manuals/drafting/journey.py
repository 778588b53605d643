"""The manual of a model's journey."""

from collections.abc import Iterator
from itertools import pairwise

from attribution.journey.labels import speed, timer_name
from attribution.journey.report import Comparison, Hotspot, told_pairs
from attribution.records.messages import Text, listing, say, variant
from dashboard.journeys.text import MOST_STEPS
from dashboard.manuals.drafting.writer import NOT_STATED, Blocks, Writer, bullets, code, fact, finding_text
from dashboard.reports.outline import by_severity
from dashboard.reports.tables import escape
from dashboard.runs import stored_journey as stored
from dashboard.runs.models import Report

MOST_ITEMS = 6


class JourneyWriter(Writer):
    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.summary = stored.summary_of(report)
        self.steps, self.operator = self.summary.steps, report.title
        self.device = self.device or listing(sorted({step.device for step in self.steps if step.device}))
        self.pairs = [found for pair in told_pairs(self.summary) if (found := stored.comparison_of(report, *pair))]

    def title(self) -> str:
        title = self.report.title
        return title if self.device in title else say("manual.on_device", title=title, device=self.device)

    def sections(self) -> dict[str, Blocks]:
        return {
            "": [escape(self.summary.headline)],
            say("manual.decision"): self._decision(),
            say("manual.why"): [block for pair in self.pairs for block in self._step(pair)],
            say("manual.not_to_undo"): [bullets(self._not_to_undo())],
            say("manual.tune_next"): self._next(),
            say("manual.pitfalls"): [bullets(self._pitfalls()) or say("manual.no_warnings")],
            say("manual.valid_for"): self._validity(),
        }

    def _decision(self) -> Iterator[str]:
        summary, last = self.summary, self.steps[-1]
        state = {"step": code(last.title), "time": last.time_us}
        missed = [escape(target.text) for target in summary.targets if not target.met]
        if len(self.steps) == 1:
            yield say("manual.starting_point", **state)
        elif missed:
            yield say("manual.not_ready", targets=missed, **state)
        elif last.outcome == "slower":
            yield say("manual.look_again", before=code(self.steps[-2].title), **state)
        elif all(step.outcome != "faster" for step in self.steps):
            yield say("manual.nothing_to_adopt", **state)
        else:
            yield say(variant("manual.use_last", targets=summary.targets), **state)
        yield from [self.evidence("steps"), self.evidence("targets")]

    def _step(self, pair: Comparison) -> Iterator[str]:
        step = self.steps[pair.after]
        yield from [f"### {escape(step.title)}", escape(step.note), escape(pair.headline)]
        yield self.evidence("changes", str(pair.after))

    def _not_to_undo(self) -> Iterator[str]:
        gains = [step for step in self.steps if step.outcome == "faster" and step.speedup]
        for step in sorted(gains, key=lambda step: -(step.speedup or 1))[:MOST_STEPS]:
            yield say("manual.keep_step", step=code(step.title), speed=speed(step.speedup or 1))
        if len(gains) > 1:
            yield say("manual.gains_stack")

    def _next(self) -> Iterator[str]:
        last = len(self.steps) - 1
        if profile := stored.profile_of(self.report, last):
            yield bullets(map(_advice, profile.to_tune[:MOST_ITEMS]))
            yield self.evidence("hotspots", str(last))

    def _pitfalls(self) -> Iterator[str]:
        for before, step in list(pairwise(self.steps))[-MOST_STEPS:]:
            if step.outcome == "within_noise":
                yield say("manual.no_difference", step=code(step.title))
            elif step.outcome == "slower" and step.speedup:
                yield say(
                    "manual.slower_step", step=code(step.title), speed=speed(step.speedup), before=code(before.title)
                )
        findings = [*self.summary.findings, *(finding for pair in self.pairs for finding in pair.findings)]
        fullest = {one.text: one for one in sorted(findings, key=lambda one: bool(one.next_step))}
        once = [fullest[text] for text in dict.fromkeys(one.text for one in by_severity(findings))]
        yield from map(finding_text, once[:MOST_ITEMS])

    def _validity(self) -> Iterator[str]:
        timer = self.summary.timer
        facts: dict[str, Text] = {
            "device": self.device or NOT_STATED,
            "toolchain": self.report.toolchain_label or NOT_STATED,
            "timer": timer_name(timer) if timer else say("manual.mixed_timers"),
            "evidence": say("manual.steps", count=len(self.steps), origin=self.origin),
        }
        yield bullets(fact(name, text) for name, text in facts.items())
        yield say("manual.profile_again")


def _advice(spot: Hotspot) -> str:
    values = {"row": code(str(spot.label)), "time": spot.saving_us, "advice": escape(spot.advice)}
    return say(variant("manual.advice", saving=spot.saving_us), **values)
