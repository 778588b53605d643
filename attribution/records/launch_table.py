"""LaunchTable: which configuration each launch of a profile ran."""

from dataclasses import dataclass

from attribution.records.values import Config


@dataclass(frozen=True)
class LaunchTable:
    format: str
    source: str
    configs: dict[str, Config]  # by launch ID; may hold shape columns too
