"""The commands that measure a report's split on the user's own machine, and bring the runs back."""

from django.conf import settings

from attribution.retrospective.report import Summary, WorkloadDetail
from dashboard.reports.next_runs import measure_command
from dashboard.runs.models import Report, RunFile

MOST_FILES = 6


def measuring_commands(report: Report, summary: Summary, detail: WorkloadDetail) -> str | None:
    read = RunFile.objects.filter(run_id=report.run_id, state=RunFile.State.READ)
    files = list(dict.fromkeys(read.values_list("path", flat=True)[: MOST_FILES + 1]))
    command = measure_command(summary, detail, files if len(files) <= MOST_FILES else ["FOLDER"])
    return command and f"{command}\nretrotune push measured.csv --url {settings.SITE_URL} --run {report.run_id}"
