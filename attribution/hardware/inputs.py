"""What the user brings to the hardware analysis, besides the trials."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from attribution.records.launch_table import LaunchTable
from attribution.records.values import Config
from hwmodel.known import KnownHardware

if TYPE_CHECKING:
    from attribution.records.ceilings import Ceilings
    from attribution.records.profile import Profile


@dataclass(frozen=True)
class Attachment:
    """A profile, and what it is a profile of. It is never matched by nearest time."""

    profile: Profile
    role: Literal["before", "after", "config", "table"]
    shape: Config = field(default_factory=dict)  # enough of the shape to pick one workload
    workload: str | None = None  # or that workload's key
    config: Config = field(default_factory=dict)  # "before" and "after" may have one too, and then hold only for it
    table: LaunchTable | None = None  # with the role "table"


@dataclass(frozen=True)
class HardwareInputs(KnownHardware):
    attachments: list[Attachment] = field(default_factory=list)
    ceilings: list[Ceilings] = field(default_factory=list)  # measured peaks that came with the run
