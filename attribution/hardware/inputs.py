"""What the user brings to the hardware analysis, besides the trials."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from attribution.records.launch_table import LaunchTable
from attribution.records.values import Config
from hwmodel.devices import Device
from hwmodel.operators import OperatorModel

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
    config: Config = field(default_factory=dict)  # with the role "config"
    table: LaunchTable | None = None  # with the role "table"


@dataclass(frozen=True)
class HardwareInputs:
    devices: list[Device] = field(default_factory=list)  # the team's own, which win over the catalogue
    attachments: list[Attachment] = field(default_factory=list)
    operators: dict[str | None, OperatorModel] = field(default_factory=dict)  # by name; None is for all others
    ceilings: list[Ceilings] = field(default_factory=list)  # measured peaks that came with the run
