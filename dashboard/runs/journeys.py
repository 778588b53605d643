"""Profiles and tables of steps to a stored journey."""

from attribution.journey.report import SCHEMA_VERSION
from attribution.records.messages import Message
from attribution.retrospective.steps import journey_of
from dashboard.catalog.lookup import device_label, team_devices
from dashboard.jobs.queue import Progress
from dashboard.runs.answer import Answer, figures_of
from dashboard.runs.models import Report
from dashboard.runs.options import options_of, to_json
from dashboard.runs.reading import READING_SHARE, ReadFile, records_of
from dashboard.runs.stored_journey import save_details


def answer_journey(report: Report, files: list[ReadFile], progress: Progress) -> Answer:
    progress(READING_SHARE, Message("job.comparing"))
    stated = options_of(report.run)
    own_devices = team_devices(report.team_id)
    journey = journey_of(records_of(files), stated, own_devices, every_step=True)
    report.kind, report.schema_version = Report.Kind.JOURNEY, SCHEMA_VERSION
    report.headline, report.summary = journey.summary.headline, to_json(journey.summary)
    report.speedup = journey.summary.speedup
    save_details(report, journey)
    named = {getattr(read.record, "device", None) or stated.journey.device or stated.read.device for read in files}
    devices = sorted({device_label(name, own_devices) for name in named if name})
    return Answer(devices, {"devices": figures_of(devices, own_devices)}, [])
