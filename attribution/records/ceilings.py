"""Ceilings: a machine's measured roofs, and points if the file has them."""

from dataclasses import dataclass, field
from typing import Any

from attribution.records.messages import Message
from attribution.records.roofline import Point, Roofs


@dataclass(frozen=True)
class Ceilings:
    format: str
    source: str
    roofs: Roofs
    points: list[Point] = field(default_factory=list)
    device: str | None = None
    maker: str | None = None  # where the file names no device: its tool's maker, or the GPU of its folder
    cores: int | None = None
    vector_only: bool = False  # the benchmark does not use matrix units
    notes: list[Message] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        roofs = {"gflops": self.roofs.gflops, "gb_per_s": self.roofs.gb_per_s}
        return {
            **roofs,
            "points": len(self.points),
            "devices": [self.device] if self.device else [],
            "notes": self.notes,
        }
