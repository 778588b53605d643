"""GpuList: a machine's GPUs, which AMD's profilers write in a file beside the counters."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from attribution.records.messages import Message
from hwmodel.amd import Gpu


@dataclass(frozen=True)
class GpuList:
    format: str
    source: str
    gpus: dict[int, Gpu]  # by agent number
    notes: list[Message] = field(default_factory=list)

    def used_by(self, agents: Collection[int] = ()) -> Gpu | None:
        """None where they differ. Tools number agents in several ways, so numbers count only then."""
        kinds: set[Gpu | None] = set(self.gpus.values())
        if len(kinds) > 1:
            kinds = set(map(self.gpus.get, agents))
        return kinds.pop() if len(kinds) == 1 else None

    @property
    def device(self) -> str | None:
        return gpu.name if (gpu := self.used_by()) else None

    def summary(self) -> dict[str, Any]:
        return {"devices": sorted({gpu.name or gpu.target for gpu in self.gpus.values()}), "notes": self.notes}
