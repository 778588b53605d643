"""The mixes of two configurations, as bits."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from attribution.measuring.runs import key_of
from attribution.records.values import Config, identity
from attribution.records.workloads import Flags


@dataclass(frozen=True)
class Span:
    """A mix has one bit for each of `names`, which is set where it takes the far end's value."""

    near: Config
    far: Config

    @cached_property
    def names(self) -> list[str]:
        return _differing(self.near, self.far)

    def config(self, bits: Flags) -> Config:
        moved = set(compress(self.names, bits))
        sides = {name: self.far if name in moved else self.near for name in self.near | self.far}
        return {name: side[name] for name, side in sides.items() if name in side}

    def bits(self, config: Config) -> Flags | None:
        """None if it is no mix of the two."""
        own = key_of(config)
        moved = {name for name, _ in own ^ self._keys[0]}
        if moved & {name for name, _ in own ^ self._keys[1]}:
            return None
        return np.array([name in moved for name in self.names], dtype=bool)

    @cached_property
    def _keys(self) -> tuple[frozenset, frozenset]:
        return key_of(self.near), key_of(self.far)


def _differing(first: Config, second: Config) -> list[str]:
    return [name for name in first | second if identity(first.get(name)) != identity(second.get(name))]
