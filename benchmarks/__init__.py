"""Speed and accuracy measurements. Run them with `.venv/bin/python -m benchmarks`."""
