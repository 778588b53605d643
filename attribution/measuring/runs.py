"""The runs that `measure` made on one workload."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from attribution.records.values import Config, identity

# The target is the configuration that was asked about, and a best is one that beat it.
Purpose = Literal["warm-up", "baseline", "target", "best", "mix"]
Key = frozenset[tuple[str, str]]


def key_of(config: Config) -> Key:
    """A file of runs does not tell a parameter that is None from one that is absent."""
    return frozenset((name, identity(value)) for name, value in config.items() if value is not None)


@dataclass(frozen=True)
class Run:
    config: Config
    purpose: Purpose
    number: int  # among the runs of all workloads, so it says how much happened between two
    sitting: str  # when that start of `measure` was
    time_us: float | None  # None where it failed
    failure: str | None = None

    @cached_property
    def key(self) -> Key:
        return key_of(self.config)
