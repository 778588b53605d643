"""One configuration for a shape. An advisor is fitted once, can be stored, and answers at once."""

from dataclasses import dataclass

import numpy as np

from attribution.guide.advice import Recommendation
from attribution.models.asked import untried, values_in
from attribution.models.encoding import Shapes, unpack
from attribution.models.shapes.model import ShapeModel
from attribution.records.column import Column
from attribution.records.errors import InputError
from attribution.records.messages import IMPERCEPTIBLE, Message, paragraph, variant
from attribution.records.names import spread_over
from attribution.records.values import Config, canonical, show_value

ALTERNATIVES = 3
OUTSIDE = 2  # times the largest or smallest size measured
FAR_OUTSIDE = 32  # where the loss on shapes left out no longer says anything


@dataclass(frozen=True)
class Advisor:
    model: ShapeModel
    expected_loss: float | None  # on shapes left out
    exhaustive: bool

    def complete(self, wanted: Config) -> Config:
        """The shape under the log's own names. A size that never varied need not be given."""
        columns, encoder = self._columns(), self.model.grid.encoder
        cells = dict.fromkeys(columns, "") | {
            name: show_value(one) for name, one in spread_over(columns, wanted).items()
        }
        try:
            if unknown := [name for name in cells if name not in columns]:
                raise InputError(Message("question.no_such_size", names=unknown))
            shape = values_in(columns, cells)
            for name, size in shape.items():
                if isinstance(size, float) and all(type(level) is int for level in columns[name].levels):
                    raise InputError(Message("question.not_whole", name=name, text=show_value(size)))
        except InputError as error:
            raise InputError(Message("question.in_shape", cause=error.message, names=list(columns))) from None
        if encoder.tiled and not encoder.gemm(shape):
            raise InputError(Message("question.nothing_to_compute", shape=shape))
        return shape

    def recommend(self, shape: Config) -> Recommendation:
        """For a shape that was not measured."""
        grid, columns = self.model.grid, self._columns()
        target = grid.encoder.read_shapes([shape])
        best, *others = np.argsort(self.model.predict(target)[0], kind="stable")[: 1 + ALTERNATIVES]
        loss = None if untried(columns, shape, FAR_OUTSIDE) else self.expected_loss
        why = [*([self._tile_fit(target, best)] if grid.encoder.tiled else []), self._nearest(target, best)]
        if outside := untried(columns, shape, OUTSIDE):
            why.append(paragraph([Message(variant("guide.extrapolated", unknown=loss is None)), *outside]))
        configs = [{name: canonical(value) for name, value in grid.configs.values[i].items()} for i in [best, *others]]
        return Recommendation(configs[0], loss, "estimated", why, configs[1:], bool(outside))

    def measured(self, params: Config, alternatives: list[Config]) -> Recommendation:
        why = Message(variant("guide.measured", exhaustive=self.exhaustive))
        return Recommendation(params, 0.0 if self.exhaustive else None, "measured", [why], alternatives)

    def _columns(self) -> dict[str, Column]:
        shapes = self.model.grid.shapes.values
        return {name: Column.of(shape[name] for shape in shapes) for name in shapes[0]}

    def _tile_fit(self, target: Shapes, best: int) -> Message:
        encoder = self.model.grid.encoder
        (tile, gemm), chip = unpack(self.model.grid.configs.tiling[best], target.sizes[0]), encoder.chip
        tile = tile if "tile_k" in encoder.roles else tile._replace(tile_k=1)  # no padding is claimed along K
        padding = 1 - tile.useful_share(gemm)
        cores = (
            {"cores": Message("cores.core", count=chip.cores), "full": tile.core_share(gemm, chip.cores)}
            if chip
            else {}
        )
        code = variant("guide.tiles", chip=chip, padded=padding > IMPERCEPTIBLE)
        return Message(code, count=int(tile.tiles(gemm)), padding=padding, **cores)

    def _nearest(self, target: Shapes, best: int) -> Message:
        grid = self.model.grid
        ran = np.flatnonzero(np.isfinite(grid.log_time[:, best]))
        row = ran[target.distances(grid.shapes)[0, ran].argmin()]
        behind = np.expm1(grid.regret[row, best])
        return Message(variant("guide.nearest", behind=behind > 0), shape=grid.shapes.values[row], behind=behind)
