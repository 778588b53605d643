"""What the trials of a log that ran say of each pattern, as a factor on the odds that it is a limit."""

import numpy as np

from attribution.measuring.limits import fits
from attribution.records.trials import Floats
from attribution.records.workloads import Flags

# Judged, not fitted. The share of limits that involve no unchanged parameter, one, and more.
INVOLVING = 0.4, 0.4, 0.05
# Chosen on the sweeps in docs/measuring.md.
UNSEEN, MOST_UNSEEN = 0.8, 6  # the log odds that each trial which should have had a pattern gives it, and the most
LARGER, SMALLER = 1.5, 0.25  # where all its sizes are the larger of their two, and where one is the smaller
TOO_LARGE, MOST_TOO_LARGE = 3, 3  # where their product is past every trial's; and the most log odds on top of that
SHUFFLES = 4


def by_absence(patterns: Floats, signs: np.ndarray, agrees: Flags) -> Floats:
    """A pattern that ran is no limit, unless that involves an unchanged parameter. One that never came up may be."""
    fitting, agrees = fits(patterns, signs), agrees[:, ~agrees.all(axis=0)]
    shares = np.log([(signs == side).mean(axis=0) + 1e-9 for side in (1, -1)])
    expected = len(signs) * np.exp((patterns > 0) @ shares[0] + (patterns < 0) @ shares[1])

    def if_unseen(seen: np.ndarray, expected: Floats) -> Floats:
        return np.where(seen, 0, np.exp(np.minimum(UNSEEN * expected, MOST_UNSEEN)))

    alone = if_unseen(fitting.sum(axis=1), expected)
    if not agrees.size:
        return alone
    beside = if_unseen(fitting.astype(np.float32) @ agrees > 0, expected[:, None] * agrees.mean(axis=0))
    return np.array(INVOLVING) @ [alone, beside.mean(axis=1), np.ones(len(patterns))]


def by_size(patterns: Floats, ends: Floats, trials: Floats) -> Floats:
    """Threads, registers and buffers go as products of sizes, so it is the large products that a device refuses.

    `ends` and `trials` have a column for each change: the logarithms of a size, or zeros for any other parameter.
    """
    turned = patterns * np.sign(ends[1] - ends[0])
    factor = np.where((turned < 0).any(axis=1), SMALLER, np.where((turned > 0).any(axis=1), LARGER, 1))
    large = np.flatnonzero(((turned > 0) == (patterns != 0)).all(axis=1))
    own, largest = turned[large] @ ends.max(axis=0), (turned[large] @ trials.T).max(axis=1)
    # How many trials would have gone half way there, had each size been drawn by itself.
    shuffled = np.random.default_rng(0).permuted(np.tile(trials, (SHUFFLES, 1)), axis=0)
    expected = (turned[large] @ shuffled.T > (own + largest)[:, None] / 2).sum(axis=1) / SHUFFLES
    factor[large] *= np.where(own > largest + 1e-6, TOO_LARGE * np.exp(np.minimum(expected, MOST_TOO_LARGE)), 1)
    return factor
