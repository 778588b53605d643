"""How far to trust an estimated split."""

from attribution.records.trials import Floats
from attribution.split.parts import Trust

# Of the gain, expected to be credited to the wrong parameter. Set where the real error rose on sparse samples of whole
# sweeps; benchmarks/accuracy.py measures that error, and docs/sparse-logs.md gives it for each word.
GOOD, ROUGH = 0.15, 0.3


def misplaced(spread: Floats, log_gain: float) -> Floats:
    """From the contributions' deviations. A normal error averages 0.8 of one, and each share is counted twice."""
    return 0.4 * spread.sum(axis=0) / max(abs(log_gain), 1e-12)


def trust(spread: Floats, log_gain: float) -> Trust:
    share = misplaced(spread, log_gain)
    return "good" if share <= GOOD else "rough" if share <= ROUGH else "unreliable"
