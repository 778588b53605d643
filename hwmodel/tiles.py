"""How a tile fits a problem and a device. Every figure works on numbers and on NumPy arrays alike."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from hwmodel.work import Gemm

Figure = Any  # a number, or an array of them
ACCUMULATOR_BYTES = 4
WARP_THREADS = 32

ROLES = ("tile_m", "tile_n", "tile_k", "split_k", "warps", "stages", "group")
_TILE = r"(block|blocksize|blk|tile|tilesize|cta|threadblock|base|macrotile|mt|b){0}|{0}(wg|tile|block|c)"
_PATTERNS = {
    **{f"tile_{axis}": _TILE.format(axis) for axis in "mnk"},
    "split_k": r"splitk(slices|factor)?|(num)?ksplits?",
    "warps": r"(num|n)?warps",
    "stages": r"(num|n|ab|pipeline)?stages|buffernum|numbuffers",
    "group": r"group(size)?m|swizzle(size)?|wgm",
}
_ANY_ROLE = re.compile("|".join(f"(?P<{role}>{pattern})" for role, pattern in _PATTERNS.items()))


class Tiling(NamedTuple):
    """NaN where a configuration does not say. A split_k that is merely on counts as 2, the least it can be."""

    tile_m: Figure = math.nan
    tile_n: Figure = math.nan
    tile_k: Figure = math.nan
    split_k: Figure = 1
    warps: Figure = math.nan
    stages: Figure = 1
    group: Figure = 1

    @property
    def area(self) -> Figure:
        return self.tile_m * self.tile_n

    @property
    def inputs(self) -> Figure:
        """The elements of both input tiles."""
        return (self.tile_m + self.tile_n) * self.tile_k

    def tiles(self, gemm: Gemm) -> Figure:
        """Blocks to launch."""
        return gemm.batch * _steps(gemm.m, self.tile_m) * _steps(gemm.n, self.tile_n) * self.split_k

    def k_steps(self, gemm: Gemm) -> Figure:
        return _steps(gemm.k, self.tile_k * self.split_k)

    def useful_share(self, gemm: Gemm) -> Figure:
        """Of the multiplications in whole tiles, those that are not padding."""
        depth = self.k_steps(gemm) * self.tile_k
        return gemm.batch * gemm.m * gemm.n * gemm.k / (self.tiles(gemm) * self.area * depth)

    def loaded_bytes(self, gemm: Gemm, left_bytes: float, right_bytes: float) -> Figure:
        """Each input is loaded once per tile along the other's side, from wherever it is cached."""
        left, right = gemm.m * _steps(gemm.n, self.tile_n), gemm.n * _steps(gemm.m, self.tile_m)
        return gemm.batch * gemm.k * (left * left_bytes + right * right_bytes)

    def buffer_bytes(self, element_bytes: Figure = 2) -> Figure:
        """Both input tiles, once per stage."""
        return self.inputs * element_bytes * self.stages

    def accumulators_per_thread(self) -> Figure:
        return self.area / (self.warps * WARP_THREADS)

    def loads_per_thread(self) -> Figure:
        return self.inputs / (self.warps * WARP_THREADS)

    def core_share(self, gemm: Gemm, cores: Figure) -> Figure:
        """How full the cores are over all rounds, at one tile a core."""
        tiles = self.tiles(gemm)
        return tiles / (_steps(tiles, cores) * cores)


def roles_of(names: Iterable[str], mapping: Mapping[str, str] | None = None) -> dict[str, str]:
    """Role -> parameter name. The user's mapping (name -> role) wins over the usual names."""
    mapping = mapping or {}
    roles: dict[str, str] = {}
    for name in sorted(names, key=lambda name: name not in mapping):
        role = mapping.get(name) or usual_role(name)
        if role in ROLES:
            roles.setdefault(role, name)
    return roles


@lru_cache(maxsize=16_384)
def usual_role(name: str) -> str | None:
    plain = re.sub(r"[^a-z0-9]", "", name.lower().rpartition(".")[2])
    return found.lastgroup if (found := _ANY_ROLE.fullmatch(plain)) else None


def tiling_of(params: Mapping[str, Any], roles: Mapping[str, str]) -> Tiling:
    return Tiling(**{role: role_value(role, params.get(name)) for role, name in roles.items()})


def role_value(role: str, value: Any) -> float:
    """A parameter's value as the number that its role needs."""
    if isinstance(value, bool):
        return 1 + value if role in ("split_k", "stages") else math.nan
    if isinstance(value, int | float) and 0 < value < 1e12:
        return value
    return Tiling._field_defaults[role]


def _steps(size: Figure, step: Figure) -> Figure:
    return -(-size // step)
