"""LaunchTable: which configuration each launch of a profile ran."""

from dataclasses import dataclass
from typing import Any

from attribution.records.values import Config


@dataclass(frozen=True)
class LaunchTable:
    format: str
    source: str
    configs: dict[str, Config]  # by launch ID; may hold shape columns too

    def summary(self) -> dict[str, Any]:
        return {"rows": len(self.configs), "params": list(next(iter(self.configs.values())))}
