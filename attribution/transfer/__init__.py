"""What carries from one device to another."""
