"""Keeps the Chinese catalogues in step with the source: `python -m translations --help`."""
