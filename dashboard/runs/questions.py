"""What a run's job stopped to ask, or refused."""

from attribution.journey.iterations import QUESTION
from attribution.records.messages import sentences_of
from dashboard.jobs.models import Job
from dashboard.jobs.queue import latest_job
from dashboard.runs.models import Run


def asks_for_iterations(job: Job | None) -> bool:
    return job is not None and job.state == Job.State.FAILED and QUESTION in sentences_of(job.error)


def is_refused(run: Run) -> bool:
    """Its files were read, but its options do not fit them, and it never had a report: there is nothing to keep."""
    job = latest_job(run.id)
    if job is None or job.state != Job.State.FAILED or asks_for_iterations(job):
        return False
    return not job.error.code.startswith("job.") and not run.reports.exists()
