"""Uploads, the runs they form, and the reports made from them."""
