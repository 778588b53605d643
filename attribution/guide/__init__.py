"""What to use on the next shape, and what to stop searching."""
