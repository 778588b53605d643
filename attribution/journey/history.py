"""Which steps of a journey are regressions."""

import math
from collections.abc import Sequence
from statistics import median

from attribution.journey.results import Comparison, Step

SMALLEST = 0.05  # a slowdown worth marking, where the user set no limit
RECENT = 5
ENOUGH = 8  # changes, for their scatter to say anything
SCATTERS = 4  # hundreds of steps are tested, so the bar stands high
MAD_TO_SD = 1.4826


def regressions(steps: Sequence[Step], neighbours: Sequence[Comparison], limit: float | None) -> list[bool]:
    """Slower than the step before by more than the limit, the noise within both, and the scatter of the history."""
    changes = [-math.log(pair.speedup or 1) for pair in neighbours]
    least = math.log1p(SMALLEST if limit is None else limit)
    long = len(changes) >= ENOUGH
    bar = max(least, SCATTERS * MAD_TO_SD * median(map(abs, changes)) if long else 0)
    marks = [
        pair.outcome == "slower" and change > bar and (not long or _above_recent(steps, pair) > least)
        for pair, change in zip(neighbours, changes, strict=True)
    ]
    return [False, *marks]


def _above_recent(steps: Sequence[Step], pair: Comparison) -> float:
    """Coming back from one lucky step is no regression; nor is it where two steps in a row had been faster."""
    timer = pair.timer
    assert timer is not None
    recent = [
        step.times_us[timer] for step in steps[max(0, pair.after - RECENT) : pair.after] if timer in step.times_us
    ]
    return math.log(steps[pair.after].times_us[timer] / min(median(recent), max(recent[-2:])))
