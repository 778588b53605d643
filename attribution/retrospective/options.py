"""The options that a user can state, declared once for Python, the command line, `push` and the API.

To add one, give it a line below, its help in sentences/options.toml, and the field of RunOptions that it fills.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, TypedDict, get_type_hints

import msgspec
from msgspec.structs import replace

from attribution.journey.options import JourneyOptions
from attribution.readers.options import ReadOptions
from attribution.records.errors import InputError, formula_problem
from attribution.records.messages import Message
from attribution.records.toolchain import Toolchain, parse_toolchain
from attribution.records.typed import TypedConfig, as_config, parse_names
from attribution.records.values import Config, Value, parse_value
from attribution.timing.notes import ACTIONS, Ruling, TimingOptions
from hwmodel.formulas import FormulaError, names_in
from hwmodel.operators import OperatorModel
from hwmodel.tiles import ROLES

Names = str | Sequence[str]
TypedRuling = TypedConfig | tuple[TypedConfig, str]  # which trials, and why: also as "a=1,b=2: the reason"
Rulings = TypedRuling | list[TypedRuling]


class RunOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    """As the dashboard stores them."""

    baseline: Config | None = None
    read: ReadOptions = ReadOptions()  # for every file
    model: OperatorModel = OperatorModel()  # for every operator
    timing: TimingOptions = TimingOptions()
    journey: JourneyOptions = JourneyOptions()
    toolchain: Toolchain = {}

    @property
    def tuned(self) -> list[str]:
        """Columns that other options name as parameters."""
        return [*(self.baseline or {}), *self.model.tile_names]

    def with_steps(self, step_of_file: dict[str, str]) -> "RunOptions":
        return replace(self, journey=replace(self.journey, step_of_file=self.journey.step_of_file | step_of_file))


@dataclass(frozen=True)
class Option:
    field: str  # of RunOptions
    example: str = ""  # an option with neither an example nor choices is a switch
    parse: Callable[[Any], Any] = str  # takes text, or the Python value that the option is annotated with
    choices: tuple[str, ...] = ()
    joined_by: str = ""  # where it may be given several times

    @property
    def is_switch(self) -> bool:
        return not (self.example or self.choices)


def _several(given: Any) -> list[str]:
    return list(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else [str(given)]


def _names(given: Names) -> list[str]:
    return parse_names(given) if isinstance(given, str) else _several(given)


def _roles(given: TypedConfig) -> dict[str, Value]:
    roles = as_config(given)
    if unknown := [role for role in roles.values() if role not in ROLES]:
        raise InputError(Message("options.unknown_role", role=unknown[0], roles=list(ROLES)))
    return roles


def _formula(given: str) -> str:
    try:
        names_in(str(given) or "1")
    except FormulaError as error:
        raise InputError(Message("options.bad_formula", formula=given, cause=formula_problem(error))) from error
    return str(given)


def _rulings(given: Rulings) -> list[Ruling]:
    several = given.splitlines() if isinstance(given, str) else given if isinstance(given, list) else [given]
    return [_ruling(one) for one in several if not isinstance(one, str) or one.strip()]


def _ruling(given: TypedRuling) -> Ruling:
    where, reason = (
        given.partition(": ")[::2] if isinstance(given, str) else given if isinstance(given, tuple) else (given, "")
    )
    if isinstance(where, str) and where.strip() == "all":
        return Ruling({}, str(reason).strip())
    if not (config := as_config(where)):
        raise InputError(Message("options.bad_pairs", text=str(where)))
    return Ruling(config, str(reason).strip())


def _tolerance(given: float | str) -> float:
    tolerance = parse_value(given) if isinstance(given, str) else given
    if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < math.inf):
        raise InputError(Message("options.bad_tolerance", given=str(given)))
    return float(tolerance)


def _by_journey(parser: str, joint: str = ",") -> Callable[[Any], Any]:
    """Imported on use, so that only `compare` waits for it."""
    return lambda given: resolve_name(f"attribution.journey.{parser}")(joint.join(_several(given)))


class CommonKeywords(TypedDict, total=False):
    unit: Annotated[str | None, Option("read.unit", "UNIT")]
    device: Annotated[str | None, Option("read.device", "NAME")]
    guess: Annotated[bool, Option("read.guess", parse=bool)]


class LogKeywords(CommonKeywords, total=False):
    shape: Annotated[Names | None, Option("read.shape", "M,N,K", _names)]
    params: Annotated[Names | None, Option("read.params", "a,b", _names)]
    time: Annotated[str | None, Option("read.time", "COLUMN")]
    direction: Annotated[Literal["lower", "higher"] | None, Option("read.direction", choices=("lower", "higher"))]
    ignore: Annotated[Names | None, Option("read.ignore", "a,b", _names)]
    sizes: Annotated[Names | None, Option("read.sizes", "M,N", _names)]
    set: Annotated[TypedConfig | None, Option("read.set", "M=512", as_config, joined_by=",")]
    operator: Annotated[str | None, Option("read.operator", "NAME")]
    dtype: Annotated[str | None, Option("read.dtype", "NAME")]
    complete: Annotated[bool, Option("read.complete", parse=bool)]


class ModelKeywords(LogKeywords, total=False):
    tiles: Annotated[TypedConfig | None, Option("model.tile_names", "NAME=ROLE,...", _roles)]
    tolerance: Annotated[float | str | None, Option("timing.tolerance", "ERROR", _tolerance)]
    set_aside: Annotated[Rulings | None, Option("timing.set_aside", "'a=1,b=2: why'", _rulings, joined_by="\n")]
    restore: Annotated[Rulings | None, Option("timing.restore", "'a=1,b=2: why'", _rulings, joined_by="\n")]


class ReportKeywords(ModelKeywords, total=False):
    toolchain: Annotated[str | Mapping[str, str] | None, Option("toolchain", "'Triton 3.6'", parse_toolchain)]
    baseline: Annotated[TypedConfig | None, Option("baseline", "a=1,b=2", as_config)]
    flops: Annotated[str | None, Option("model.flops", "FORMULA", _formula)]
    bytes: Annotated[str | None, Option("model.bytes", "FORMULA", _formula)]


class JourneyKeywords(CommonKeywords, total=False):
    iterations: Annotated[
        int | str | Sequence[int] | None, Option("journey.iterations", "16,8", _by_journey("iterations:parse_counts"))
    ]
    target: Annotated[
        Names | None,
        Option("journey.targets", "'latency_ms<=80'", _by_journey("targets:parse_targets", "\n"), joined_by="\n"),
    ]
    fail_over: Annotated[str | None, Option("journey.fail_over", "PERCENT", _by_journey("targets:parse_share"))]


class RunKeywords(ReportKeywords, JourneyKeywords, total=False):
    """All of them: the dashboard learns only from the files which kind of report it makes."""


def options_in(keywords: type) -> dict[str, Option]:
    return {name: hint.__metadata__[0] for name, hint in get_type_hints(keywords, include_extras=True).items()}


OPTIONS = options_in(RunKeywords)


def help_of(name: str) -> Message:
    return Message(f"options.help_{name}", roles=list(ROLES))


def restated(options: RunOptions, given: Mapping[str, Any]) -> RunOptions:
    """`given` is by the options' names. What it leaves out, or gives as None, stays as it was. Rulings add up."""
    fields = msgspec.to_builtins(replace(options, timing=TimingOptions(tolerance=options.timing.tolerance)))
    for name, value in given.items():
        if value is not None:
            section, _, field = OPTIONS[name].field.rpartition(".")
            holder = fields.setdefault(section, {}) if section else fields
            holder[field] = msgspec.to_builtins(_parsed(name, value))
    stated = msgspec.convert(fields, RunOptions)
    timing = replace(options.timing, tolerance=stated.timing.tolerance)
    for action in reversed(ACTIONS):
        for ruling in getattr(stated.timing, action):
            timing = timing.with_ruling(action, ruling)
    return replace(stated, timing=timing)


def _parsed(name: str, given: Any) -> Any:
    option = OPTIONS[name]
    if option.choices and given not in option.choices:
        raise InputError(Message("options.unknown_choice", name=name, given=str(given), choices=option.choices))
    return option.parse(given)
