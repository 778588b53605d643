"""Recorded and published tuning runs that a new team can load."""
