"""A journey for the terminal, and as Markdown for a pull request."""

from attribution.journey.report import Comparison, Gate, Journey, JourneySummary, StepProfile, told_pairs
from attribution.records.messages import Message, Text, say, variant
from dashboard.journeys import tables
from dashboard.reports.export import markdown_sections
from dashboard.reports.outline import Section, filled, findings_section
from dashboard.reports.tables import escape
from dashboard.reports.terminal import section_text, wrapped

MOST_STEPS, MOST_ROWS = 20, 10
UNTITLED = Message("outline.performance")


def as_terminal_text(journey: Journey) -> str:
    summary = journey.summary
    sections = [*_overview(summary), *_details(journey)]
    return (
        "\n\n".join([wrapped(summary.headline), *map(section_text, sections), *map(wrapped, gate_lines(summary.gate))])
        + "\n"
    )


def as_markdown(journey: Journey, title: Text = UNTITLED) -> str:
    summary = journey.summary
    if summary.gate and summary.gate.undecided and all(target.met for target in summary.targets):
        title = Message("outline.title_undecided", title=title)
    elif summary.gate or summary.targets:
        title = Message("outline.title_passed" if summary.passed else "outline.title_failed", title=title)
    blocks = [f"## {escape(title)}", f"**{escape(summary.headline)}**", *map(escape, gate_lines(summary.gate))]
    return (
        "\n\n".join(filter(None, [*blocks, *markdown_sections([*_overview(summary), *_details(journey)], "###")]))
        + "\n"
    )


def gate_lines(gate: Gate | None) -> list[str]:
    if gate is None:
        return []
    code = (
        "outline.gate_passed" if gate.passed else "outline.gate_undecided" if gate.undecided else "outline.gate_failed"
    )
    return [say(code, text=gate.text)]


def _overview(summary: JourneySummary) -> list[Section]:
    steps = summary.all_steps[-MOST_STEPS:]
    title = (
        say("outline.steps")
        if steps == summary.all_steps
        else say("outline.last_steps", shown=len(steps), steps=len(summary.all_steps))
    )
    notes = [f"{step.title}: {step.note}" for step in steps if step.note]
    return filled(
        [
            Section(title, notes, tables.steps_table(summary, steps)),
            Section(say("outline.targets"), [], tables.targets_table(summary)),
            findings_section(say("outline.findings"), summary.findings),
        ]
    )


def _details(journey: Journey) -> list[Section]:
    if len(journey.summary.steps) == 1:
        return [section for profile in journey.profiles for section in _alone(profile)]
    pairs = (journey.comparisons[pair] for pair in told_pairs(journey.summary))
    return [
        _pair(journey.summary, pair) for pair in pairs if any(change.kind != "unexplained" for change in pair.changes)
    ]


def _pair(summary: JourneySummary, pair: Comparison) -> Section:
    title = f"{summary.steps[pair.before].title} → {summary.steps[pair.after].title}"
    notes = [] if pair.rank is None else [say("outline.rows_of_rank", rank=pair.rank)]
    return Section(title, notes, tables.changes_table(pair, MOST_ROWS))


def _alone(profile: StepProfile) -> list[Section]:
    advice = [
        say(variant("outline.advice", saving=spot.saving_us), row=spot.label, time=spot.saving_us, advice=spot.advice)
        for spot in profile.to_tune
    ]
    return filled(
        [
            Section(say("outline.hotspots"), [], tables.hotspots_table(profile, MOST_ROWS)),
            Section(say("outline.to_tune"), advice),
            Section(say("outline.about_files"), profile.notes),
        ]
    )
