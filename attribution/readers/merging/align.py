"""Makes the logs of one run agree: on the spelling and role of each column, and on what one of them leaves unsaid."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from attribution.readers.merging.file_names import NameFacts, facts_of
from attribution.records.column import Column
from attribution.records.messages import Message
from attribution.records.names import plain_name, spread_over
from attribution.records.trials import LABELS, Trials
from attribution.records.values import is_continuous


def families(parts: Sequence[Trials]) -> list[list[int]]:
    """The parts that tune the same kernel, judged by the names of their columns. The largest part leads."""
    found: list[tuple[set[str], set[str], list[int]]] = []
    for place in sorted(range(len(parts)), key=lambda place: (not parts[place].ran.any(), -len(parts[place]))):
        part = parts[place]
        tuned, sized = set(map(plain_name, part.params)), {plain_name(re.sub(r"_\d$", "", name)) for name in part.shape}
        home = next((members for params, shape, members in found if _alike(tuned, sized, params, shape)), None)
        if home is None:
            found.append((tuned, sized, [place]))
        else:
            home.append(place)
    return [members for _, _, members in found]


def _alike(tuned: set[str], sized: set[str], params: set[str], shape: set[str]) -> bool:
    same_space = 2 * len((tuned | sized) & params) >= len(params) and 2 * len(tuned & (params | shape)) >= len(tuned)
    return same_space and (not shape or sized - params <= shape or shape <= sized | tuned)


def aligned(parts: Sequence[Trials]) -> tuple[list[Trials], list[list[int]], list[Message]]:
    """The parts, their families, and notes on what was taken from their file names."""
    parts, notes = list(parts), []
    for places in families(parts):
        named, said = _with_name_facts(_like_first([parts[place] for place in places]))
        notes += said
        for place, part in zip(places, named, strict=True):
            parts[place] = part
    groups = families(parts)  # again, as a file with no shape of its own fitted any family until its name gave it one
    for places in groups:
        for place, part in zip(places, _completed(_like_first([parts[place] for place in places])), strict=True):
            parts[place] = part
    return parts, groups, notes


def in_agreement(runs: Sequence[Trials]) -> list[Trials]:
    """Whole runs that stay apart, spelled alike. The largest leads, and their names say nothing of their shapes."""
    order = sorted(range(len(runs)), key=lambda place: -len(runs[place]))
    agreed = dict(zip(order, _completed(_like_first([runs[place] for place in order])), strict=True))
    return [agreed[place] for place in range(len(runs))]


def file_name(part: Trials) -> str:
    return str(next(iter(part.source.levels), "The file"))


def is_unknown(part: Trials, description: str) -> bool:
    return getattr(part, description).levels == (None,)


def _like_first(family: list[Trials]) -> list[Trials]:
    leader = family[0]
    has_draws = any(is_continuous(column.levels) for column in leader.params.values())
    return [leader, *(_like(one, leader) if has_draws or _names(one) != _names(leader) else one for one in family[1:])]


def _names(part: Trials) -> tuple[tuple[str, ...], ...]:
    return tuple(part.shape), tuple(part.params), tuple(part.outcomes)


def _like(part: Trials, leader: Trials) -> Trials:
    """A short file shows too little to tell roles apart, so it takes the leader's, and its spelling."""
    part = replace(part, shape=_split_like(part.shape, leader))
    fields: dict[str, dict[str, Any]] = {"shape": {}, "params": {}, "outcomes": {}}
    exact = {name: (role, name) for role in fields for name in getattr(leader, role)}
    loose = {plain_name(name): home for name, home in exact.items()}
    own = {name for role in fields for name in getattr(part, role)}
    for role in fields:
        for name, held in getattr(part, role).items():
            home, spelling = exact.get(name) or loose.get(plain_name(name), (role, name))
            if (spelling != name and spelling in own) or (home == "outcomes" and role != home):
                home, spelling = role, name
            fields[home][spelling] = Column.of(held.tolist()) if role == "outcomes" and home != role else held
    for name, column in leader.params.items():
        if name in fields["params"] and is_continuous(column.levels):
            fields["params"][name] = fields["params"][name].mapped(column.unrounded)
    return replace(part, **fields)  # type: ignore[arg-type]


def _split_like(shape: dict[str, Column], leader: Trials) -> dict[str, Column]:
    """A file of one shape keeps "8x4096" whole, where a file of several splits it."""
    whole = {name: column.value(0) for name, column in shape.items() if len(column.levels) == 1}
    spread = spread_over(leader.shape, whole)
    rows = max((len(column.codes) for column in shape.values()), default=0)
    kept = {name: column for name, column in shape.items() if name in spread or name not in whole}
    return kept | {name: Column.constant(value, rows) for name, value in spread.items() if name not in kept}


def _with_name_facts(parts: list[Trials]) -> tuple[list[Trials], list[Message]]:
    """Files whose own columns give no shape get it from the part of their names that varies."""
    by_columns = defaultdict(list)
    for place, part in enumerate(parts):
        by_columns[frozenset(part.shape)].append(place)
    parts = list(parts)
    taken: set[str] = set()
    for places in by_columns.values():
        group = [parts[place] for place in places]
        facts = _usable(facts_of([file_name(part) for part in group], group[0].provenance.size_names), group)
        for place, said in zip(places, facts, strict=True):
            parts[place] = _with_facts(parts[place], said)
            taken.update(said.shape, said.params, said.described)
    return parts, [Message("read.from_file_names", names=sorted(taken))] if taken else []


def _usable(facts: list[NameFacts], group: list[Trials]) -> list[NameFacts]:
    """What every name says and no file says itself."""
    shape = _shared(facts, lambda said: said.shape) if _same_shapes(group) else set()
    params = _shared(facts, lambda said: said.params)
    if _repeats_a_column([said.shape for said in facts], group):
        shape = set()
    if _repeats_a_column([said.params for said in facts], group):
        params = set()
    described = {name for name in LABELS if len({said.described.get(name) for said in facts} - {None}) > 1}
    return [
        NameFacts(
            said.label,
            {name: value for name, value in said.shape.items() if name in shape and name not in part.shape},
            {name: value for name, value in said.params.items() if name in params and name not in part.params},
            {name: value for name, value in said.described.items() if name in described and is_unknown(part, name)},
        )
        for said, part in zip(facts, group, strict=True)
    ]


def _shared(facts: list[NameFacts], pick: Callable[[NameFacts], dict[str, Any]]) -> set[str]:
    """Names that every file has, provided that some value differs."""
    names = set.intersection(*(set(pick(said)) for said in facts))
    return names if any(len({pick(said)[name] for said in facts}) > 1 for name in names) else set()


def _same_shapes(group: list[Trials]) -> bool:
    """Whether the files' own columns leave them indistinguishable."""
    levels = {tuple(part.shape[name].levels for name in sorted(part.shape)) for part in group}
    return len(levels) == 1 and (
        not group[0].shape or all(len(column.levels) == 1 for column in group[0].shape.values())
    )


def _repeats_a_column(values: list[dict[str, Any]], group: list[Trials]) -> bool:
    """block64.csv, in which block is 64 on every row, says nothing new."""
    fixed = [{column.levels[0] for column in part.params.values() if len(column.levels) == 1} for part in group]
    return all(set(said.values()) <= own for said, own in zip(values, fixed, strict=True))


def _with_facts(part: Trials, said: NameFacts) -> Trials:
    def columns(values: dict[str, Any]) -> dict[str, Any]:
        return {name: Column.constant(value, len(part)) for name, value in values.items()}

    if not (said.shape or said.params or said.described):
        return part
    return replace(
        part,
        shape=part.shape | columns(said.shape),
        params=part.params | columns(said.params),
        **columns(said.described),
    )


def _completed(parts: list[Trials]) -> list[Trials]:
    """What one file leaves out it takes from the others, where they know only one value."""
    described = _only_values({name: [getattr(part, name) for part in parts] for name in LABELS})
    # Sizes under other names, or of another operator, are another problem's, not the rest of this one's.
    shapes = {
        (names, operators): _only_values(
            _by_name(part.shape for part in parts if names <= part.shape.keys() and _may_be_of(part, operators))
        )
        for names, operators in set(map(_problem, parts))
    }
    params = _only_values(_by_name(part.params for part in parts))
    facts = (
        NameFacts(
            "",
            {name: value for name, value in shapes[_problem(part)].items() if name not in part.shape},
            {name: value for name, value in params.items() if name not in part.params and name in parts[0].params},
            {name: value for name, value in described.items() if is_unknown(part, name)},
        )
        for part in parts
    )
    return [_blanks_like(_with_facts(part, said), parts[0]) for part, said in zip(parts, facts, strict=True)]


def _problem(part: Trials) -> tuple[frozenset[str], frozenset[str]]:
    """The names of its sizes and of its operators."""
    return frozenset(part.shape), frozenset(plain_name(str(name)) for name in part.operator.levels if name)


def _may_be_of(part: Trials, operators: frozenset[str]) -> bool:
    own = _problem(part)[1]
    return not (own and operators and own.isdisjoint(operators))


def _by_name(groups: Iterable[dict[str, Column]]) -> dict[str, list[Column]]:
    columns = defaultdict(list)
    for group in groups:
        for name, column in group.items():
            columns[name].append(column)
    return columns


def _only_values(columns: dict[str, list[Column]]) -> dict[str, Any]:
    levels = {name: {level for column in held for level in column.levels} - {None} for name, held in columns.items()}
    return {name: next(iter(values)) for name, values in levels.items() if len(values) == 1}


def _blanks_like(part: Trials, leader: Trials) -> Trials:
    """A CSV file writes both None and "no such parameter" as an empty cell: the leader says which it was."""
    params = dict(part.params)
    for name, column in leader.params.items():
        if None in column.levels:
            params.setdefault(name, Column.constant(None, len(part)))
        elif name in params and None in params[name].levels and (column.codes < 0).any():
            blank = params[name].where(lambda level: level is None)
            params[name] = Column(
                np.where(blank, -1, params[name].codes).astype(np.int32), params[name].levels
            ).compacted()
    is_same = all(column is part.params.get(name) for name, column in params.items())
    return part if is_same else replace(part, params=params)
