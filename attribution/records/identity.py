"""A workload's identity: its operator, dtype, device and shape. The case of a name makes no difference."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from attribution.records.column import ABSENT, Column
from attribution.records.messages import Message
from attribution.records.names import keyword
from attribution.records.trials import LABELS, Trials
from attribution.records.values import Value, identity
from attribution.text.strings import folded


def workload_key(shape: Mapping[str, Value], operator: Value = None, dtype: Value = None, device: Value = None) -> str:
    """The same in every run, whatever the order of its columns. Leave a label out to compare across it."""
    sizes = sorted(zip(_caseless(tuple(shape)), shape.values(), strict=True), key=lambda item: item[0])
    labels = [folded(str(label)) if label else None for label in (operator, dtype, device)]
    return hashlib.sha256(identity([*labels, sizes]).encode()).hexdigest()[:20]


def scope_label(operator: str | None, dtype: str | None, device: str | None) -> Message:
    kernel = " ".join(filter(None, [operator, dtype]))
    if not device:
        return Message.literal(kernel)
    return Message("guide.scope" if kernel else "guide.scope_unnamed", kernel=kernel, device=device)


def in_one_spelling(trials: Trials) -> Trials:
    """So that the rows of one workload are equal in every column of `Trials.identity`."""
    labels: dict[str, Any] = {name: commonest_spelling(getattr(trials, name)) for name in LABELS}
    return replace(trials, shape=_joined_sizes(trials.shape, labels["operator"]), **labels)


@lru_cache(maxsize=1024)
def _caseless(names: tuple[str, ...]) -> list[str]:
    """A convolution may have both K and k, and there the case is all that tells them apart."""
    distinct = {name for alike in _spellings(names) for name in alike}
    return [name if name in distinct else folded(name) for name in names]


def _spellings(names: Iterable[Value]) -> list[list[Value]]:
    """The groups of names that differ only in case."""
    groups = defaultdict(list)
    for name in names:
        groups[keyword(name) if name else None].append(name)
    return [alike for alike in groups.values() if len(alike) > 1]


def commonest_spelling(column: Column) -> Column:
    groups = _spellings(column.levels)
    if not groups:
        return column
    uses = dict(zip(column.levels, np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:], strict=True))
    chosen = {name: max(alike, key=lambda one: (uses[one], -len(str(one)))) for alike in groups for name in alike}
    return column.mapped(lambda name: chosen.get(name, name))


def _joined_sizes(shape: dict[str, Column], operator: Column) -> dict[str, Column]:
    """Rows with m alone join their operator's rows with M alone. Another operator keeps its own names."""
    joined = dict(shape)
    for first, second in (pair for alike in _spellings(shape) for pair in combinations(alike, 2)):
        kept, other = joined[first], joined[second]
        has_kept, has_other = kept.codes != ABSENT, other.codes != ABSENT
        moved = has_other & ~has_kept & np.isin(operator.codes, operator.codes[has_kept & ~has_other])
        codes = np.where(moved, other.codes + len(kept.levels), kept.codes)
        joined[first] = Column.from_codes(codes, [*kept.levels, *other.levels]).compacted()
        joined[second] = Column(np.where(moved, ABSENT, other.codes), other.levels).compacted()
    return {name: column for name, column in joined.items() if column.levels or not shape[name].levels}
