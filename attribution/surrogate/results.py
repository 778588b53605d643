"""What a report stores about an estimated split. Imports no numerical library."""

from typing import Literal

import msgspec

from attribution.records.values import Config

Trust = Literal["good", "rough", "unreliable"]
Z90 = 1.6449  # standard deviations either side of a 90% interval


class Settles(msgspec.Struct, frozen=True):
    """Half the width of one contribution's 90% interval, in log gain."""

    params: list[str]
    margin: float
    margin_after: float


class NextRuns(msgspec.Struct, frozen=True):
    """Configurations to run, most useful first, and what they should settle."""

    configs: list[Config]
    expected_us: list[float]
    chance: list[float]  # that each one builds and runs
    settles: list[Settles]
    trust_after: Trust
    unmeasured: int  # mixes that nobody has run, these included
    faster_chance: float = 0  # that one of them beats the best


class Prediction(msgspec.Struct, frozen=True):
    """Times are None for a configuration that is known not to run."""

    time_us: float | None
    low_us: float | None
    high_us: float | None
    basis: Literal["measured", "estimated"]
    chance: float  # that it builds and runs
    failure: str | None = None
    extrapolating: list[str] = []  # a sentence for each value outside what was measured
