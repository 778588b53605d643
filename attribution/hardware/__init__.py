"""Why it is faster, in hardware terms."""
