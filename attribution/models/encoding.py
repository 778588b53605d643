"""Shapes and configurations as numbers, the same for every model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attribution.models.axes import LARGEST, SIZES, Axis, axis_of
from attribution.models.conditions import is_number
from attribution.models.fitted import FITTED
from attribution.models.pool import Pool
from attribution.records.column import Column
from attribution.records.names import respelled
from attribution.records.trials import Floats
from attribution.records.values import Config, Value
from hwmodel.devices import find_device
from hwmodel.known import KnownHardware
from hwmodel.operators import Kind, gemm_view
from hwmodel.precisions import ELEMENT_BYTES, precision_of
from hwmodel.tile_costs import USUAL_TILING, Chip
from hwmodel.tiles import Tiling, role_value, roles_of
from hwmodel.work import Gemm

PLACES = FITTED["encoding"]
USUAL_SIZE = 2048  # of a matrix product's sides, where the shape has no sizes
MOST_CHECKED = 400  # shapes, for being matrix products


@dataclass(frozen=True)
class Shapes:
    values: list[Config]
    columns: Floats  # as the axes encode them
    places: Floats  # coordinates in which a distance of 1 is a doubling
    sizes: Floats  # m, n, k and batch where the kernel is tiled, else the numeric columns

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: NDArray[Any]) -> "Shapes":
        return Shapes([self.values[row] for row in rows], self.columns[rows], self.places[rows], self.sizes[rows])

    def distances(self, others: "Shapes") -> Floats:
        return np.linalg.norm(self.places[:, None] - others.places[None], axis=-1)


@dataclass(frozen=True)
class Encoder:
    operator: str | None
    kind: Kind | None
    element_bytes: float
    chip: Chip | None  # the device's, where it is known
    params: list[Axis]
    shape: list[Axis]
    numeric: list[str]  # the shape's columns that hold only numbers
    roles: dict[str, str]  # role -> parameter; empty unless the tile's rows and columns are among them
    tiled: bool = False  # every shape is a matrix product, and the parameters say how it is tiled
    sides: list[str] | None = None  # the columns taken for m, n and k, where their names do not say

    @property
    def sizes(self) -> dict[int, str]:
        """The encoded parameters' columns that are logarithms of sizes, each with its parameter's name."""
        columns = [(axis.name, part.scale) for axis in self.params for part in axis.parts]
        return {place: name for place, (name, scale) in enumerate(columns) if scale in SIZES}

    def gemm(self, shape: Config) -> Gemm | None:
        if self.sides:
            return Gemm(*(max(shape[name], 1) for name in self.sides))
        return gemm_view(self.operator, shape, self.kind)

    def read_shapes(self, shapes: list[Config]) -> Shapes:
        columns = side_by_side([axis.encode(one.get(axis.name) for one in shapes) for axis in self.shape], len(shapes))
        numeric = PLACES.named_weight if self.tiled else 1
        weights = [
            numeric if axis.name in self.numeric else PLACES.label_distance for axis in self.shape for _ in axis.parts
        ]
        if not self.tiled:
            sizes = np.array([[shape[name] for name in self.numeric] for shape in shapes], dtype=float)
            return Shapes(shapes, columns, columns * weights, np.maximum(sizes, 0.5))
        sizes = np.array([self.gemm(shape) or _cube(shape) for shape in shapes], dtype=float).clip(1, LARGEST)
        return Shapes(shapes, columns, np.hstack([np.log2(sizes), columns * weights]), sizes)

    def read_configs(self, configs: Sequence[Config]) -> tuple[Floats, Floats]:
        """Configurations x the parts of every parameter, and configurations x the fields of Tiling."""
        columns = {axis.name: Column.of([config.get(axis.name) for config in configs]) for axis in self.params}
        return self.read_rows(columns, np.arange(len(configs)))

    def read_rows(self, columns: dict[str, Column], rows: NDArray[Any]) -> tuple[Floats, Floats]:
        params = [axis.encode_rows(columns[axis.name], rows) for axis in self.params]
        tiles = {role: columns[name] for role, name in self.roles.items()}
        counts = {role: _counts(role, [*column.levels, None])[column.codes[rows]] for role, column in tiles.items()}
        return side_by_side(params, len(rows)), _tiling(counts, len(rows))


def encoder_of(pool: Pool, hardware: KnownHardware) -> Encoder:
    """Columns go by name, so that their order in a file never shows."""
    trials = pool.trials
    operator = trials.operator.value(0)
    stated = hardware.operator(operator)
    roles = roles_of(trials.params, respelled(stated.tile_names, trials.params))
    encoder = Encoder(
        operator=operator,
        kind=stated.kind,
        element_bytes=ELEMENT_BYTES[precision_of(trials.dtype.value(0)) or "fp16"],
        chip=Chip.of(find_device(trials.device.value(0), hardware.devices)),
        params=[axis_of(name, trials.params[name], alignment=True) for name in sorted(trials.params)],
        shape=[axis_of(name, pool.shapes[name], alignment=False) for name in sorted(pool.shapes)],
        numeric=[name for name, column in pool.shapes.items() if column.where(is_number).all()],
        roles=roles if {"tile_m", "tile_n"} <= roles.keys() else {},
    )
    shapes = map(pool.shape, evenly(np.arange(len(pool)), MOST_CHECKED))
    return replace(encoder, tiled=bool(encoder.roles) and all(map(encoder.gemm, shapes)))


def unpack(tiling: Floats, sizes: Floats) -> tuple[Tiling, Gemm]:
    return Tiling(*np.moveaxis(tiling, -1, 0)), Gemm(*np.moveaxis(sizes, -1, 0))


def side_by_side(blocks: Sequence[Floats], rows: int) -> Floats:
    return np.column_stack([np.empty((rows, 0)), *blocks])


def evenly(items: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """All of them, or an even spread of many."""
    return items[np.unique(np.linspace(0, len(items) - 1, most).round().astype(int))]


def _cube(shape: Config) -> Gemm:
    """A shape that does not name M, N and K is taken as a cube of its typical size."""
    sizes = [size for size in shape.values() if isinstance(size, int) and 16 <= size < 2**40]
    side = float(np.exp(np.log(sizes).mean()).round()) if sizes else USUAL_SIZE
    return Gemm(side, side, side)


def _counts(role: str, values: list[Value]) -> Floats:
    numbers = np.array([role_value(role, value) for value in values], dtype=float)
    return np.where(numbers > 0, np.maximum(numbers, 1), getattr(USUAL_TILING, role))


def _tiling(counts: dict[str, Floats], rows: int) -> Floats:
    tiling = np.empty((rows, len(USUAL_TILING)))
    for place, field in enumerate(USUAL_TILING._replace(**counts)):
        tiling[:, place] = field
    return tiling
