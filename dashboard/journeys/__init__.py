"""Journeys as pages, Markdown and terminal text."""
