"""`measure`: runs the user's benchmark until the split is settled."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from attribution.measuring.benchmarks import Benchmark, Command, CommandBenchmark, FunctionBenchmark
from attribution.measuring.machine import Machine, this_machine
from attribution.measuring.printed import TimeReader
from attribution.measuring.rehearsal import rehearse
from attribution.measuring.run_file import RunFile, signature_of
from attribution.measuring.runs import Key
from attribution.measuring.session import Session, Subject
from attribution.measuring.template import Template
from attribution.readers.files import Given
from attribution.readers.source import Source
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.trials import LABELS
from attribution.records.typed import TypedConfig, as_config
from attribution.retrospective.build import report_of
from attribution.retrospective.measured import barred_in, runs_in
from attribution.retrospective.options import ReportKeywords, RunOptions, restated
from attribution.retrospective.subjects import Agenda, agenda_of_log, agenda_of_pair
from attribution.retrospective.tuning import TuningRun
from retrotune.environment import users_environment
from retrotune.functions import public, run_of
from retrotune.results.measurement import Ending, MeasureResult, RehearsalResult, progress_line
from retrotune.sources import FilePath, Logs, all_given, path_of
from retrotune.threads import users_blas_threads

USUAL_BUDGET, USUAL_TIMEOUT_S = 64, 600  # for each shape; for each start of a command
UNSAVED = "measured.csv"


@public(ReportKeywords)
def measure(
    source: Logs | None = None,
    *,
    run: Command | Callable[..., float],
    target: TypedConfig | None = None,
    for_: TypedConfig | None = None,
    out: FilePath | None = None,
    budget: int | None = None,
    minutes: float | None = None,
    warm_up: int = 0,
    build: Command | None = None,
    pattern: str | None = None,
    run_unit: str | None = None,
    wall: bool = False,
    timeout: float | None = None,
    dry_run: bool = False,
    progress: Callable[[str], None] | None = None,
    **options: Unpack[ReportKeywords],
) -> MeasureResult | RehearsalResult:
    """Time the baseline, the best and their mixes until it is settled which parameter bought how much.

    `run` is a function that takes the sizes and parameters as keywords and returns microseconds, or a command with
    `{name}` in it. With no `source`, give `baseline` and `target`. Runs are appended to `out`, and the same call
    resumes from it. `progress` gets a line after each run. The rest is as in `retrotune measure --help`.
    """
    _check_amounts(budget=(budget, 2), minutes=(minutes, 0), timeout=(timeout, 0.001), warm_up=(warm_up, 0))
    stated, only, path = restated(RunOptions(), options), as_config(for_), None if out is None else path_of(out)
    logs = [one for one in (all_given(source) if source is not None else []) if not _is_same_file(one, path)]
    if logs:
        agenda = agenda_of_log(run_of(logs, options), only, as_config(target))
    else:
        agenda = agenda_of_pair(stated, as_config(target))
    how = {"build": build, "pattern": pattern, "run_unit": run_unit, "wall": wall, "timeout": timeout}
    benchmark = _benchmark(agenda, run, how)
    machine = this_machine(benchmark.programs, stated.read.device, stated.toolchain)
    agenda.require_device(machine.gpu)
    with ExitStack() as stack:
        path = path or Path(stack.enter_context(TemporaryDirectory())) / UNSAVED
        file = RunFile(path, agenda.workload, agenda.params, signature_of(benchmark.recipe, machine))
        session = Session(agenda.subjects, int(budget or USUAL_BUDGET * len(agenda.subjects)), file.count, int(warm_up))

        def whole() -> TuningRun:
            return run_of([*logs, path], options)

        session.barred = lambda subject: _barred(whole(), subject)
        _resume(session, file, options)
        if dry_run:
            return RehearsalResult([(turn, benchmark.shown(turn.values)) for turn in rehearse(session)])
        stack.enter_context(closing(file)).open()
        ending = _run_all(session, benchmark, file, machine, math.inf if minutes is None else minutes * 60, progress)
        if not file.has_trials:
            raise InputError(Message("measure.nothing_timed"))
        tuning = whole()
        title = ", ".join(one.name for one in logs or [path])
        return MeasureResult(report_of(tuning, only if logs else None), tuning, title, file.count, ending)


def _check_amounts(**amounts: tuple[object, float]) -> None:
    for name, (given, least) in amounts.items():
        if given is not None and not (isinstance(given, Real) and least <= float(given) < math.inf):
            raise InputError(Message("measure.bad_amount", name=name.replace("_", "-"), least=least, given=repr(given)))


def _is_same_file(given: Given, path: Path | None) -> bool:
    """`measure *.csv` names its own output the second time."""
    return isinstance(given, Path) and path is not None and given.resolve() == path.resolve()


def _benchmark(agenda: Agenda, run: Command | Callable[..., float], how: Mapping[str, Any]) -> Benchmark:
    benchmark: Benchmark
    if callable(run):
        for name in (name for name, given in how.items() if given):
            raise InputError(Message("measure.only_commands", name=name))
        usual = [name for name in agenda.known if name not in LABELS or name in agenda.params or agenda.varies(name)]
        benchmark = FunctionBenchmark(run, agenda.known, usual)
    else:
        if how["wall"] and how["pattern"]:
            raise InputError(Message("measure.wall_and_pattern"))
        build = Template(how["build"], agenda.known) if how["build"] else None
        reader = None if how["wall"] else TimeReader(how["pattern"], how["run_unit"])
        timeout_s = how["timeout"] or USUAL_TIMEOUT_S
        benchmark = CommandBenchmark(Template(run, agenda.known), build, reader, timeout_s, users_environment())
    agenda.require_passed(benchmark.names)
    for subject in agenda.subjects:
        for config in (subject.question.baseline, subject.question.target):
            benchmark.check(subject.values | config)
    return benchmark


def _resume(session: Session, file: RunFile, options: Mapping[str, Any]) -> None:
    """The file is read alone, so that its times are as they were taken."""
    if not file.has_trials:
        return
    earlier = run_of([Source(file.path.name, file.earlier)], {})
    for subject in session.subjects:
        named = {name: value for name, value in subject.values.items() if name in file.workload}
        own = [replace(one, trials=earlier.merged) for one in earlier.timing.logged]
        rows = [row for one in own if one.is_called(named) for row in one.trial_rows.tolist()]
        subject.runs = runs_in(earlier.merged, rows)
        if subject.runs and len(session.subjects) == 1:
            subject.question = replace(subject.question, barred=session.barred(subject))


def _barred(whole: TuningRun, subject: Subject) -> frozenset[Key]:
    own = (one.index for one in whole.timing.logged if one.is_called(subject.values))
    return subject.question.barred.union(*(barred_in(whole, index) for index in own))


def _run_all(
    session: Session,
    benchmark: Benchmark,
    file: RunFile,
    machine: Machine,
    seconds: float,
    progress: Callable[[str], None] | None,
) -> Ending:
    deadline = time.monotonic() + seconds
    try:
        while turn := session.next_turn():
            if time.monotonic() >= deadline:
                return "minutes"
            with users_blas_threads():
                outcome = benchmark.time_us(turn.values)
            file.append(turn.subject.values, session.record(turn, outcome), machine)
            session.review(turn.subject)
            if progress:
                progress(progress_line(session, turn.subject))
    except KeyboardInterrupt:
        return "interrupted"
    return "settled" if session.is_settled else "budget"
