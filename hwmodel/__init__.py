"""What hardware can do: devices, the cost of operators, rooflines and bottlenecks."""
