"""What gives a configuration's time: a command or a function. Only the user's own terminal or Python gets here."""

import inspect
import signal
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Protocol

from attribution.measuring.printed import TimeReader, last_line
from attribution.measuring.processes import Finished, run_program
from attribution.measuring.template import Template
from attribution.records.errors import InputError, os_problem
from attribution.records.messages import Message
from attribution.records.units import US_PER_S
from attribution.records.values import Config

Command = str | Sequence[str]


class Benchmark(Protocol):
    names: set[str]  # of the values that reach it
    recipe: list[Any]  # differs between benchmarks whose times must not be mixed
    programs: list[str]

    def check(self, values: Config) -> None: ...

    def shown(self, values: Config) -> str | None: ...

    def time_us(self, values: Config) -> float | Message:
        """Or why it failed."""


class CommandBenchmark:
    def __init__(
        self,
        run: Template,
        build: Template | None,
        reader: TimeReader | None,
        timeout_s: float,
        environment: Mapping[str, str],
    ) -> None:
        """With no `reader`, the time is how long the command takes."""
        self._run, self._build, self._reader = run, build, reader
        self._timeout_s, self._environment = timeout_s, environment
        self._templates, self._built = [one for one in (build, run) if one], ""
        self.names = {name for one in self._templates for name in one.names}
        self.programs = [one.program for one in self._templates]
        self.recipe = [*(one.words for one in self._templates), reader and str(reader.pattern)]

    def check(self, values: Config) -> None:
        for template in self._templates:
            template.check(values)

    def shown(self, values: Config) -> str:
        return " && ".join(str(template.fill(values)) for template in self._templates)

    def time_us(self, values: Config) -> float | Message:
        if self._build and self._built != (wanted := str(self._build.fill(values))):
            self._built = ""
            if isinstance(built := self._finish(self._build, values), Message):
                return Message("measure.build_failed", cause=built)
            self._built = wanted
        if isinstance(finished := self._finish(self._run, values), Message):
            return finished
        return self._reader.time_us(finished.output, finished.errors) if self._reader else finished.seconds * US_PER_S

    def _finish(self, template: Template, values: Config) -> Finished | Message:
        command = template.fill(values)
        try:
            finished = run_program(command, self._environment, self._timeout_s)
        except (OSError, ValueError) as error:
            cause = os_problem(error) if isinstance(error, OSError) else str(error)
            return Message("measure.cannot_start", program=command.arguments[0], cause=cause)
        if finished.status is None:
            return Message("measure.timed_out", seconds=self._timeout_s)
        if finished.status < 0:
            return Message("measure.killed", signal=signal.strsignal(-finished.status))
        if finished.status == 0:
            return finished
        said = _complaint(finished.errors) or _complaint(finished.output)
        return Message.literal(said) if said else Message("measure.exit_status", status=finished.status)


class FunctionBenchmark:
    """It gets the values that it has keywords for. With `**`, those are all of `usual`."""

    def __init__(self, function: Callable[..., Any], known: Collection[str], usual: Collection[str]) -> None:
        parameters = inspect.signature(function).parameters
        takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
        self._function = function
        self._keywords = [name for name in known if name in parameters or (takes_any and name in usual)]
        self.names = set(self._keywords)
        self.recipe = [getattr(function, "__qualname__", type(function).__qualname__)]
        self.programs = list[str]()
        try:
            inspect.signature(function).bind(**dict.fromkeys(self.names))
        except TypeError as error:
            raise InputError(Message("measure.bad_function", names=list(known), cause=str(error))) from error

    def check(self, values: Config) -> None:
        """A function takes any value."""

    def shown(self, values: Config) -> None:
        return None

    def time_us(self, values: Config) -> float | Message:
        try:
            given = self._function(**{name: values.get(name) for name in self._keywords})
        except Exception as error:
            return Message.literal(f"{type(error).__name__}: {error}")
        try:
            return float(given)
        except (TypeError, ValueError):
            return Message("measure.not_a_time", given=repr(given))


def _complaint(text: str) -> str:
    """A compiler ends with a summary, so its last line that names an error says more."""
    named = [line for line in text.splitlines() if "error:" in line.lower()]
    return last_line(named[-1] if named else text)
