"""A real kernel for the CPU, to tune and measure with no GPU."""
