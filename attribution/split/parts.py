"""The parts of a split, as a report stores them. Gains are natural logarithms, positive where faster."""

from typing import Literal

import msgspec

from attribution.records.messages import Message
from attribution.records.values import Config, Value

MOST_CHANGED = 500  # parameters in a split, whose work grows with their cube

BaselineSource = Literal["given", "marked", "saved"]
Trust = Literal["good", "rough", "unreliable"]
SplitBasis = Literal["measured", "estimated"]


class Baseline(msgspec.Struct, frozen=True):
    params: Config | None  # None where the log gives only a reference time
    time_us: float | None  # None where it was not run on this workload, or failed
    source: BaselineSource
    failure: str | None = None
    is_suspect: bool = False  # its trial is set aside, so any time is an estimate from its neighbours


class Contribution(msgspec.Struct, frozen=True):
    params: list[str]  # more than one where they cannot be separated
    log_gain: float
    low: float | None
    high: float | None
    alone: float | None  # measured, or None
    revert_cost: float | None  # likewise
    basis: SplitBasis
    alone_fails: bool = False
    revert_fails: bool = False
    switches: list[str] = []  # of `params`, where the others are settings that exist only with these

    @property
    def name(self) -> str:
        return " + ".join(self.params)

    @property
    def owner(self) -> str | None:
        """The one parameter that earned it: a switch does so for its settings, and no member of another group does."""
        leading = self.switches or self.params
        return leading[0] if len(leading) == 1 else None


class Interaction(msgspec.Struct, frozen=True):
    """`log_gain` is `together` less both of `apart`; each is averaged over the other changes."""

    params: list[str]
    log_gain: float
    apart: tuple[float, float]
    basis: SplitBasis
    margin: float | None = None  # what noise and estimates could make of a pair that does not interact

    @property
    def together(self) -> float:
        return sum(self.apart) + self.log_gain


class Sweep(msgspec.Struct, frozen=True):
    """Measured times for each value of one parameter."""

    param: str
    values: list[Value]
    from_best_us: list[float | None]  # the other parameters at the best's values
    from_baseline_us: list[float | None]  # at the baseline's; empty without one
    fastest_us: list[float | None]  # at whatever suits that value
    best_at: int | None
    baseline_at: int | None
    continuous: bool = False  # every trial has a value of its own, so none had the others retuned for it

    @property
    def is_controlled(self) -> bool:
        """Whether some trial differs from the best in this parameter alone."""
        return bool(self.costs(self.from_best_us))

    @property
    def moves(self) -> list[tuple[float, Value]]:
        return self.costs(self.from_best_us) or self.retuned

    @property
    def retuned(self) -> list[tuple[float, Value]]:
        return [] if self.continuous else self.costs(self.fastest_us)

    def costs(self, times: list[float | None]) -> list[tuple[float, Value]]:
        """What moving to each other value costs, as a share of the best's time, cheapest first."""
        best_us = None if self.best_at is None else self.from_best_us[self.best_at]
        moves = [(time, at) for at, time in enumerate(times) if time and at != self.best_at]
        return [(time / best_us - 1, self.values[at]) for time, at in sorted(moves)] if best_us else []


class BaselineOffer(msgspec.Struct, frozen=True):
    label: Message
    params: Config
