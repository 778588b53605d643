"""Units of time, and rates that stand in for a time."""

import re
from typing import Literal, NamedTuple

from attribution.readers.tables.words import words_of


class Unit(NamedTuple):
    name: str
    # "items" are frames or requests, so that one over the rate is a time. The last four give ratios only.
    kind: Literal["time", "items", "flops", "rate", "cycles", "cost"]
    scale: float = 1  # microseconds, or a rate's amount per second

    @property
    def is_rate(self) -> bool:
        return self.kind in ("items", "flops", "rate")


TIMES = {
    "ns|nsecs?|nanos|nanoseconds?": Unit("ns", "time", 1e-3),
    "us|usecs?|micros|microseconds?": Unit("us", "time", 1),
    "ms|msecs?|millis|mill?iseconds?": Unit("ms", "time", 1e3),
    "s|secs?|seconds?": Unit("s", "time", 1e6),
    "cycles?|cyc|clocks|ticks": Unit("cycles", "cycles"),
}
PREFIXES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "p": 1e15}
ITEMS = "frames?|images?|imgs?|samples|tokens|toks?|requests|reqs?|queries|it|iters?|inferences|infer|steps"

_FLOPS = re.compile(r"\b([kmgtp])(flop|op)(?:s| per s| s)?\b|\b()(flop)s? per s\b")
_BYTES = re.compile(r"\b([kmgt])(i?)b(?:ps|s|(?:ytes)? per s| s)\b")
_ITEMS = re.compile(rf"\b(?:(fps|qps|ips|tps)|({ITEMS})(?: per)? s(?:ec)?)\b")
_OTHER_RATE = re.compile(r"\b(\w+) per s\b")
_TIMES = [(re.compile(rf"\b(?:{words})\b"), unit) for words, unit in TIMES.items()]


def unit_in(name: str) -> Unit | None:
    """The unit that a column's name, a cell's suffix or the user's answer gives."""
    words = words_of(name)
    if found := _FLOPS.search(words):
        prefix = found[1] or ""
        return Unit(f"{prefix}{found[2] or found[4]}".upper() + "/s", "flops", PREFIXES[prefix])
    if found := _BYTES.search(words):
        scale = 1024 ** list(PREFIXES).index(found[1]) if found[2] else PREFIXES[found[1]]
        return Unit(f"{found[1].upper()}{found[2]}B/s", "rate", scale)
    if found := _ITEMS.search(words):
        return Unit(found[1].upper() if found[1] else f"{found[2]}/s", "items")
    if found := _OTHER_RATE.search(words):
        return Unit(f"{found[1]}/s", "rate")
    return next((unit for pattern, unit in _TIMES if pattern.search(words)), None)
