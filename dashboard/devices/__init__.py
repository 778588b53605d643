"""Devices, what a team states about its operators, and the downloads of a report's hardware section."""
