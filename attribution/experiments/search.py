"""How one workload's search went, as a report stores it. Trials are numbered from 1, failures and suspects included."""

from typing import Literal, NamedTuple

import msgspec

from attribution.records.messages import Message, paragraph, variant

Reason = Literal["swept", "surrounded", "plateau", "improving", "unexplored", "in_loops", "short"]
ADVICE: dict[Reason, Literal["stop", "continue"]] = {
    "swept": "stop",
    "surrounded": "stop",
    "plateau": "stop",
    "improving": "continue",
    "unexplored": "continue",
}


class Improvement(NamedTuple):
    trial: int
    time_us: float
    spent_s: float | None  # on tuning, up to and with this trial


class Search(msgspec.Struct, frozen=True):
    trials: int
    duplicates: int  # trials of a configuration that had been tried, unless all were repeated alike
    failed: int
    best_at: int
    within_5_percent_at: int
    advice: Literal["stop", "continue"] | None
    reason: Reason
    improvements: list[Improvement]  # each new best so far, or a spread of many
    total_s: float | None = None  # None where the log has no tuning times
    duplicates_s: float | None = None  # of those that ran
    failed_s: float | None = None

    @property
    def within_5_percent_s(self) -> float | None:
        return next(one.spent_s for one in self.improvements if one.trial == self.within_5_percent_at)

    @property
    def verdict(self) -> Message:
        return Message(f"search.{self.reason}", count=self.trials - self.within_5_percent_at)

    @property
    def pace(self) -> Message:
        times = {"spent": self.within_5_percent_s, "total": self.total_s}
        trials = {"close": self.within_5_percent_at, "best": self.best_at, "trials": self.trials}
        return Message(variant("search.pace", timed=self.total_s), **trials, **times)

    @property
    def waste(self) -> Message:
        lost = [("duplicates", self.duplicates, self.duplicates_s), ("failed", self.failed, self.failed_s)]
        return paragraph(
            Message(variant(f"search.{kind}", timed=spent), count=count, spent=spent, share=self._share(count, spent))
            for kind, count, spent in lost
            if count
        )

    def _share(self, count: int, spent_s: float | None) -> float:
        return spent_s / self.total_s if spent_s and self.total_s else count / self.trials
