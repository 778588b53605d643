"""Contributions as a linear map over the mixes of baseline and best: log_gain = weights @ log_time.

Mix number m takes the best's value for group i where bit i of m is set, so mix 0 is the baseline and the last the best.

A contribution is a Shapley value (Shapley, "A value for n-person games", 1953), taken over the orders that can be run
(after Faigle and Kern, "The Shapley value for cooperative games under precedence constraints", 1992). For the
interaction index see Grabisch, Marichal and Roubens, "Equivalent representations of set functions", 2000, and for
sampled orders Mitchell et al., "Sampling permutations for Shapley value estimation", 2022.
"""

from functools import cache
from itertools import compress
from math import factorial

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# Limits on work. What sampling leaves uncertain is added to each interval.
SAMPLED_MIXES = 1000
RUNNING_ORDERS = 200


@cache
def all_mixes(groups: int) -> Flags:
    """Mixes x groups: whether the group has the best's value."""
    return (np.arange(2**groups)[:, None] >> np.arange(groups) & 1).astype(bool)


def order_weights(runs: Floats) -> Floats | None:
    """Groups x mixes: each group's gain averaged over the orders whose every step runs; None where none does.

    `runs` is 1 for a mix that runs, 0 for one that does not, and otherwise the chance that it does.
    """
    weights = order_weights_of_each(runs[None])[0]
    return weights if weights.any() or len(runs) == 1 else None


def order_weights_of_each(runs: Floats) -> Floats:
    """For each row of `runs`; all zero where no order runs."""
    groups = runs.shape[1].bit_length() - 1
    return _plain_weights(groups) if len(runs) == 1 == runs.min() else _weights(runs, groups)


@cache
def pair_weights(groups: int) -> tuple[list[tuple[int, int]], NDArray[np.intp], Floats]:
    """For the Shapley interaction index: the pairs, their mixes (pairs x 4 x contexts), and each context's weight."""
    pairs = [(first, second) for first in range(groups) for second in range(first + 1, groups)]
    mixes = np.arange(2**groups)
    squares = [_square(mixes, 1 << first, 1 << second) for first, second in pairs]
    sizes = all_mixes(groups - 2).sum(axis=1).tolist()
    shares = [factorial(size) * factorial(groups - 2 - size) / factorial(groups - 1) for size in sizes]
    return pairs, np.array(squares), np.array(shares)


def sampled_orders(groups: int, running: Flags | None = None) -> tuple[Flags, NDArray[np.intp]]:
    """Mixes x groups, baseline first and best last, and orders x steps: the mixes that each order passes through.

    Each order comes with its reverse, which makes the estimate exact for interactions of two. Where only the
    `running` mixes can be built, few such orders would run, so they are drawn from those that do.
    """
    rng = np.random.default_rng(0)
    ranks = None if running is None else _running_orders(running, rng)
    if ranks is None:
        ranks = rng.permuted(np.tile(np.arange(groups), (max(1, SAMPLED_MIXES // groups // 2), 1)), axis=1)
        ranks = np.concatenate([ranks, groups - 1 - ranks])
    steps = ranks[:, None, :] < np.arange(groups + 1)[None, :, None]
    singles = np.eye(groups, dtype=bool)
    members, index = np.unique(np.concatenate([*steps, singles, ~singles]), axis=0, return_inverse=True)
    return members, index[: len(ranks) * (groups + 1)].reshape(len(ranks), groups + 1)


def _running_orders(running: Flags, rng: np.random.Generator) -> NDArray[np.intp] | None:
    """Orders x groups: the step at which each group changes. Every order that runs is as likely as any other."""
    bits = [1 << group for group in range(running.shape[1])]
    ways = {sum(bits): 1.0}
    for mix in sorted((sum(compress(bits, row)) for row in running.tolist()), reverse=True)[1:]:
        ways[mix] = sum(ways.get(mix | bit, 0) for bit in bits if not mix & bit)
    if not ways[0]:
        return None
    ranks = np.empty((RUNNING_ORDERS, len(bits)), dtype=np.intp)
    for order in ranks:
        mix = 0
        for step in range(len(bits)):
            shares = [0 if mix & bit else ways.get(mix | bit, 0) / ways[mix] for bit in bits]
            group = int(rng.choice(len(bits), p=shares))
            order[group], mix = step, mix | bits[group]
    return ranks


def path_weights(members: Flags, paths: NDArray[np.intp], runs: Floats) -> Floats | None:
    """As `order_weights`, over the given orders only."""
    chance = runs[paths].prod(axis=1)
    if not chance.any():
        return None
    moved = _moved(members, paths)
    weights = np.zeros(members.shape[::-1])
    np.add.at(weights, (moved, paths[:, :-1]), chance[:, None])
    np.add.at(weights, (moved, paths[:, 1:]), -chance[:, None])
    return weights / chance.sum()


def sampling_variance(members: Flags, paths: NDArray[np.intp], runs: Floats, log_time: Floats) -> Floats:
    """Of each group's gain, from having seen only these orders. An order and its reverse count as one draw."""
    gains = np.empty((len(paths), members.shape[1]))
    np.put_along_axis(gains, _moved(members, paths), -np.diff(log_time[paths]), axis=1)
    share = runs[paths].prod(axis=1)
    share /= share.sum() or 1
    errors = share[:, None] * (gains - share @ gains)
    return (np.add(*np.split(errors, 2)) ** 2).sum(axis=0)


def _moved(members: Flags, paths: NDArray[np.intp]) -> NDArray[np.intp]:
    """Orders x steps: the group that each step changes."""
    return (members[paths[:, 1:]] & ~members[paths[:, :-1]]).argmax(axis=2)


def _square(mixes: NDArray[np.intp], first: int, second: int) -> list[NDArray[np.intp]]:
    neither = mixes[mixes & (first | second) == 0]
    return [neither, neither | first, neither | second, neither | first | second]


@cache
def _plain_weights(groups: int) -> Floats:
    return _weights(np.ones((1, 2**groups)), groups)


def _weights(runs: Floats, groups: int) -> Floats:
    ways_to, ways_from = _ways(runs, groups), _ways(runs[:, ::-1], groups)[:, ::-1]
    beside, orders = _neighbours(groups), ways_to[:, -1, None, None]
    leaving, arriving = ways_to[:, None] * ways_from[:, beside], ways_to[:, beside] * ways_from[:, None]
    return np.where(all_mixes(groups).T, -arriving, leaving) / np.where(orders, orders, np.inf)


def _ways(runs: Floats, groups: int) -> Floats:
    """How many orders reach each mix from the first through mixes that run."""
    ways = np.zeros(runs.shape)
    ways[:, 0] = 1
    for mixes, beside in _layers(groups):
        ways[:, mixes] = runs[:, mixes] * ways[:, beside].sum(axis=1)
    return ways


@cache
def _neighbours(groups: int) -> NDArray[np.intp]:
    return np.arange(2**groups) ^ (1 << np.arange(groups))[:, None]


@cache
def _layers(groups: int) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    sizes = all_mixes(groups).sum(axis=1)
    layers = [np.flatnonzero(sizes == size) for size in range(1, groups + 1)]
    return [(mixes, _neighbours(groups)[:, mixes]) for mixes in layers]
