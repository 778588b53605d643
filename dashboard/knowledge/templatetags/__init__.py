"""Knowledge on other apps' pages."""
