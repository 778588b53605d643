"""A report's files are written before its row. Its id follows from the attempt, so that stray ones can be found."""

import shutil
from typing import Any
from uuid import uuid5

from dashboard.jobs.models import Job
from dashboard.runs.models import Report


def reports_tried(job: Job) -> list[Report]:
    """Unsaved, with the latest attempt's last."""
    return [Report(id=uuid5(job.id, str(attempt))) for attempt in range(job.attempt + 1)]


def discard_unpublished(job: Job, **_: Any) -> None:
    """What an attempt left that failed, was killed or cancelled, or whose run was deleted meanwhile."""
    for report in reports_tried(job):
        if report.folder.exists() and not Report.objects.filter(id=report.id).exists():
            shutil.rmtree(report.folder, ignore_errors=True)
