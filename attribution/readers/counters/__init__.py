"""Hardware counters and measured peaks."""

from attribution.readers.format import Format

FORMATS: list[Format] = []
