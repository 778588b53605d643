"""Where a profile has no step marks: which iteration each launch belongs to."""

from dataclasses import replace

import numpy as np

from attribution.journey.groups import Rows
from attribution.journey.timeline import has_timeline
from attribution.records.numbering import coded, numbering
from attribution.records.profile import Profile

LEAST_TURNS = 3  # of a loop
MOST_TRIED = 64  # lengths of one turn


def numbered(profile: Profile, iterations: int, is_stated: bool) -> Profile:
    """Of a kernel's launches, each iteration gets its share in turn. As it is, where that cannot be done.

    A kernel that is not launched equally often, as in setting up, goes by its place; only a stated count allows any.
    """
    if profile.iteration_of is not None or profile.iteration_us or iterations < 2 or (profile.calls != 1).any():
        return profile
    order, kinds = _in_order(profile)
    launches = np.bincount(kinds)
    regular = launches[kinds] % iterations == 0
    if not (regular.any() if is_stated else regular.all()):
        return profile
    earlier = np.empty(len(kinds), dtype=np.int64)
    earlier[np.argsort(kinds, kind="stable")] = np.arange(len(kinds)) - np.repeat(
        launches.cumsum() - launches, launches
    )
    number = earlier * iterations // launches[kinds]
    closing = np.flatnonzero(kinds == kinds[regular][-1]).reshape(iterations, -1)[:-1, -1]
    number[~regular] = np.searchsorted(closing, np.flatnonzero(~regular))
    return replace(profile, iterations=iterations, iteration_of=number[np.argsort(order)])


def share_before_loop(profile: Profile) -> float:
    """Where a capture ends in a loop: the share of its time that steady turns of that loop do not account for."""
    if (profile.calls != 1).any():
        return 0
    order, kinds = _in_order(profile)
    backwards, times = kinds[::-1], np.nan_to_num(profile.time_us[order][::-1])
    lengths = np.flatnonzero(backwards[: len(kinds) // LEAST_TURNS + 1] == backwards[0])[1 : MOST_TRIED + 1]
    loops = [(1 + np.append(backwards[n:] == backwards[:-n], False).argmin() // n, n) for n in lengths.tolist()]
    turns, length = max(loops, key=lambda loop: loop[0] * loop[1], default=(0, 0))
    if turns < LEAST_TURNS or not times.any():
        return 0
    return float(1 - turns * np.median(times[: turns * length].reshape(turns, length).sum(axis=1)) / times.sum())


def _in_order(profile: Profile) -> tuple[Rows, Rows]:
    """The rows as they ran, and in that order a number for each kernel with its shapes."""
    starts = profile.start_us if has_timeline(profile) else None
    order = np.arange(len(profile)) if starts is None else np.argsort(starts, kind="stable")
    keys = zip(profile.names, profile.shapes or profile.names, strict=True)
    return order, coded(numbering(), keys).astype(np.intp)[order]
