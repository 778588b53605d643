"""Whole models: which step bought what, which operators changed, and whether targets are met."""
