"""Telling people of reviews, stale manuals and failed jobs, in the team's chat and by mail."""
