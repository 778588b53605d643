"""Products and ratios of parameters along which an outcome bends, found without knowing their names."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from attribution.records.trials import Floats

MOST_RIDGES = 4
POINTS_PER_RIDGE = 40
MOST_SIZES = 7
MOST_FACTORS = 4
MOST_POINTS = 800
KNOTS = np.array([-1.0, 0.0, 1.0])  # in deviations from the mean


@dataclass(frozen=True)
class Ridge:
    powers: Floats  # -1, 0 or 1 for each size
    knot: float

    def at(self, sizes: Floats) -> list[Floats]:
        along = sizes @ self.powers
        return [along, np.maximum(along - self.knot, 0)]


def find_ridges(sizes: Floats, outcome: Floats, workload: np.ndarray) -> list[Ridge]:
    """Forward selection of hinges, after each workload's level and each size's own slope."""
    count, every = min(MOST_RIDGES, len(outcome) // POINTS_PER_RIDGE), len(outcome) // MOST_POINTS + 1
    sizes, outcome, workload = sizes[::every], outcome[::every], workload[::every]
    powers = _candidates(sizes, outcome)
    if not (count and powers.size):
        return []
    along = sizes @ powers
    knots = along.mean(axis=0) + KNOTS[:, None] * along.std(axis=0)
    hinges = np.maximum(along[:, None, :] - knots, 0).reshape(len(along), -1)
    explained = np.linalg.qr(np.hstack([workload[:, None] == np.unique(workload), sizes[:, powers.any(axis=1)]]))[0]
    ridges = []
    for _ in range(count):
        hinges -= explained @ (explained.T @ hinges)
        norms = np.einsum("ij,ij->j", hinges, hinges) + 1e-6
        # Rounded, so that a tie is not settled by the last bits of a change of units.
        best = int(((outcome @ hinges) ** 2 / norms).round(7).argmax())
        explained = hinges[:, [best]] / np.sqrt(norms[best])
        ridges.append(Ridge(powers[:, best % powers.shape[1]], float(knots.flat[best])))
    return ridges


def _candidates(sizes: Floats, outcome: Floats) -> Floats:
    """Sizes x candidates, over the varying sizes that go most with the outcome."""
    spread = sizes.std(axis=0)
    varying = np.flatnonzero(spread > 1e-9)
    strength = np.abs((outcome - outcome.mean()) @ sizes[:, varying]) / spread[varying]
    chosen = np.sort(varying[np.argsort(-strength, kind="stable")[:MOST_SIZES]])
    return np.eye(len(spread))[:, chosen] @ _powers(len(chosen))


@cache
def _powers(sizes: int) -> Floats:
    every = product((1, 0, -1), repeat=sizes)
    kept = [row for row in every if 1 < np.count_nonzero(row) <= MOST_FACTORS and row > (0,) * sizes]
    return np.array(kept, dtype=float).reshape(len(kept), sizes).T
