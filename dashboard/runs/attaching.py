"""Which of a run's profiles belong to which shape and configuration. The user says so; time never decides."""

from typing import Any

from attribution.hardware.inputs import Attachment
from attribution.readers.counters.parts import capture_of, join_parts
from attribution.records.errors import InputError
from attribution.records.launch_table import LaunchTable
from attribution.records.messages import Message
from attribution.records.profile import Profile
from attribution.text.strings import stem_of
from dashboard.runs.addresses import shape_at
from dashboard.runs.models import Report
from dashboard.runs.options import answers_of
from dashboard.runs.reading import ReadFile, records_of


def attachments_of(report: Report, files: list[ReadFile]) -> list[Attachment]:
    tables = {stem_of(read.file.path): read.record for read in files if isinstance(read.record, LaunchTable)}
    answers = {read.file.path: answers_of(read.file).attach for read in files}
    # The files of one capture are one profile, attached through any of them.
    captures = {name: capture_of(name, held.format) for name, held in records_of(files) if isinstance(held, Profile)}
    by_capture: dict[object, Any] = {
        capture: answers[name] for name, capture in captures.items() if capture and answers[name]
    }
    attachments = []
    for name, record in join_parts(records_of(files)):
        if not isinstance(record, Profile) or not (attach := answers.get(name) or by_capture.get(captures[name])):
            continue
        table = _table_for(name, tables) if attach.role == "table" else None
        shape = shape_at(report, attach.workload) if attach.workload else None
        key = shape.key if shape else attach.workload
        attachments.append(Attachment(record, attach.role, attach.shape, key, attach.profiled or attach.config, table))
    return attachments


def _table_for(name: str, tables: dict[str, LaunchTable]) -> LaunchTable:
    if len(tables) == 1:
        return next(iter(tables.values()))
    if stem_of(name) not in tables:
        raise InputError(Message("intake.no_launch_table", file=name, stem=stem_of(name)))
    return tables[stem_of(name)]
