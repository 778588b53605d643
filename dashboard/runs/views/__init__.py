"""The pages of runs, around their reports."""
