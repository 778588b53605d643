"""Home-made logs: tables, JSON and text."""

from attribution.readers.format import Format

FORMATS: list[Format] = []
