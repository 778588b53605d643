"""What `predict` returns."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING, Any

from attribution.models.surrogate.estimates import Prediction
from attribution.records.clock import Clock
from attribution.records.messages import say
from attribution.records.trials import Trials
from attribution.records.values import Config
from attribution.text.strings import printable
from dashboard.reports.estimate_tables import predictions_table
from dashboard.reports.tables import Table
from retrotune.results.base import Result, apart_from

if TYPE_CHECKING:
    import pandas as pd

TIMES = ("time_us", "low_us", "high_us")
MOST_SHOWN = 30


class PredictionResult(Result):
    """One prediction for each configuration, in the order given. `low_us` to `high_us` is a 90% interval."""

    def __init__(self, answers: list[tuple[Config, Prediction]], trials: Trials) -> None:
        self._answers, self._clock = answers, Clock(trials.provenance)
        self._names, self._relative = [*trials.shape, *trials.params], trials.provenance.relative_time

    @property
    def predictions(self) -> list[Prediction]:
        return [prediction for _, prediction in self._answers]

    def to_frame(self) -> pd.DataFrame:
        """Where the log holds no times, such as one in GB/s, the figures are in its own unit."""
        import pandas as pd

        figures = pd.DataFrame([[getattr(one, name) for name in TIMES] for one in self.predictions], columns=TIMES)
        ours: dict[str, Any] = {name: figures[name].astype(float) for name in TIMES}
        if self._relative:
            ends = ("high", "low") if self._clock.is_rate else ("low", "high")
            ours = dict(zip((self._clock.unit, *ends), map(self._clock.value, ours.values()), strict=True))
        ours |= {name: [getattr(one, name) for one in self.predictions] for name in ("basis", "chance")}
        ours["extrapolating"] = [bool(one.extrapolating) for one in self.predictions]
        asked = {name: [config.get(name) for config, _ in self._answers] for name in self._names}
        return pd.DataFrame(apart_from(ours, asked) | ours)

    def json_fields(self) -> dict[str, Any]:
        return {"predictions": self.predictions}

    def __str__(self) -> str:
        table, notes = self._shown(len(self._answers))
        return "\n".join([table.text(), *notes])

    def __repr__(self) -> str:
        table, notes = self._shown(MOST_SHOWN)
        return "\n".join([table.text(), *notes])

    def _repr_html_(self) -> str:
        import pandas as pd

        table, notes = self._shown(MOST_SHOWN)
        cells = pd.DataFrame([list(map(str, row)) for row in table.rows], columns=list(map(str, table.columns)))
        return cells.to_html(index=False, border=0) + "".join(f"<p>{escape(note)}</p>" for note in notes)

    def _shown(self, most: int) -> tuple[Table, list[str]]:
        answers, more = self._answers[:most], len(self._answers) - most
        reasons = dict.fromkeys(reason for _, prediction in answers for reason in prediction.extrapolating)
        notes = [say("command.more_predictions", count=more)] if more > 0 else []
        notes += [printable(say("command.extrapolating", reason=reason)) for reason in reasons]
        return predictions_table(answers, self._names, self._clock), notes
