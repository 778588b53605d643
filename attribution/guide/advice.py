"""The guide, the smaller space and the failures, as stored and shown. A loss of 0.05 is 5% slower than the best."""

from typing import Literal

import msgspec

from attribution.models.conditional import Conditional, count_combinations
from attribution.models.conditions import Condition, Quantity, as_ranges
from attribution.models.failures.rules import FailureRule
from attribution.records.identity import scope_label
from attribution.records.messages import Message, paragraph, variant
from attribution.records.values import Config, Value
from attribution.text.figures import number


def loss_text(loss: float | None) -> Message:
    return Message(variant("guide.loss", checked=loss is not None), loss=loss)


class ShapeRule(msgspec.Struct, frozen=True):
    """Rules do not overlap, and together they cover every shape."""

    conditions: list[Condition]
    params: Config
    shape_count: int
    shapes: list[Config]  # the first few behind it
    loss: float | None  # the mean over those that tried it; None where the log holds only winners
    worst_loss: float | None
    tried_on: int | None = None  # how many did; None in a guide of 0.1.0

    @property
    def loss_cell(self) -> Message:
        is_partial = self.tried_on and self.tried_on < self.shape_count
        code = "guide.no_rule_loss" if self.loss is None else variant("guide.rule_loss", partial=is_partial)
        return Message(code, loss=self.loss, tried=self.tried_on, count=self.shape_count)

    @property
    def text(self) -> Message:
        return Message.literal(as_ranges(self.conditions)) or Message("guide.any_shape")


class FormulaRow(msgspec.Struct, frozen=True):
    params: Config
    counts: list[int]  # the tile's m, n and k, the parts of K, and the blocks that share a core
    weights: list[float]  # of launch, output, latency, compute, memory and epilogue


class Formula(msgspec.Struct, frozen=True):
    """Estimates the time of a few configurations on any shape, for the exported function to take the fastest."""

    sides: list[Quantity]  # m, n, k and batch
    cores: int
    overlap: float  # the power in the soft maximum of the components
    rows: list[FormulaRow]


class MapPoint(msgspec.Struct, frozen=True):
    shape: Config
    x: float
    y: float
    rule: int  # index into Guide.rules
    best: Config
    loss: float | None  # of the rule's configuration on this shape


class ShapeMap(msgspec.Struct, frozen=True):
    x_label: str
    y_label: str | None  # None where only one size varies, and y is the rule's number
    points: list[MapPoint]


class KeptValues(msgspec.Struct, frozen=True):
    name: str
    kept: list[Value]
    dropped: list[Value]
    reason: Message
    scale: Literal["linear", "log"] | None = None  # where it is continuous, and `kept` is a few values across a range

    @property
    def fixed(self) -> bool:
        return len(self.kept) == 1 and not self.scale


class Budget(msgspec.Struct, frozen=True):
    """The first `size` of the ranked configurations. Losses are on shapes left out, or None where there were none."""

    size: int
    expected_loss: float | None
    worst_loss: float | None
    cost_s: float | None = None  # of tuning one shape


class SearchSpace(msgspec.Struct, frozen=True):
    tried: int  # distinct configurations in the log
    ranked: list[Config]  # most useful first; a budget takes a prefix
    chosen: Budget
    curve: list[Budget]
    values: list[KeptValues]
    values_loss: float | None  # of searching only that grid, on shapes left out
    constraints: list[FailureRule]
    cost_s: float | None = None  # of tuning one shape over everything tried
    conditionals: list[Conditional] = []  # those that the kept values turn both on and off
    across_devices: bool = False  # the losses are on devices left out

    def loss_text(self, loss: float | None) -> Message:
        code = variant("transfer.loss", checked=loss is not None)
        return Message(code, loss=loss) if self.across_devices else loss_text(loss)

    @property
    def constraint_texts(self) -> list[str]:
        return [*(one.constraint() for one in self.conditionals), *(rule.constraint for rule in self.constraints)]

    @property
    def configs(self) -> list[Config]:
        return self.ranked[: self.chosen.size]

    @property
    def text(self) -> Message:
        chosen, size = self.chosen, self.chosen.size
        if size >= self.tried:
            return Message("guide.search_all", count=size)
        times = number(self.tried / size, 2)
        sentences = [
            Message(
                "guide.search_fewer", size=size, count=self.tried, times=times, loss=loss_text(chosen.expected_loss)
            )
        ]
        if chosen.worst_loss:
            sentences.append(Message("guide.worst", loss=chosen.worst_loss))
        if chosen.cost_s:
            sentences.append(Message("guide.tuning_time", before=self.cost_s, after=chosen.cost_s))
        return paragraph(sentences)

    @property
    def values_size(self) -> int:
        """Combinations of the kept values that can exist, before the rules for failures."""
        return count_combinations({each.name: each.kept or [None] for each in self.values}, self.conditionals)


class Served(msgspec.Struct, frozen=True):
    """Every shape's winner, under the names of vLLM and SGLang."""

    tokens: str  # the size by which a server looks one up
    winners: list[tuple[Config, Config]]  # shapes and configurations
    left_out: list[str]  # parameters that a server's kernel lacks


class Guide(msgspec.Struct, frozen=True):
    """For one operator, data type and device."""

    operator: str | None
    dtype: str | None
    device: str | None
    shape_names: list[str]
    shape_count: int
    rules: list[ShapeRule]
    rules_loss: float | None  # of following the rules, on shapes left out
    recommend_loss: float | None  # of the fitted recommendation, on shapes left out
    nearest_loss: float | None  # of copying the nearest shape's winner, for comparison
    shape_map: ShapeMap | None
    space: SearchSpace
    caveats: list[Message]  # what could not be checked
    formula: Formula | None = None  # what the exported function computes; without it, it follows the rules
    function_loss: float | None = None  # of the exported function, on shapes left out
    served: Served | None = None

    @property
    def title(self) -> Message:
        return scope_label(self.operator, self.dtype, self.device)


class Recommendation(msgspec.Struct, frozen=True):
    params: Config
    expected_loss: float | None
    basis: str  # "measured" on this very shape, or "estimated"
    why: list[Message]
    alternatives: list[Config] = []
    extrapolated: bool = False  # far outside the shapes that the loss was found on
