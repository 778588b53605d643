"""Ceilings: a machine's measured roofs, and points if the file has them."""

from dataclasses import dataclass, field

from hwmodel.roofline import Point, Roofs


@dataclass(frozen=True)
class Ceilings:
    format: str
    source: str
    roofs: Roofs
    points: list[Point] = field(default_factory=list)
    device: str | None = None
    cores: int | None = None
    notes: list[str] = field(default_factory=list)
