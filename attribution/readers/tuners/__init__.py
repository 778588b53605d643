"""What auto-tuners write."""

from attribution.readers.format import Format

FORMATS: list[Format] = []
