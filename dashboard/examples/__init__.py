"""Recorded and published tuning runs that a new team can load."""

from pathlib import Path

DATA = Path(__file__).parent / "data"
