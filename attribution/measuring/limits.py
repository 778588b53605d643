"""Which untried mixes may fail, as a few possible worlds.

A limit, such as on threads or on a buffer, involves a few parameters, so it takes out every mix with one pattern of
a few bits. A world is a set of such patterns that covers each mix that failed and none that ran.
"""

from functools import cache, cached_property
from itertools import combinations, product
from math import comb

import numpy as np

from attribution.records.trials import Floats
from attribution.records.workloads import Flags

# How many patterns of each length are expected before anything is seen. Chosen on the sweeps in docs/measuring.md.
USUAL = {2: 0.25, 3: 0.4, 4: 0.3}
ON_ITS_OWN = 0.01  # likewise, the odds that a mix fails for a reason that it shares with no other
COVERING = 12  # how much likelier a pattern is for each further failure that it explains
MOST_PATTERNS = 2**14  # of one length
MOST_WORLDS = 32
# A tuner may merely have avoided a pattern. So in one world of so many, a log makes none likelier than by this factor.
SCEPTICS, MOST_FOR_SCEPTICS = 8, 4


@cache
def patterns_of(changes: int) -> Floats:
    """Patterns x changes: 1 for a bit that is set, -1 for one that is not, and 0 for any. Neither end fits one."""
    found = [np.zeros((0, changes), np.float32)]
    for length in (length for length in USUAL if 0 < comb(changes, length) << length <= MOST_PATTERNS):
        places, signs = np.array([*combinations(range(changes), length)]), np.array([*product((-1, 1), repeat=length)])
        found.append((signs[1:-1] @ np.eye(changes, dtype=np.float32)[places]).reshape(-1, changes))
    return np.concatenate(found, dtype=np.float32)


def fits(patterns: Floats, signs: np.ndarray) -> Flags:
    """Patterns x configurations, whose bits are given as 1 and -1, or 0 for a value that is neither end's."""
    return patterns @ signs.T.astype(np.float32) == np.abs(patterns).sum(axis=1, keepdims=True)


def signs_of(bits: Flags) -> Floats:
    return 2.0 * bits - 1


class Limits:
    def __init__(self, changes: int, evidence: Floats | float = 1) -> None:
        """`evidence` is a factor on the odds of each of `patterns_of(changes)`."""
        self._patterns = patterns_of(changes)
        lengths = np.abs(self._patterns).sum(axis=1).astype(int)
        usual = np.array([USUAL.get(length, 0) for length in range(max(USUAL) + 1)])
        self._usual = usual[lengths] / np.bincount(lengths)[lengths]
        self._odds = evidence * self._usual

    def worlds(self, ran: Flags, failed: Flags, mixes: Flags, count: int) -> Flags:
        """Worlds x mixes: whether it runs, as far as patterns go. The same lots serve every time."""
        is_open = ~fits(self._patterns, signs_of(ran)).any(axis=1) & (self._odds > 0)
        patterns, draws = self._patterns[is_open], self._draws[:count, is_open]
        covers = fits(patterns, signs_of(failed))
        useful = np.flatnonzero(covers.any(axis=1))
        taken = draws > 0
        for world, (own, draw) in enumerate(zip(taken, draws[:, useful], strict=True)):
            left = ~covers[own].any(axis=0)
            own[useful[_covering(covers[useful], draw, left, np.random.default_rng(world))]] = True
        used = taken.any(axis=0)
        return taken[:, used].astype(np.float32) @ fits(patterns[used], signs_of(mixes)).astype(np.float32) == 0

    @cached_property
    def _draws(self) -> Floats:
        """Worlds x patterns: log odds plus logistic noise, so that a pattern holds where this is positive."""
        lots = np.random.default_rng(0).logistic(size=(MOST_WORLDS, len(self._odds)))
        odds = np.tile(self._odds, (MOST_WORLDS, 1))
        odds[::SCEPTICS] = np.minimum(self._odds, MOST_FOR_SCEPTICS * self._usual)
        return lots + np.log(np.maximum(odds, 1e-12))


def _covering(covers: Flags, draws: Floats, left: Flags, rng: np.random.Generator) -> list[int]:
    """Patterns that explain the failures `left`, each drawn by its odds and by how many of them it explains."""
    chosen = []
    alone = np.log(ON_ITS_OWN) + rng.gumbel(size=len(left))
    for failure in np.flatnonzero(left):
        if left[failure] and len(own := np.flatnonzero(covers[:, failure])):
            scores = draws[own] + np.log(COVERING) * (covers[own] @ left.astype(float) - 1)
            if scores.max() > alone[failure]:
                chosen.append(int(own[scores.argmax()]))
                left = left & ~covers[chosen[-1]]
    return chosen
