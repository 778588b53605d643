"""The public functions. The commands of the same names call them, and each imports only what it needs."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Mapping
from functools import partial, wraps
from numbers import Integral
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, Unpack

from attribution.readers.files import Given, Records, names_of, read_records
from attribution.readers.mapping.questions import guess_note
from attribution.records.errors import AmbiguousInput, GuessWarning, InputError, LeftOutWarning, about_file
from attribution.records.messages import Message, say
from attribution.records.profile import Profile
from attribution.records.toolchain import parse_toolchain
from attribution.records.typed import TypedConfig, as_config
from attribution.retrospective.options import (
    JourneyKeywords,
    ModelKeywords,
    ReportKeywords,
    RunKeywords,
    RunOptions,
    options_in,
    restated,
)
from retrotune.sources import FilePath, Logs, Tabular, all_given, one_given, path_of
from retrotune.threads import one_blas_thread, processes_to_use

if TYPE_CHECKING:
    from attribution.retrospective.tuning import Background, TuningRun
    from retrotune.results.analysis import AnalysisResult
    from retrotune.results.comparison import ComparisonResult
    from retrotune.results.guidance import RecommendationResult, ShrinkResult
    from retrotune.results.prediction import PredictionResult
    from retrotune.results.run_comparison import RunComparisonResult
    from retrotune.results.transfer import TransferResult

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def public(keywords: type) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """What the public functions share. It spells `**options` out, for help() and to refuse any other keyword."""

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        *own, _ = inspect.signature(function).parameters.values()
        named = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in options_in(keywords)]
        signature = inspect.signature(function).replace(parameters=[*own, *named])

        @wraps(function)
        def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
            signature.bind(*args, **kwargs)
            try:
                with one_blas_thread():
                    return function(*args, **kwargs)
            except AmbiguousInput as question:
                keywords = ", ".join(f"{name}={value!r}" for name, value in question.proposal.items())
                choices = say("command.keyword_choices", option=question.option, choices=str(question.choices))
                question.add_note(say("table.settle", options=keywords) if keywords else choices)
                raise

        vars(checked)["__signature__"] = signature
        return checked

    return decorate


@public(ReportKeywords)
def analyze(
    source: Logs,
    *,
    for_: TypedConfig | None = None,
    before: FilePath | None = None,
    after: FilePath | None = None,
    counters: FilePath | None = None,
    configs: FilePath | None = None,
    ceilings: FilePath | None = None,
    **options: Unpack[ReportKeywords],
) -> AnalysisResult:
    """Say how much each parameter contributed, and why.

    `source` is a path, a DataFrame or an Optuna study; a list of them is one run. `baseline` is the configuration
    before tuning, and `for_` picks one shape. Every keyword is the option of that name in `retrotune analyze --help`.
    """
    from attribution.retrospective.build import report_of
    from attribution.retrospective.profiles import attachments_at, ceilings_at
    from attribution.retrospective.tuning import Background
    from retrotune.results.analysis import AnalysisResult

    only = as_config(for_)
    profiles = [None if path is None else path_of(path) for path in (before, after, counters, configs)]
    peaks = [ceilings_at(path_of(ceilings))] if ceilings else []
    attachments = attachments_at(only, *profiles, device=options.get("device"))
    given, background = all_given(source), Background(attachments=attachments, ceilings=peaks)
    run = run_of(given, options, background)
    report = report_of(run, only, processes=processes_to_use())
    return AnalysisResult(report, run, ", ".join(one.name for one in given))


@public(ModelKeywords)
def predict(source: Logs, configs: Tabular | Mapping[str, Any], **options: Unpack[ModelKeywords]) -> PredictionResult:
    """Estimate the time of configurations that were not run.

    `configs` is a CSV file, a DataFrame or dicts, each with the shape's sizes and the parameters.
    """
    from attribution.retrospective.predictions import predictions_of
    from retrotune.results.prediction import PredictionResult

    table, run = one_given(configs), run_of(all_given(source), options)
    return PredictionResult(predictions_of(run, table), run.trials)


@public(ModelKeywords)
def recommend(source: Logs, for_: TypedConfig | None = None, **options: Unpack[ModelKeywords]) -> RecommendationResult:
    """Pick a configuration for the shape `for_`, which may also name an operator, dtype or device."""
    from attribution.retrospective.guidance import recommendation_of
    from retrotune.results.guidance import RecommendationResult

    wanted = as_config(for_)
    return RecommendationResult(*recommendation_of(run_of(all_given(source), options), wanted))


@public(ModelKeywords)
def shrink(
    source: Logs,
    budget: int | None = None,
    *,
    for_: TypedConfig | None = None,
    new_device: str | None = None,
    **options: Unpack[ModelKeywords],
) -> ShrinkResult:
    """Cut the search space to at most `budget` configurations, and say what that costs.

    `for_` picks one operator, dtype or device, where the logs hold several. With `new_device`, the name of one that no
    log was tuned on, it is what to try there first.
    """
    from attribution.retrospective.guidance import guide_of
    from retrotune.results.guidance import ShrinkResult

    if budget is not None and not (isinstance(budget, Integral) and budget > 0):
        raise InputError(Message("run.bad_budget", budget=repr(budget)))
    if new_device is not None and not (isinstance(new_device, str) and new_device.strip()):
        raise InputError(Message("transfer.no_name"))
    wanted, run, budget = as_config(for_), run_of(all_given(source), options), budget and int(budget)
    if new_device is None:
        return ShrinkResult(guide_of(run, wanted, budget))
    from attribution.retrospective.across_devices import for_new_device
    from retrotune.results.transfer import NewDeviceResult

    return NewDeviceResult(for_new_device(run, wanted, new_device, budget), new_device, budget)


@public(ModelKeywords)
def transfer(source: Logs, for_: TypedConfig | None = None, **options: Unpack[ModelKeywords]) -> TransferResult:
    """Say what carries between the devices of these logs: each one's best on the others, and what can be fixed.

    `for_` picks one shape, operator or dtype.
    """
    from attribution.retrospective.across_devices import across_devices
    from retrotune.results.transfer import TransferResult

    wanted = as_config(for_)
    return TransferResult(across_devices(run_of(all_given(source), options), wanted))


@public(RunKeywords)
def compare(
    *steps: Logs,
    latency: Tabular | None = None,
    old_toolchain: str | Mapping[str, str] | None = None,
    only_shared: bool = False,
    **options: Unpack[RunKeywords],
) -> ComparisonResult | RunComparisonResult:
    """Compare two tuners' logs, old and then new, or the steps of a whole model.

    A step is a profile or a folder; one table or DataFrame of steps also serves. `latency` has rows of a step's name
    and its unprofiled milliseconds. `fail_over="5%"` and `target` set `passed`. `toolchain` is the new log's.
    With `only_shared`, the new log may lack shapes of the old one and still pass.
    """
    from attribution.retrospective.steps import are_logs, as_steps, journey_of, read_each
    from retrotune.results.comparison import ComparisonResult

    stated, given = restated(RunOptions(), options), all_given(steps[0] if len(steps) == 1 else steps)
    by_step = read_each(given, stated.read, processes_to_use())
    named = {**options, "latency": latency, "old_toolchain": old_toolchain, "only_shared": only_shared or None}
    if are_logs(by_step):
        _refuse_others(
            named, [*options_in(ReportKeywords), "fail_over", "old_toolchain", "only_shared"], "compare.only_for_steps"
        )
        return _compare_logs(given, by_step, stated, old_toolchain or "", only_shared)
    _refuse_others(named, [*options_in(JourneyKeywords), "latency"], "compare.only_for_logs")
    records, step_of_file = as_steps(given, by_step, None if latency is None else one_given(latency), stated.read)
    journey = journey_of(records, stated.with_steps(step_of_file))
    if stated.journey.fail_over is not None and len(journey.summary.steps) < 2:
        raise InputError(Message("run.gate_on_one_step", file=names_of(given)[0]))
    return ComparisonResult(journey)


def _refuse_others(named: Mapping[str, Any], known: list[str], code: str) -> None:
    if others := [name for name, value in named.items() if name not in known and value is not None]:
        raise InputError(Message(code, name=others[0].replace("_", "-")))


def _compare_logs(
    given: list[Given],
    records: list[Records],
    stated: RunOptions,
    old_toolchain: str | Mapping[str, str],
    only_shared: bool,
) -> RunComparisonResult:
    from attribution.comparison.logs import comparer_of
    from retrotune.results.run_comparison import RunComparisonResult

    return RunComparisonResult(
        comparer_of(given, records, stated, parse_toolchain(old_toolchain)), stated.journey.fail_over, only_shared
    )


def run_of(given: list[Given], options: Mapping[str, Any], background: Background | None = None) -> TuningRun:
    from attribution.retrospective.tuning import load_run

    stated, read = restated(RunOptions(), options), partial(read_records, given)
    records = read(stated.read)
    run = load_run(records, read, stated, background)
    if unused := [applied.ruling.where for applied in run.timing.rulings if not applied.trials]:
        raise InputError(about_file(run.files, Message("suspect.no_such_trial", where=unused[0])))
    if guessed := run.merged.provenance.guessed:
        warnings.warn(GuessWarning(guess_note(guessed)), stacklevel=4)
    for name in (name for name, record in records if isinstance(record, Profile)):
        warnings.warn(LeftOutWarning(Message("run.profile_left_out", file=name)), stacklevel=4)
    return run
