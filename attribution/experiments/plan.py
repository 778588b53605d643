"""A small orthogonal plan: a regular fraction of all the combinations, starting from the baseline.

A parameter's values are numbered in binary, and each digit is the parity of some bits of the run's number: a mask.
Two effects can be told apart exactly when their masks differ, so the search is for masks that keep them distinct.
Other counts of values than powers of two follow Addelman, "Orthogonal main-effect plans for asymmetrical factorial
experiments", 1962.
"""

import math
import random
import re
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import accumulate, combinations, product
from operator import xor
from typing import Literal, NamedTuple

from attribution.records.column import Column
from attribution.records.errors import InputError
from attribution.records.messages import Message, paragraph
from attribution.records.values import Config, Value, canonical, identity, parse_value

Strength = Literal["every", "pairs", "clear", "single"]
SIZES = re.compile(r"^\(([\d\s,]*\d)[\s,]*\)$")
USUAL_RUNS, MOST_RUNS = 64, 1024
MOST_PARAMETERS, MOST_VALUES = 24, 8
ATTEMPTS = 60


class Plan(NamedTuple):
    configs: list[Config]  # the first is the baseline
    combinations: int
    strength: Strength

    @property
    def text(self) -> Message:
        size = Message("plan.size", runs=len(self.configs), combinations=self.combinations)
        return paragraph([size, Message(f"plan.{self.strength}")])


def parse_ranges(lines: Sequence[str]) -> dict[str, list[Value]]:
    """From lines such as `block_m=32,64,128`."""
    ranges: dict[str, list[Value]] = {}
    for line in filter(str.strip, lines):
        name, _, listed = (part.strip() for part in line.replace("，", ",").partition("="))
        if not (name and listed):
            raise InputError(Message("plan.unreadable_line", line=line.strip()))
        if name in ranges:
            raise InputError(Message("plan.listed_twice", name=name))
        ranges[name] = _values(listed)
    return ranges


def make_plan(ranges: Mapping[str, Sequence[Value]], most_runs: int = USUAL_RUNS) -> Plan:
    """The first value of each parameter is the baseline's. The fewest runs that tell most apart within `most_runs`."""
    _check(ranges, most_runs)
    total = math.prod(map(len, ranges.values()))
    digits = [(len(values) - 1).bit_length() for values in ranges.values()]
    strengths: tuple[Strength, ...] = ("pairs", "clear", "single")
    for strength, bits in product(strengths, range(1, most_runs.bit_length() + 1)):
        if total <= min(2**bits, most_runs):
            return Plan([dict(zip(ranges, one, strict=True)) for one in product(*ranges.values())], total, "every")
        if 2**bits <= most_runs and (masks := _find_masks(digits, bits, strength)):
            return Plan([_config(ranges, masks, run) for run in range(2**bits)], total, strength)
    raise InputError(Message("plan.too_few_runs", runs=most_runs))


def _values(listed: str) -> list[Value]:
    """A value may itself be a list, in square or round brackets. One pair of square ones may hold them all."""
    words = _split(listed)
    if len(words) == 1 and listed.startswith("[") and listed.endswith("]"):
        words = _split(listed[1:-1])
    values = [parse_value(SIZES.sub(r"[\1]", word.strip())) for word in words if word.strip()]
    if any(word.strip().startswith("{") for word in words):
        raise InputError(Message("plan.unreadable_value", text=listed))
    return list({identity(value): canonical(value) for value in values}.values())


def _split(listed: str) -> list[str]:
    """At commas and semicolons or, with neither, at spaces. Never inside brackets or quotes."""
    unquoted = re.sub(r'"[^"]*"', lambda text: "_" * len(text[0]), listed)
    depths = accumulate((letter in "([{") - (letter in ")]}") for letter in unquoted)
    outside = "".join(letter if depth <= 0 else "_" for letter, depth in zip(unquoted, depths, strict=True))
    words = re.finditer("[^,;]+" if re.search("[,;]", outside) else r"\S+", outside)
    return [listed[slice(*word.span())] for word in words]


def _check(ranges: Mapping[str, Sequence[Value]], most_runs: int) -> None:
    if not 2 <= most_runs <= MOST_RUNS:
        raise InputError(Message("plan.runs_limit", most=MOST_RUNS))
    if len(ranges) > MOST_PARAMETERS:
        raise InputError(Message("plan.parameters_limit", most=MOST_PARAMETERS))
    for name, values in ranges.items():
        if not 1 <= len(values) <= MOST_VALUES:
            raise InputError(Message("plan.values_limit", name=name, count=len(values), most=MOST_VALUES))
    if all(len(values) < 2 for values in ranges.values()):
        raise InputError(Message("plan.nothing_varies"))


def _find_masks(digits: list[int], bits: int, strength: Strength) -> list[list[int]] | None:
    """For each parameter, its digits' masks, the leading one first. Greedy, with seeded restarts."""
    varied = sum(map(bool, digits))
    pairs = {"pairs": math.comb(varied, 2), "clear": varied - 1, "single": 0}[strength]
    if sum(2**size - 1 for size in digits) + pairs >= 2**bits:
        return None
    rng, order = random.Random(0), list(range(1, 2**bits))
    for _ in range(ATTEMPTS):
        if masks := _fill(digits, order, strength):
            return masks
        rng.shuffle(order)
    return None


def _fill(digits: list[int], order: list[int], strength: Strength) -> list[list[int]] | None:
    own, paired, leads = {0}, set[int](), list[int]()
    masks: list[list[int]] = [[] for _ in digits]
    for place in sorted(range(len(digits)), key=lambda place: -digits[place]):
        for _ in range(digits[place]):
            held = masks[place]
            options = ((mask, _effects(held, mask), {mask ^ lead for lead in leads if not held}) for mask in order)
            choice = next((one for one in options if _is_clear(one[1], one[2], own, paired, strength)), None)
            if choice is None:
                return None
            leads += [] if held else [choice[0]]
            held.append(choice[0])
            own, paired = own | choice[1], paired | choice[2]
    return masks


def _effects(held: list[int], mask: int) -> set[int]:
    """The contrasts between a parameter's values that one more digit adds."""
    return {reduce(xor, some, mask) for size in range(len(held) + 1) for some in combinations(held, size)}


def _is_clear(effects: set[int], pairs: set[int], own: set[int], paired: set[int], strength: Strength) -> bool:
    if strength == "single":
        return effects.isdisjoint(own)
    apart = effects.isdisjoint(own) and effects.isdisjoint(paired) and pairs.isdisjoint(own)
    return apart and (strength == "clear" or pairs.isdisjoint(paired))


def _config(ranges: Mapping[str, Sequence[Value]], masks: list[list[int]], run: int) -> Config:
    return {name: _value(values, own, run) for (name, values), own in zip(ranges.items(), masks, strict=True)}


def _value(values: Sequence[Value], masks: list[int], run: int) -> Value:
    """Where the count of values is no power of two, some take two numbers, which keeps the plan orthogonal."""
    ordered = Column.of(values)
    slots = [number * len(values) >> len(masks) for number in range(2 ** len(masks))]
    number = reduce(lambda high, mask: 2 * high + (mask & run).bit_count() % 2, masks, 0)
    return ordered.levels[slots[number ^ slots.index(int(ordered.codes[0]))]]
