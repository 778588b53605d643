"""The operator pages: what a team knows about each operator on each device."""
