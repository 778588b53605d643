"""One kernel across devices, as stored and shown. A loss of 0.05 is 5% slower than that device's own best."""

from statistics import fmean
from typing import Literal

import msgspec

from attribution.guide.advice import Budget
from attribution.records.identity import scope_label, workload_key
from attribution.records.messages import Message
from attribution.records.values import Config, Value, show_shape
from attribution.timing.noise import TIE

FAR = 0.25
DEFAULT_BUDGET = 16


class Outcome(msgspec.Struct, frozen=True):
    """Of a configuration, or the best of several, on one device."""

    status: Literal["ran", "failed", "not_run"]
    loss: float | None = None

    @property
    def text(self) -> Message:
        return Message("transfer.cell_best" if self.loss == 0 else f"transfer.cell_{self.status}", loss=self.loss)

    @property
    def is_tie(self) -> bool:
        return self.loss is not None and self.loss <= TIE

    @property
    def grade(self) -> Literal["tie", "slow", "far", "unknown"]:
        if self.loss is None:
            return "far" if self.status == "failed" else "unknown"
        return "tie" if self.is_tie else "slow" if self.loss < FAR else "far"


class Carried(msgspec.Struct, frozen=True):
    """A configuration on each of a shape's devices."""

    params: Config
    on: dict[str, Outcome]
    best_on: str | None = None

    @property
    def worst(self) -> tuple[str, float]:
        """Among the devices where it ran."""
        return max(((name, one.loss) for name, one in self.on.items() if one.loss is not None), key=lambda one: one[1])


class ParamAdvice(msgspec.Struct, frozen=True):
    name: str
    advice: Literal["fix", "tune", "unknown"]
    value: Value  # to fix it at; otherwise the least bad one
    loss: float | None  # on the worst device, with that value and all that are fixed; None where no value ran on all
    best_values: dict[str, Value]  # by device

    @property
    def text(self) -> Message:
        return Message(f"transfer.advice_{self.advice}", value=self.value)

    @property
    def reason(self) -> Message:
        if self.advice == "fix":
            return Message("transfer.reason_fix", loss=self.loss)
        code = "transfer.reason_no_value" if self.loss is None else f"transfer.reason_{self.advice}"
        return Message(code, value=self.value, loss=self.loss)


class SharedShape(msgspec.Struct, frozen=True):
    """A shape that was tuned on several devices."""

    shape: Config
    winners: list[Carried]
    portable: Carried | None  # the least loss on its worst device; None where nothing ran on all
    parameters: list[ParamAdvice]

    @property
    def key(self) -> str:
        return workload_key(self.shape)

    @property
    def label(self) -> str:
        return show_shape(self.shape)

    @property
    def devices(self) -> list[str]:
        return list(self.winners[0].on)

    @property
    def copies(self) -> list[Outcome]:
        """Each winner on each other device."""
        return [one for winner in self.winners for device, one in winner.on.items() if device != winner.best_on]

    def named(self, advice: str) -> list[str]:
        return [one.name for one in self.parameters if one.advice == advice]


class FirstTries(msgspec.Struct, frozen=True):
    """What to try on a device that was never tuned."""

    ranked: list[Config]  # most useful first; a budget takes a prefix
    tried: int  # distinct configurations in the logs
    sizes: list[int]
    left_out: dict[str, list[Outcome]]  # by device, for each size: of the list made without that device

    def outcomes(self, size: int) -> dict[str, Outcome]:
        return {device: own[self.sizes.index(size)] for device, own in self.left_out.items()}

    def budget(self, size: int) -> Budget:
        """There is no mean where the whole list failed on a device."""
        outcomes = self.outcomes(size).values()
        losses = [one.loss for one in outcomes if one.loss is not None]
        if not losses or any(one.status == "failed" for one in outcomes):
            return Budget(size, None, None)
        return Budget(size, fmean(losses), max(losses))

    def size_for(self, budget: int | None) -> int:
        return min(budget or DEFAULT_BUDGET, len(self.ranked))


class Portability(msgspec.Struct, frozen=True):
    operator: str | None
    dtype: str | None
    devices: list[str]
    names: list[str]  # of the parameters that all of them have
    shapes: list[SharedShape]
    first_tries: FirstTries
    caveats: list[Message]

    @property
    def title(self) -> Message:
        return scope_label(self.operator, self.dtype, None)

    @property
    def dearest(self) -> SharedShape | None:
        """The shape on which copying costs most."""
        return max(self.shapes, key=lambda shape: max(one.loss or 0 for one in shape.copies), default=None)
