"""People, their teams and what they may do."""
