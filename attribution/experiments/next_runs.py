"""The runs that would settle estimated splits.

A greedy Bayesian design: see Chaloner and Verdinelli, "Bayesian experimental design: a review", 1995.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from attribution.experiments.outlook import DRAWS, TINY, Outlook, outlook_of
from attribution.experiments.suggestions import NextRuns, Settles
from attribution.models.surrogate.belief import microseconds
from attribution.models.surrogate.estimates import Z90
from attribution.records.trials import Floats
from attribution.records.workloads import Flags, Indices
from attribution.split.contributions import Split
from attribution.split.trust import trust

MOST_RUNS = 8
MOST_OPENING = 3  # rivals that are run first
FREE = -1


class Choice(NamedTuple):
    expected_error: float
    chosen: list[int]
    spread: Floats  # of today's contributions afterwards, over the gain
    faster_chance: float


def next_runs(splits: Sequence[Split | None]) -> list[NextRuns | None]:
    """None for a split that estimates nothing. Splits of like size are worked on together, which is much quicker."""
    alike: dict[tuple[int, int], dict[int, Outlook]] = defaultdict(dict)
    for place, split in enumerate(splits):
        if split and (belief := split.belief):
            size = len(belief.configs)
            like_size = size if size <= MOST_RUNS else 1 << (size - 1).bit_length()
            alike[len(split.weights), like_size][place] = outlook_of(split, belief)
    found: list[NextRuns | None] = [None] * len(splits)
    for outlooks in alike.values():
        for place, choice in zip(outlooks, _best_choices(list(outlooks.values())), strict=True):
            found[place] = _described(outlooks[place], choice)
    return found


def _described(outlook: Outlook, choice: Choice) -> NextRuns:
    split, belief = outlook.split, outlook.belief
    margins = Z90 * np.array([split.spread, outlook.gain * choice.spread])
    return NextRuns(
        configs=[belief.configs[index] for index in choice.chosen],
        expected_us=microseconds(belief.mean[choice.chosen]).tolist(),
        chance=belief.chance[choice.chosen].tolist(),
        settles=[Settles(names, *margin) for names, margin in zip(split.mixes.names, margins.T.tolist(), strict=True)],
        trust_after=trust(choice.spread, 1),
        unmeasured=len(belief.configs),
        faster_chance=choice.faster_chance,
    )


def _best_choices(outlooks: list[Outlook]) -> Iterator[Choice]:
    """Each is tried with several openings, and then greedily with the run that narrows the contributions most."""
    openings = [_openings(outlook.rivals) for outlook in outlooks]
    ahead = _Ahead(outlooks, np.repeat(np.arange(len(outlooks)), list(map(len, openings))))
    steps = np.array([[*opening, *[FREE] * (MOST_RUNS - len(opening))] for own in openings for opening in own]).T
    for given in steps[: len(outlooks[0].belief.configs)]:
        ahead.run(np.where(given == FREE, ahead.most_useful(), given))
    choices = ahead.choices()
    for own in openings:
        # Rounded, so that the same runs in another order are no better.
        yield min([next(choices) for _ in own], key=lambda choice: round(choice.expected_error, 9))


def _openings(rivals: list[int]) -> list[tuple[int, ...]]:
    return sorted({tuple(rivals[:count]) for count in range(MOST_OPENING + 1)} | {(rival,) for rival in rivals})


class _Ahead:
    """The variances as they will be once the chosen runs are in, which does not depend on what they show.

    The first axis of each array is over plans, and `owners` gives each plan's outlook.
    """

    def __init__(self, outlooks: list[Outlook], owners: Indices) -> None:
        beliefs, self._owners, self._plans = [outlook.belief for outlook in outlooks], owners, np.arange(len(owners))
        self._covariance, shares = (
            _padded([one.covariance for one in beliefs]),
            _padded([one.shares for one in outlooks]),
        )
        link = shares @ self._covariance[:, None]
        self._link, self._remaining = link[owners], np.maximum((link * shares).sum(axis=3), 0)[owners]
        self._variance = self._covariance.diagonal(axis1=1, axis2=2)[owners]
        self._chance = _padded([belief.chance for belief in beliefs], np.nan)[owners]
        self._is_open: Flags = ~np.isnan(self._chance)
        self._swings = _padded([outlook.swings for outlook in outlooks])[owners]
        self._leads = _padded([outlook.leads for outlook in outlooks], -np.inf)
        self._rivals = _padded([np.array([FREE, *outlook.rivals]) for outlook in outlooks], FREE)[owners]
        # A rival can only take over if it is run.
        self._ahead, self._leader = np.zeros((len(owners), len(DRAWS))), np.zeros((len(owners), len(DRAWS)), np.intp)
        self._odds: Floats = np.zeros(self._rivals.shape)
        self._odds[:, 0] = 1
        self._learnt = np.zeros((len(owners), MOST_RUNS, self._variance.shape[1]))
        self._chosen: list[Indices] = []

    def most_useful(self) -> Indices:
        removed = self._link**2 * (self._chance / np.maximum(self._variance, TINY))[:, None, None] + self._swings
        after = np.sqrt(np.maximum(self._unsettled()[..., None] - removed, 0))
        return np.where(self._is_open, np.einsum("ps,psgm->pm", self._odds, after), np.inf).argmin(axis=1)

    def run(self, index: Indices) -> None:
        plans = self._plans
        # A run that fails teaches nothing about times.
        scale = np.sqrt(self._chance[plans, index] / np.maximum(self._variance[plans, index], TINY))[:, None]
        known = np.einsum("pr,prm->pm", self._learnt[plans, :, index], self._learnt)
        learnt = scale * (self._covariance[self._owners, index] - known)
        effect = scale[:, None] * self._link[plans, :, :, index]
        self._learnt[:, len(self._chosen)], self._swings[plans, :, :, index] = learnt, 0
        self._link -= effect[..., None] * learnt[:, None, None]
        self._variance -= learnt**2
        self._remaining, self._is_open[plans, index] = np.maximum(self._remaining - effect**2, 0), False
        self._chosen.append(index)
        self._enter(*np.nonzero(self._rivals == index[:, None]))

    def choices(self) -> Iterator[Choice]:
        errors = np.einsum("ps,psg->p", self._odds, np.sqrt(self._unsettled())).tolist()
        spreads = np.sqrt(self._remaining[:, 0]) * self._is_open.any(axis=1, keepdims=True)
        return map(Choice, errors, np.transpose(self._chosen).tolist(), spreads, (1 - self._odds[:, 0]).tolist())

    def _unsettled(self) -> Floats:
        return self._remaining + self._swings.sum(axis=3)

    def _enter(self, plans: Indices, splits: Indices) -> None:
        leads = self._leads[self._owners[plans], splits]
        self._leader[plans] = leader = np.where(leads > self._ahead[plans], splits[:, None], self._leader[plans])
        self._ahead[plans] = np.maximum(leads, self._ahead[plans])
        self._odds[plans] = (leader[:, None] == np.arange(self._odds.shape[1])[:, None]).mean(axis=2)


def _padded(arrays: list[np.ndarray], fill: float = 0) -> np.ndarray:
    stacked = np.full((len(arrays), *np.max([one.shape for one in arrays], axis=0)), fill, dtype=arrays[0].dtype)
    for row, one in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, one.shape))] = one
    return stacked
