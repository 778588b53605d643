"""What the names of several files say: the part that varies between them can be a size, a device or a data type."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from attribution.records.values import Config
from hwmodel.devices import find_device, similar_devices
from hwmodel.operators import kind_of
from hwmodel.precisions import precision_of
from hwmodel.tiles import usual_role

EXTENSIONS = re.compile(r"(\.[A-Za-z][A-Za-z]*)+(?=/|$)")
# Says which part of a sweep a file is, or when it ran: nothing about the workload.
BOOKKEEPING = re.compile(
    r"""(?ix) \(\d+\) | (?<![a-z0-9]) (?:
        (?:re-?run|run|repeat|rep|part|shard|chunk|worker|rank|seed|round|try|job|pid|copy|sheet|gpu) [-_ ]? \d*
        | results? | fail(?:s|ed|ures?)? | errors? | ok | logs? | next | experiments? | plan | filled | more
        | 结果 | 失败 | 20\d\d-?[01]\d-?[0-3]\d (?:[-_T ]?\d\d[-:]?\d\d(?:[-:]?\d\d)?)? | 1\d{9}
    ) (?![a-z0-9])"""
)
TOKEN = re.compile(r"[^\W_]+")
SIZES = re.compile(r"\d{1,15}(?:x\d{1,15})*")
NAMED_SIZE = re.compile(r"(?i)([mnkbhwcsd]|bs|batch|seq|seqlen|len|size|dim|heads?|hidden|rows|cols)(\d+)")
NAMED_NUMBER = re.compile(r"([A-Za-z]+)(\d+)")
DEVICE = re.compile(r"(?i)[rg]tx\d{4}\w*|gfx\d{2,4}\w?|sm\d{2,3}a?|mi\d{2,3}\w?|(ascend)?[39]\d0[a-dp]\d?")
SMALLEST_SIZE = 16  # below this, a bare number more likely counts the files


@dataclass
class NameFacts:
    label: str  # the whole of what varies
    shape: Config = field(default_factory=dict)
    params: Config = field(default_factory=dict)
    described: dict[str, str] = field(default_factory=dict)  # operator, dtype and device


def facts_of(names: Sequence[str], size_names: Sequence[str] = ()) -> list[NameFacts]:
    tokens = [_tokens(name) for name in names]
    seen = Counter(token for own in tokens for token in set(own))
    differing = [[token for token in own if seen[token] < len(names)] for own in tokens]
    facts = [_facts(*said, size_names) for said in zip(tokens, differing, _bare_sizes(tokens), strict=True)]
    words = ["_".join(filter(str.isalpha, own)) for own in differing]
    if any(kind_of(own, {}) for own in words):  # beside "softmax", "scan" is an operator too
        for said, own in zip(facts, words, strict=True):
            said.described |= {"operator": own} if own else {}
    return facts


def numbers_in(name: str) -> list[int]:
    """Those that stand alone in a file's own name, as in gemm_512x64.csv."""
    tokens = _tokens(name.rpartition("/")[2])
    return [int(size) for token in tokens if SIZES.fullmatch(token) for size in token.split("x")]


def _bare_sizes(tokens: list[list[str]]) -> list[list[int]]:
    """For each name, the numbers that stand where the other names have different ones."""
    numbers = [[token for token in own if SIZES.fullmatch(token)] for own in tokens]
    places = zip(*numbers, strict=True) if len(set(map(len, numbers))) == 1 else []
    kept = [place for place in places if len(set(place)) > 1 and not _counts_files(place)]
    return [[int(size) for place in kept for size in place[file].split("x")] for file in range(len(tokens))]


def _counts_files(place: tuple[str, ...]) -> bool:
    """Small or consecutive numbers, unlike 512 and 1024."""
    numbers = {int(token) for token in place if "x" not in token}
    return bool(numbers) and (max(numbers) < SMALLEST_SIZE or max(numbers) - min(numbers) < 2 * len(numbers))


def _tokens(name: str) -> list[str]:
    text = BOOKKEEPING.sub(" ", EXTENSIONS.sub("", name))
    text = re.sub(
        r"(?i)(?<![a-z0-9])([mnkbhwcsd]|bs|batch|seq|size|dim|warps|stages|block|tile)[=_-](?=\d)", r"\1", text
    )
    text = re.sub(r"(?i)(?<=\d)(?=[mnk]\d)", " ", text)
    return TOKEN.findall(text)


def _facts(tokens: list[str], differing: list[str], sizes: list[int], size_names: Sequence[str]) -> NameFacts:
    facts = NameFacts("_".join(differing))
    usual = ["size"] if len(sizes) == 1 else [f"size_{place}" for place in range(1, len(sizes) + 1)]
    facts.shape = dict(zip(size_names if len(size_names) == len(sizes) else usual, sizes, strict=True))
    for token in tokens:
        if (found := NAMED_SIZE.fullmatch(token)) and not _is_device(token):
            facts.shape[found[1]] = int(found[2][:18])
        elif token in differing:
            _add_word(facts, token)
    return facts


def _add_word(facts: NameFacts, token: str) -> None:
    numbered = NAMED_NUMBER.fullmatch(token)
    if _is_device(token):
        facts.described["device"] = token
    elif precision_of(token):
        facts.described["dtype"] = token
    elif numbered and (usual_role(numbered[1]) or numbered[1].lower() in ("block", "tile", "threads", "unroll")):
        facts.params[numbered[1]] = int(numbered[2][:18])


def _is_device(token: str) -> bool:
    if token.isdecimal() or token.isalpha():
        return False
    models = {word for device in similar_devices(token) for word in TOKEN.findall(device.name.lower())}
    return bool(find_device(token) or token.lower() in models or DEVICE.fullmatch(token))
