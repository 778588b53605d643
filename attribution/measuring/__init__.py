"""Running the experiments: what to time next, and what the times taken in turn say."""
