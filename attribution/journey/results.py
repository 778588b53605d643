"""A journey's report: a small summary, and one detail record per step and per comparison."""

import msgspec

SCHEMA_VERSION = 1


class JourneySummary(msgspec.Struct, frozen=True):
    headline: str


class Journey(msgspec.Struct, frozen=True):
    summary: JourneySummary

    def details(self) -> dict[str, msgspec.Struct]:
        """Stored one to a row, so that a page loads only what it shows."""
        return {}
