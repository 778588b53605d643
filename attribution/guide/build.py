"""From trials to guides: the command line and the jobs both come through here."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from attribution.guide.advice import Budget, Guide, Recommendation, SearchSpace, ShapeRule
from attribution.guide.advisor import ALTERNATIVES, Advisor
from attribution.guide.kept_values import TIE, explain_values, switched
from attribution.guide.rules import Leaf
from attribution.guide.serving_files import served_by
from attribution.guide.shape_map import shape_map
from attribution.guide.sweep import Sweep
from attribution.guide.validation import EXHAUSTIVE, SPARSE, Fold, Lessons, Validation
from attribution.models.failures.explain import constraints_of
from attribution.models.failures.rules import FailureRule
from attribution.models.families import Family, families_of
from attribution.models.pool import UNSEEN
from attribution.records.messages import Message
from attribution.records.values import Config, is_continuous
from attribution.records.workloads import Indices, Workloads
from hwmodel.known import KnownHardware

MOST_GUIDES = 12
MOST_RANKED = 512  # unless a larger budget is asked for
SHAPES_SHOWN = 12
DEFAULT_CUT = 16
DEFAULT_LOSS = 0.01  # the default budget grows until it loses no more than this
FEW_SHAPES = 5
FEW_COMBINATIONS = 0.5
TIED = 0.8  # the share of a parameter's values that occur on one shape alone


def build_guides(workloads: Workloads, hardware: KnownHardware) -> list[Guide]:
    return [builder.guide() for builder in guide_builders(workloads, hardware)]


def guide_builders(workloads: Workloads, hardware: KnownHardware) -> Iterator["GuideBuilder"]:
    """One per family, the largest first."""
    return map(GuideBuilder, families_of(workloads, hardware)[:MOST_GUIDES])


def _allowed_loss(curve: list[Budget]) -> float:
    """Where even the longest list loses more, it is not worth its length."""
    least = curve[-1].expected_loss or 0
    return DEFAULT_LOSS if least <= DEFAULT_LOSS else least + DEFAULT_LOSS / 2


class GuideBuilder:
    """What one family teaches. Each part is worked out when it is first asked for."""

    def __init__(self, family: Family) -> None:
        self.family = family.where_timed()
        self.sweep = Sweep(self.family)
        self.grid = self.sweep.grid
        self.lessons = Lessons(self.grid)
        self.validation = Validation(self.grid, self.sweep.coverage)

    @cached_property
    def advisor(self) -> Advisor:
        return Advisor(self.lessons.model, self.validation.promise(Fold.recommended), self._exhaustive)

    @property
    def _exhaustive(self) -> bool:
        """A lone shape trivially tried all that the log holds, so its values' combinations are counted instead."""
        swept = len(self.family.members) > 1 or not self._few_combinations
        return swept and self.sweep.coverage >= EXHAUSTIVE and bool(self.grid.compared.any())

    @property
    def _few_combinations(self) -> bool:
        sweep = self.sweep
        return sweep.tried < FEW_COMBINATIONS * sweep.combinations and not sweep.pool.trials.provenance.complete

    def recommend(self, wanted: Config) -> Recommendation:
        if wanted and not self.family.first.shape:
            return replace(self.recommend({}), expected_loss=None, basis="estimated", why=[Message("guide.no_shape")])
        shape = self.advisor.complete(wanted)
        if (place := self.family.pool.find(shape)) == UNSEEN:
            return self.advisor.recommend(shape)
        workload = self.family.workloads[int(self.family.members[place])]
        fastest = np.argsort(workload.time_us, kind="stable")[: min(1 + ALTERNATIVES, workload.ran.sum())]
        best, *others = map(workload.config, fastest)
        return self.advisor.measured(best, others)

    def guide(self, budget: int | None = None) -> Guide:
        first, leaves, formula = self.family.first, self.lessons.leaves, self.lessons.formula
        return Guide(
            operator=first.operator,
            dtype=first.dtype,
            device=first.device,
            shape_names=list(first.shape),
            shape_count=len(self.family.members),
            rules=[self._rule(leaf) for leaf in leaves],
            rules_loss=self.validation.promise(Fold.by_rules),
            recommend_loss=self.advisor.expected_loss,
            nearest_loss=self.validation.promise(Fold.nearest_winner),
            shape_map=shape_map(self.lessons.model.grid, leaves),
            space=self.space(budget),
            caveats=self.caveats(),
            formula=formula.record() if formula else None,
            function_loss=self.validation.promise(Fold.by_function) if self._lists_checked else None,
            served=served_by(self.family),
        )

    def space(self, budget: int | None = None) -> SearchSpace:
        sweep, constraints = self.sweep, constraints_of(self.family.trials)
        ids = self._ranked(max(MOST_RANKED, budget or 0), constraints)
        wanted = min(budget or self._least_default(), len(ids))
        curve = self._curve(ids, wanted)
        allowed = _allowed_loss(curve) if self._lists_checked and not budget else np.inf
        enough = (point for point in curve if point.size >= wanted and (point.expected_loss or 0) <= allowed)
        values, conditionals = switched(
            explain_values(self.grid, self.lessons.kept, sweep.pool.trials.params), sweep.pool.conditionals
        )
        return SearchSpace(
            tried=sweep.tried,
            ranked=sweep.configs(ids),
            chosen=next(enough, curve[-1]),
            curve=curve,
            values=values,
            values_loss=None if any(each.scale for each in values) else self.validation.mean(Fold.by_values),
            constraints=constraints,
            cost_s=sweep.cost_per_shape_s,
            conditionals=conditionals,
        )

    def _ranked(self, most: int, constraints: list[FailureRule]) -> Indices:
        by_promise = self.sweep.by_promise
        ids = np.concatenate([by_promise[self.lessons.ranking], by_promise[len(self.grid.configs) :]])[: 2 * most]
        allowed = [not any(rule.matches(config) for rule in constraints) for config in self.sweep.configs(ids)]
        return ids[allowed][:most]

    def caveats(self) -> list[Message]:
        return [*self._unchecked(), *self._tied(), *self._assumed()]

    def _unchecked(self) -> Iterator[Message]:
        if not self.grid.compared.any():
            yield Message("guide.only_winners")
            return
        if not self.validation.folds:
            yield Message("guide.one_shape" if self.grid.compared.sum() < 2 else "guide.nothing_shared")
        elif len(self.family.members) < FEW_SHAPES:
            yield Message("guide.few_shapes", count=len(self.family.members))
        if self.sweep.coverage < EXHAUSTIVE:
            yield Message("guide.sparse", share=self.sweep.coverage)
        elif self._few_combinations:
            yield Message("guide.few_combinations", count=self.sweep.tried)
        if self.family.trials.provenance.biased_sample:
            yield Message("guide.biased")

    def _tied(self) -> Iterator[Message]:
        """Such as a generated kernel's name, or a split of the shape's own sizes."""
        shapes, configs = np.nonzero(np.isfinite(self.grid.regret))
        for name, codes in zip(self.family.first.names, self.grid.configs.codes.T, strict=True):
            if is_continuous(self.family.pool.trials.params[name].levels):
                continue
            pairs = np.unique(codes[configs].astype(np.int64) * len(self.grid.shapes) + shapes)
            _, uses = np.unique(pairs // len(self.grid.shapes), return_counts=True)
            if len(self.grid.shapes) > 1 and len(uses) >= FEW_SHAPES and (uses == 1).mean() > TIED:
                yield Message("guide.tied_to_shape", name=name)

    def _assumed(self) -> Iterator[Message]:
        encoder, shapes, cost = self.grid.encoder, len(self.family.members), self.lessons.model.cost
        if len(self.grid.shapes) < shapes:
            yield Message("guide.sampled", used=len(self.grid.shapes), total=shapes)
        if encoder.sides:
            yield Message("guide.sides", **dict(zip("mnk", encoder.sides, strict=True)))
        if cost and not encoder.tiled:
            yield Message("guide.no_tiles")
        elif cost and encoder.chip is None:
            yield Message("guide.no_device")

    @property
    def _lists_checked(self) -> bool:
        return bool(self.validation.folds) and self.sweep.coverage >= SPARSE

    def _least_default(self) -> int:
        """Where a list's loss cannot be checked, at least every winner and what ties with it."""
        if self._lists_checked:
            return max(1, self.sweep.tried // DEFAULT_CUT)
        return max(self.sweep.tried // DEFAULT_CUT, int((self.grid.regret <= TIE).any(axis=0).sum()))

    def _curve(self, ids: Indices, wanted: int) -> list[Budget]:
        steps = {size for power in range(20) for size in (2**power, 3 * 2**power)}
        sizes = sorted(size for size in {*steps, wanted, len(ids)} if size <= len(ids))
        losses = self.validation.losses(lambda fold: fold.by_budget(sizes))
        if len(losses):
            losses[:, np.array(sizes) >= len(self.sweep.by_promise)] = 0  # all that ever ran
        costs = None if self.sweep.costs_s is None else self.sweep.costs_s[ids].cumsum()
        return [
            Budget(
                size,
                float(losses[:, index].mean()) if len(losses) else None,
                float(losses[:, index].max()) if len(losses) else None,
                None if costs is None else float(costs[size - 1]),
            )
            for index, size in enumerate(sizes)
        ]

    def _rule(self, leaf: Leaf) -> ShapeRule:
        grid = self.lessons.model.grid
        rows = np.flatnonzero(leaf.members[: len(grid.shapes)])
        losses = np.expm1(grid.regret[rows[self.grid.compared[rows]], leaf.config])
        losses = losses[np.isfinite(losses)]
        mean, worst = (float(losses.mean()), float(losses.max())) if len(losses) else (None, None)
        shapes = [grid.shapes.values[row] for row in rows[:SHAPES_SHOWN]]
        return ShapeRule(leaf.conditions, grid.configs.values[leaf.config], len(rows), shapes, mean, worst, len(losses))
