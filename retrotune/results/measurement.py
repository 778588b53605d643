"""What `measure` returns, and says on the way."""

from __future__ import annotations

from typing import Any, Literal

from attribution.measuring.session import Session, Subject, Turn
from attribution.models.surrogate.estimates import Z90
from attribution.records.messages import say
from attribution.records.trials import LABELS
from attribution.records.values import show_config, show_shape
from attribution.retrospective.report import Retrospective
from attribution.retrospective.tuning import TuningRun
from attribution.text.strings import printable
from attribution.text.terminal import padded
from retrotune.results.analysis import AnalysisResult
from retrotune.results.base import Result

Ending = Literal["settled", "budget", "minutes", "interrupted"]
PURPOSE_WIDTH = 11


class MeasureResult(AnalysisResult):
    """The retrospective of the log and the runs together. `runs` counts every start of the benchmark."""

    def __init__(self, report: Retrospective, run: TuningRun, title: str, runs: int, ending: Ending) -> None:
        super().__init__(report, run, title)
        self.runs, self.ending = runs, ending

    def json_fields(self) -> dict[str, Any]:
        return super().json_fields() | {"runs": self.runs, "ending": self.ending}


class RehearsalResult(Result):
    """The runs that would be made if each came out as expected."""

    def __init__(self, turns: list[tuple[Turn, str | None]]) -> None:
        self._turns = turns
        self.planned = [
            {
                "purpose": turn.step.purpose,
                "workload": turn.subject.values,
                "params": turn.step.config,
                "command": command,
            }
            for turn, command in turns
        ]

    def json_fields(self) -> dict[str, Any]:
        return {"runs": 0, "planned": self.planned}

    def __repr__(self) -> str:
        lines = [
            f"{number:>4}  {_purpose(turn)}  {printable(command or show_config(turn.values))}"
            for number, (turn, command) in enumerate(self._turns, 1)
        ]
        return (
            "\n".join([say("measure.rehearsed", count=len(lines)), *lines]) if lines else say("measure.nothing_to_run")
        )


def _purpose(turn: Turn) -> str:
    return padded(say(f"command.purpose_{turn.step.purpose}"), PURPOSE_WIDTH)


def progress_line(session: Session, subject: Subject) -> str:
    """The speedup and the contributions as they stand, the largest first."""
    parts, measurement = (
        [say("measure.progress", done=session.done, budget=session.budget)],
        session.measurement(subject),
    )
    if len(session.subjects) > 1:
        parts.append(show_shape({name: value for name, value in subject.values.items() if name not in LABELS}))
    if measurement.has_answer:
        parts.append(say("measure.progress_speedup", speedup=measurement.gain[0], margin=Z90 * measurement.gain[1]))
    if measurement.has_answer and measurement.is_faster:
        estimate = measurement.estimate
        figures = zip(
            estimate.split.weights @ estimate.split.log_time, estimate.spread, estimate.mixes.names, strict=True
        )
        parts += [
            say("measure.progress_part", name="+".join(names), gain=gain, margin=Z90 * spread)
            for gain, spread, names in sorted(figures, reverse=True)
        ]
    return printable(" · ".join(parts))
