"""Which operators of one step became which of the next.

Rules run from the surest to the weakest, and each needs at least one of the two groups to be without a partner yet.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from attribution.journey import names
from attribution.journey.groups import Group, IterationWork, cells, rows_of
from attribution.journey.report import MatchedBy

SIMILAR = 0.6  # share of words in common
CANDIDATES = 200  # the longest groups of each side, for rules that try every pair
FEW = 6
HIDDEN = 0.4  # of the time, in kernels whose operators only one of the profiles knows
LAYER = re.compile(r"[A-Z][A-Za-z]+_\d+")  # as an ONNX export numbers them

Links = Iterator[tuple[Group, Group]]


@dataclass(eq=False)
class Match:
    before: list[Group]
    after: list[Group]
    rule: MatchedBy | None = None  # the weakest that it rests on


def match(before: IterationWork, after: IterationWork) -> list[Match]:
    """Every group of either step is in exactly one match."""
    state = _State(before, after)
    rules: list[tuple[MatchedBy, Callable[[_State], Links]]] = [
        ("name", _same_name),
        ("operator", _same_operator),
        ("fused name", _compiled),
        ("fused name", _concatenated),
        ("fused name", lambda state: _shared_parts(state, numbered=False)),
        ("position", _same_turn),
        ("fused name", lambda state: _shared_parts(state, numbered=True)),
        ("kernel", _same_kernel),
        ("similar name", lambda state: _similar(state, equally_often=True)),
        ("kind of work", _same_family),
        ("similar name", lambda state: _similar(state, equally_often=False)),
        ("position", _same_position),
        ("elimination", _all_that_is_left),
    ]
    for rule, links in rules:
        if state.lone(state.before) or state.lone(state.after):
            for one, other in list(links(state)):
                state.link(one, other, rule)
    return list(dict.fromkeys(state.match_of.values()))


class _State:
    def __init__(self, before: IterationWork, after: IterationWork) -> None:
        self.works = (before, after)
        # A CUDA graph hides its operators; then only kernels are comparable.
        by_kernel = abs(_share_in_operators(before) - _share_in_operators(after)) > HIDDEN
        self.before, self.after = (work.by_kernel if by_kernel else work.by_operator for work in self.works)
        self._later = set(self.after)
        self.match_of = {group: Match([group], []) for group in self.before}
        self.match_of |= {group: Match([], [group]) for group in self.after}

    def lone(self, groups: list[Group]) -> list[Group]:
        return [group for group in groups if self.match_of[group].rule is None]

    def link(self, one: Group, other: Group, rule: MatchedBy) -> None:
        kept, merged = self.match_of[one], self.match_of[other]
        if kept is not merged:
            kept.before += merged.before
            kept.after += merged.after
            kept.rule = rule
            self.match_of |= dict.fromkeys([*merged.before, *merged.after], kept)

    def sharing(self, keys_of: Callable[[Group], Iterable[Hashable]], both_lone: bool) -> Links:
        """Links each lone group to the longest on the other side that has one of its keys."""
        for flipped, (own, others) in enumerate([(self.before, self.after), (self.after, self.before)]):
            candidates = self.lone(others) if both_lone else others
            longest = {key: group for group in reversed(candidates) for key in keys_of(group)}
            for group in self.lone(own):
                for partner in (longest[key] for key in keys_of(group) if key in longest):
                    yield (partner, group) if flipped else (group, partner)

    def kernels(self, group: Group) -> list[str]:
        kernels = self.works[group in self._later].profile.names
        return list(dict.fromkeys(cells(kernels, group.rows)))


def _share_in_operators(work: IterationWork) -> float:
    return sum(group.time_us for group in work.by_operator if group.is_operator) / (work.time_of(work.compute) or 1)


def _same_name(state: _State) -> Links:
    return state.sharing(lambda group: [group.name], both_lone=True)


def _same_operator(state: _State) -> Links:
    return state.sharing(lambda group: [names.operator_key(group.name)] if group.is_operator else [], both_lone=False)


def _compiled(state: _State) -> Links:
    """A compiler's kernel names list the operators inside. Those that still run on their own keep their row."""
    before, after = state.lone(state.before)[:CANDIDATES], state.lone(state.after)[:CANDIDATES]
    for one in before:
        for other in after:
            if names.compiled_from(other.name, one.name) or names.compiled_from(one.name, other.name):
                yield one, other


def _concatenated(state: _State) -> Links:
    """Ascend names a fused launch by joining the names of its originals."""
    owners = {kernel: group for group in state.before for kernel in state.kernels(group)}
    lengths = sorted({len(kernel) for kernel in owners if kernel}, reverse=True)
    lone = set(state.lone([*state.before, *state.after]))
    for group in state.after:
        for kernel in state.kernels(group):
            originals = [owners[piece] for piece in _pieces(kernel, owners, lengths)] if kernel not in owners else []
            yield from ((original, group) for original in originals if original in lone or group in lone)


def _pieces(name: str, known: dict[str, Group], lengths: list[int]) -> list[str]:
    pieces = []
    while name:
        piece = next((name[:length] for length in lengths if name[:length] in known), None)
        if not piece:
            return []
        pieces.append(piece)
        name = name[len(piece) :]
    return pieces


def _shared_parts(state: _State, numbered: bool) -> Links:
    """A new export renumbers "Conv_47", so parts with names of their own are tried first."""

    def parts(group: Group) -> list[str]:
        return [part for part in names.parts_of(group.name) if bool(LAYER.fullmatch(part)) == numbered]

    return state.sharing(parts, both_lone=False)


def _same_turn(state: _State) -> Links:
    """Where both engines have twenty convolutions, the seventh is the seventh, whatever its number."""
    before, after = (_by_layer_type(state.lone(side)) for side in (state.before, state.after))
    for kind, groups in before.items():
        if len(groups) == len(after.get(kind, [])):
            yield from zip(groups, after[kind], strict=True)


def _by_layer_type(groups: list[Group]) -> dict[str, list[Group]]:
    """In the order of the layers. A fused layer has the type of its first part that does more than convert."""
    found = defaultdict(list)
    for group in sorted((group for group in groups if not group.is_operator), key=lambda group: group.rows[0]):
        kinds = [part.partition("_")[0] for part in names.parts_of(group.name) if LAYER.fullmatch(part)]
        if kind := next((kind for kind in kinds if not kind.endswith("uantizeLinear")), None):
            found[kind].append(group)
    return found


def _same_kernel(state: _State) -> Links:
    return state.sharing(lambda group: state.kernels(group) if len(state.kernels(group)) == 1 else [], both_lone=True)


def _similar(state: _State, equally_often: bool) -> Links:
    before, after = (state.lone(side)[:CANDIDATES] for side in (state.before, state.after))
    words = {
        group: (set(names.words_of(group.short_name)), set(names.words_of(group.name))) for group in (*before, *after)
    }
    scored = [
        (list(map(_likeness, words[one], words[other])), one, other)
        for one in before
        for other in after
        if (one.launches == other.launches or not equally_often)
        and words[one][0] & words[other][0]
        and names.is_compiled(one.name) == names.is_compiled(other.name)
    ]
    taken: set[Group] = set()
    for score, one, other in sorted(scored, key=lambda entry: -sum(entry[0])):
        if score[0] >= SIMILAR and not taken & {one, other}:
            taken |= {one, other}
            yield one, other


def _likeness(one: set[str], other: set[str]) -> float:
    return len(one & other) / len(one | other)


def _same_family(state: _State) -> Links:
    """Libraries pick other kernels for another precision or layout."""

    def family(group: Group) -> list[str]:
        return [found] if not group.is_operator and (found := names.family_of(group.name)) else []

    return state.sharing(family, both_lone=True)


def _same_position(state: _State) -> Links:
    """What vanished and what appeared between the same two neighbours is the same work."""
    if any(work.profile.start_us is None and work.profile.format != "trtexec" for work in state.works):
        return iter(())
    places = _places(state, state.before, state.works[0]) | _places(state, state.after, state.works[1])
    return state.sharing(lambda group: [places[group]] if group in places else [], both_lone=True)


def _places(state: _State, groups: list[Group], work: IterationWork) -> dict[Group, tuple[Match, Match]]:
    """For each lone group, the matched neighbours that most of its launches lie between."""
    rows, starts = rows_of(groups), work.profile.start_us
    group_of = np.repeat(np.array(groups, dtype=object), [len(group.rows) for group in groups])
    order = group_of[np.argsort(rows if starts is None else starts[rows], kind="stable")].tolist()
    runs = [(lone, list(run)) for lone, run in groupby(order, set(state.lone(groups)).__contains__)]
    seen: dict[Group, Counter[tuple[Match, Match]]] = defaultdict(Counter)
    for (_, previous), (lone, run), (_, following) in zip(runs, runs[1:], runs[2:], strict=False):
        for group in run if lone else []:
            seen[group][state.match_of[previous[-1]], state.match_of[following[0]]] += 1
    usual = {group: places.most_common(1)[0] for group, places in seen.items()}
    return {group: place for group, (place, times) in usual.items() if 2 * times >= len(group.rows)}


def _all_that_is_left(state: _State) -> Links:
    """Two implementations of one thing may have nothing in common but that each takes most of its step."""
    for side in (state.before, state.after):
        lone = state.lone(side)
        if len(lone) > FEW or 2 * sum(group.time_us for group in lone) < sum(group.time_us for group in side):
            return iter(())
    return state.sharing(lambda group: [True], both_lone=True)
