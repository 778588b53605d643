"""What to run next, what if, and a plan for a first sweep."""
