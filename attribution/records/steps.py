"""Steps: one file that describes several steps of a journey."""

from dataclasses import dataclass, field

from attribution.records.profile import Profile
from attribution.records.readings import Readings


@dataclass(frozen=True)
class TableStep:
    name: str
    profile: Profile | None = None
    readings: Readings | None = None
    note: str = ""


@dataclass(frozen=True)
class Steps:
    """A table of steps, a file of latencies, or operators before and after tuning."""

    format: str
    source: str
    steps: list[TableStep]
    notes: list[str] = field(default_factory=list)

    @property
    def launches(self) -> int | None:
        profile = self.steps[0].profile
        return None if profile is None else profile.launches

    @property
    def total_us(self) -> float | None:
        """Of the first step."""
        profile = self.steps[0].profile
        return None if profile is None else profile.total_us
