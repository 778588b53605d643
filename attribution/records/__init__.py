"""What readers return. Nothing downstream of these records knows a file format."""
