"""Dates and numbers in each language, where Django's own differ from ours."""
