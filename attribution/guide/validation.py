"""Every loss that is promised comes from here: all is built again without some shapes, and then tried on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attribution.guide.formula import FittedFormula, fit_formula
from attribution.guide.kept_values import Kept, choose_values, within
from attribution.guide.rules import TREE, Leaf, grow_rules, possible_splits
from attribution.guide.scenarios import Scenarios
from attribution.models.encoding import evenly
from attribution.models.shapes.grid import FAILED, Grid
from attribution.models.shapes.model import ShapeModel
from attribution.records.trials import Floats
from attribution.records.workloads import Indices

FOLDS = 8
MOST_JUDGED = 12  # shapes in one fold
EXHAUSTIVE, SPARSE = 0.9, 0.5  # shares of all pairs of shape and configuration
THIN = 0.1  # of a sweep's configurations


class Lessons:
    """All that is learnt from a grid. Configurations are numbered as in that grid."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.model, self.candidates = ShapeModel.fit(grid)

    @cached_property
    def scenarios(self) -> Scenarios:
        return Scenarios.of(self.model)

    @cached_property
    def ranked_candidates(self) -> Indices:
        return self.scenarios.ranking()

    @cached_property
    def ranking(self) -> Indices:
        others = self.grid.most_promising(len(self.grid.configs))[len(self.candidates) :]
        return np.concatenate([self.candidates[self.ranked_candidates], others])

    @cached_property
    def kept(self) -> Kept:
        return choose_values(self.scenarios, self.model.grid.configs.codes)

    @cached_property
    def leaves(self) -> list[Leaf]:
        return grow_rules(self.scenarios, possible_splits(self.grid))

    @cached_property
    def formula(self) -> FittedFormula | None:
        """None unless it serves the scenarios better than the rules, which are easier to read."""
        scenarios = self.scenarios
        formula = fit_formula(self.model.grid, self.model.cost, scenarios, self.ranked_candidates)
        if formula is None:
            return None
        by_rules = np.select([leaf.members for leaf in self.leaves], [leaf.config for leaf in self.leaves])
        saving = scenarios.mean_regret(by_rules) - scenarios.mean_regret(formula.choices(scenarios.shapes))
        return formula if saving > TREE.least_saving else None


@dataclass(frozen=True)
class Fold:
    """Each measure gives a regret per shape left out."""

    lessons: Lessons
    left_out: Grid
    is_swept: bool

    @cached_property
    def predicted(self) -> Floats:
        return self.lessons.model.predict(self.left_out.shapes)

    @cached_property
    def _listable_regret(self) -> Floats:
        """A find beside the sweep, which no other shape ran, says nothing of how long a list has to be."""
        regret = self.left_out.regret
        if not self.is_swept:
            return regret
        listable = np.where(np.isfinite(self.lessons.grid.regret).any(axis=0), regret, np.nan)
        return listable - np.nanmin(listable, axis=1, keepdims=True)

    def recommended(self) -> Floats:
        return _first_tried(self.left_out.regret[:, self.lessons.candidates], self.predicted)

    def by_rules(self) -> Floats:
        scores = np.full((len(self.left_out.shapes), len(self.lessons.candidates)), np.inf)
        for row, shape in enumerate(self.left_out.shapes.values):
            ranked = next(leaf.ranked for leaf in self.lessons.leaves if leaf.covers(shape))
            scores[row, ranked] = np.arange(len(ranked))
        return _first_tried(self.left_out.regret[:, self.lessons.candidates], scores)

    def by_function(self) -> Floats:
        formula, lessons = self.lessons.formula, self.lessons
        if formula is None:
            return self.by_rules()
        regret = self.left_out.regret[:, lessons.candidates[formula.candidates]]
        return _first_tried(regret, formula.log_time(self.left_out.shapes.values).astype(float))

    def nearest_winner(self) -> Floats:
        known = self.lessons.grid
        nearest = self.left_out.shapes.distances(known.shapes).argmin(axis=1)
        return _first_tried(self.left_out.regret, np.nan_to_num(known.log_time[nearest], nan=np.inf))

    def by_values(self) -> Floats:
        regret = self._listable_regret[:, within(self.lessons.kept, self.left_out.configs.codes)]
        return np.fmin.reduce(regret, axis=1)

    def by_budget(self, sizes: list[int]) -> Floats:
        """Shapes x sizes. Where a shape tried none of a list, the list runs on to the first that it tried."""
        ranked = self._listable_regret[:, self.lessons.ranking]
        first = _first_tried(ranked, np.arange(ranked.shape[1], dtype=float)[None])
        best = np.fmin.accumulate(ranked, axis=1)[:, np.minimum(sizes, ranked.shape[1]) - 1]
        best = np.where(np.isnan(best), first[:, None], best)
        # A list that holds the shape's recommendation does no worse than that, whether or not the shape tried it.
        place = np.argsort(self.lessons.ranked_candidates)[self.predicted.argmin(axis=1)]
        return np.where(place[:, None] < sizes, np.fmin(best, self.recommended()[:, None]), best)


class Validation:
    def __init__(self, grid: Grid, coverage: float) -> None:
        self.grid, self.coverage = grid, coverage
        judged = _judges(grid, coverage)
        # Shapes come sorted, so taking every eighth spreads each fold over the range.
        groups = [judged[start::FOLDS] for start in range(min(FOLDS, len(judged)))]
        self.folds = [_fold(grid, evenly(group, MOST_JUDGED), coverage) for group in groups]

    def losses(self, measure: Callable[[Fold], Floats]) -> Floats:
        """One row per shape left out on which the measure found anything that was tried."""
        losses = np.expm1(np.concatenate([measure(fold) for fold in self.folds] or [np.empty(0)]))
        return losses[np.isfinite(losses).all(axis=tuple(range(1, losses.ndim)))]

    def mean(self, measure: Callable[[Fold], Floats]) -> float | None:
        losses = self.losses(measure)
        return float(losses.mean()) if len(losses) else None

    def promise(self, measure: Callable[[Fold], Floats]) -> float | None:
        """The mean loss of one choice per shape, against a best that the log may not have found."""
        loss = self.mean(measure)
        return None if loss is None else loss + (1 + loss) * self.unfound

    @cached_property
    def unfound(self) -> float:
        """The true best's lead over the best that was tried: by the jackknife, that one's lead over the next.

        Robson and Whitlock, Biometrika 51, 1964.
        """
        runners_up = np.partition(self.grid.regret[self.grid.compared], 1, axis=1)[:, 1]
        return float(np.expm1(np.minimum(runners_up, FAILED)).mean()) * (1 - self.coverage)


def _judges(grid: Grid, coverage: float) -> Indices:
    """The shapes that ran enough of what the others would advise. Elsewhere, a stand-in's loss would be measured."""
    tried = np.isfinite(grid.regret)
    shared = (tried & (tried.sum(axis=0) > 1)).sum(axis=1)
    least = max(2, THIN * shared.max()) if coverage >= SPARSE else 2
    return np.flatnonzero(grid.compared & (shared >= least) & (grid.compared.sum() > 1))


def _fold(grid: Grid, left_out: Indices, coverage: float) -> Fold:
    rest = np.setdiff1d(np.arange(len(grid.shapes)), left_out)
    return Fold(Lessons(grid.of_shapes(rest)), grid.of_shapes(left_out), coverage >= EXHAUSTIVE)


def _first_tried(regret: Floats, scores: Floats) -> Floats:
    """The regret of the best-scored configuration, among those that the shape tried."""
    choice = np.where(np.isnan(regret), np.inf, np.minimum(scores, 1e9)).argmin(axis=1)
    return regret[np.arange(len(regret)), choice]
