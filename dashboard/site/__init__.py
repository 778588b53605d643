"""What every page shares: layout helpers, static files, health and error pages."""
