"""The manual of a tuning run, after some of its shapes were run again."""

from collections.abc import Iterator
from datetime import UTC, datetime

from attribution.records.messages import Text, listing, say, variant
from dashboard.catalog.lookup import Catalog
from dashboard.knowledge.shape_results import grouped
from dashboard.manuals.advice import Advice, Advised
from dashboard.manuals.citations import RERUN
from dashboard.manuals.drafting.retrospective import RetrospectiveWriter
from dashboard.manuals.drafting.writer import Blocks, bullets, code
from dashboard.manuals.evidence.retrospective import MOST_ROWS, config_table
from dashboard.manuals.markup import Reference
from dashboard.reports.tables import escape
from dashboard.runs.models import Report

AS_THOROUGH = 0.5  # of the trials
MOST_WARNINGS = 10


class UpdatedWriter(RetrospectiveWriter):
    def __init__(self, report: Report, reruns: list[Report]) -> None:
        super().__init__(report)
        self._advice = advice = Advice(report, reruns, Catalog.of(report.team_id))
        self._reruns = grouped(reversed(advice.rerun), lambda result: result.source)
        self._again = dict.fromkeys(result.shape.place for result in reversed(advice.rerun))
        self._titles = {one.id: one.run.title for one in reruns}
        now = {result.position: advice.by_place[result.shape.place].standing.best for result in advice.drafted}
        self.standing = [
            detail
            for position, detail in enumerate(self.details)
            if (best := now[position]) and detail.best and best.params == detail.best.params
        ]

    def is_outdone_by(self, rerun: Report) -> bool:
        """Whether that run has all of its shapes, or is about something else altogether."""
        own = {result.shape.place for result in self._advice.rerun if result.source.report == rerun}
        has_all = own >= {result.shape.place for result in self._advice.drafted}
        return not own or (has_all and rerun.trial_count >= AS_THOROUGH * self.report.trial_count)

    def sections(self) -> dict[str, Blocks]:
        sections = super().sections()
        sections[""] = [*sections[""], say("manual.updated", count=len(self._again), origin=escape(self.origin))]
        for heading in (say("manual.guide"), say("manual.space")) if self._guides else ():
            sections[heading] = [say("manual.before_reruns"), *sections[heading]]
        if not self.standing:
            del sections[say("manual.not_to_undo")]
        return sections | {say("manual.reruns"): self._rerun_evidence()}

    def _decision(self) -> Iterator[str]:
        yield from [bullets(self._choices()), self._table()]
        again = [self._advice.by_place[place] for place in self._again]
        yield bullets([line for advised in again for line in self._changes(advised)][:MOST_WARNINGS])
        yield from self._baseline()

    def _choices(self) -> Iterator[str]:
        yield say("manual.use_updated")
        yield from list(super()._choices())[1:]

    def _table(self) -> str:
        """The shapes that were run again come first."""
        places = dict.fromkeys([*self._again, *(result.shape.place for result in reversed(self._advice.drafted))])
        advised = [self._advice.by_place[place] for place in places]
        rows = [(one, best) for one in advised if (best := one.standing.best)][:MOST_ROWS]
        times = [
            best.result.source.timing.show(best.time_us) if one.params == best.params else "" for one, best in rows
        ]
        origins = [best.result.source for _, best in rows]
        before = {say("column.shape"): [self._name(one) for one, _ in rows]}
        after = {
            say("column.time"): [time.replace(" ", "\N{NO-BREAK SPACE}") for time in times],
            say("manual.from_rerun"): [self._titles[one.report.id] if one in self._reruns else "" for one in origins],
        }
        table = config_table(before, [one.params or {} for one, _ in rows], after).markdown() if rows else ""
        cut = say("caption.first_shapes", shown=MOST_ROWS, total=len(advised)) if len(advised) > MOST_ROWS else ""
        return "\n\n".join(filter(None, [table, cut]))

    def _changes(self, advised: Advised) -> Iterator[str]:
        shape, (best, warning) = code(self._name(advised)), advised.standing
        if warning:
            yield say("manual.on_shape", shape=shape, text=escape(warning))
        if best is None:
            yield say("manual.nothing_runs", shape=shape)

    def _name(self, advised: Advised) -> str:
        shape = advised.newest.shape
        scope = [shape.scope.operator, shape.dtype, shape.device] if len(self._advice.guides) > 1 else []
        return " · ".join(filter(None, [shape.label, *scope])) or say("headline.all_trials")

    def _rerun_evidence(self) -> Iterator[str]:
        for source, results in self._reruns.items():
            report, date = source.report, f"{datetime.fromtimestamp(results[-1].stamp, UTC):%Y-%m-%d}"
            values = {"title": escape(self._titles[report.id]), "toolchain": escape(report.toolchain_label)}
            yield say(variant("manual.rerun", toolchain=source.tools), date=date, **values)
            yield str(Reference(RERUN, report.id))

    def _facts(self) -> dict[str, Text]:
        reports = [source.report for source in self._reruns]
        named = [" · ".join(filter(None, [self._titles[one.id], one.toolchain_label])) for one in reports]
        return super()._facts() | {"reruns": listing(named)}
