"""Which values, or products of values, fail, and what trying them cost."""

from attribution.guide.results import Failures
from attribution.records.trials import Trials


def explain_failures(trials: Trials) -> Failures:
    return Failures(trials=len(trials), failed=int((~trials.ran).sum()))
