"""Whole-model profiles, tables of steps, and readings."""

from attribution.readers.format import Format

FORMATS: list[Format] = []
