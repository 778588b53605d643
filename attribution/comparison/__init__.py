"""Two runs of one kernel: whether its configurations still hold, and what changed."""
