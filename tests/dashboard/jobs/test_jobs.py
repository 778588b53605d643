import errno
import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from attribution.records.errors import InputError
from attribution.records.messages import Message
from dashboard.jobs import queue, runner
from dashboard.jobs.models import Job


@pytest.fixture
def job_doing(team, monkeypatch, settings):
    """job_doing(work) queues a job that calls work(job); `.commits` lists the attempts that took effect."""

    def queue_job(work=lambda job: None, team=team, lane="small"):
        def handler(job, progress):
            work(job)
            return lambda: queue_job.commits.append(job.attempt)

        settings.JOB_HANDLERS = {"probe": "probe"}
        monkeypatch.setattr(runner, "import_string", lambda path: handler)
        return queue.enqueue("probe", team.id, uuid.uuid4(), lane)

    queue_job.commits = []
    return queue_job


def state_of(job):
    job.refresh_from_db()
    return job.state


def expire_leases():
    Job.objects.update(due=timezone.now() - timedelta(seconds=1))


def test_a_message_that_arrives_twice_takes_effect_once(job_doing):
    job = job_doing()
    runner.attempt(job.id)
    runner.attempt(job.id)
    assert (state_of(job), job_doing.commits) == ("done", [1])


def test_an_attempt_that_lost_its_lease_stores_nothing(job_doing):
    def stall(job):
        if job.attempt == 1:
            expire_leases()
            queue.sweep()
            runner.attempt(job.id)

    job = job_doing(stall)
    runner.attempt(job.id)
    assert (state_of(job), job_doing.commits) == ("done", [2])


def test_a_job_whose_worker_is_lost_twice_fails_and_says_so(job_doing):
    def die(job):
        raise SystemExit

    job, states = job_doing(die), []
    for _ in range(2):
        with pytest.raises(SystemExit):
            runner.attempt(job.id)
        queue.sweep()
        states.append(state_of(job))
        expire_leases()
        queue.sweep()
        states.append(state_of(job))
    assert states == ["running", "queued", "running", "failed"]
    assert "stopped twice" in str(job.error)


def test_the_sweep_sends_a_lost_message_again_but_not_at_every_turn(job_doing, monkeypatch):
    job, sent = job_doing(), []
    monkeypatch.setattr(queue, "send", sent.append)
    expire_leases()
    queue.sweep()
    queue.sweep()
    assert sent == [job.lane]


def test_a_newer_job_replaces_a_waiting_one(job_doing):
    first = job_doing()
    second = queue.enqueue("probe", first.team_id, first.subject)
    assert (state_of(first), state_of(second)) == ("replaced", "queued")


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (InputError(Message("read.nothing", files="log.csv")), "log.csv: there are no trials"),
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
        (MemoryError(), "out of memory"),
        (KeyError("an inner detail"), "internal error (KeyError)"),
    ],
)
def test_a_failed_job_says_why(job_doing, error, said):
    def fail(job):
        raise error

    job = job_doing(fail)
    runner.attempt(job.id)
    assert state_of(job) == "failed"
    assert said in str(job.error)
    assert "inner detail" not in str(job.error)


def test_progress_is_shown_to_the_team_until_the_job_ends(job_doing, owner, viewer, stranger, signed_in):
    job = job_doing()
    url = f"/jobs/{job.id}/"
    assert "Next in the queue" in signed_in(viewer).get(url).text
    assert signed_in(stranger).get(url).status_code == 404
    runner.attempt(job.id)
    assert signed_in(owner).get(url)["HX-Refresh"] == "true"


def test_editors_retry_a_failed_job(job_doing, teammate, viewer, stranger, signed_in):
    job = job_doing()
    Job.objects.update(state="failed")
    url = f"/jobs/{job.id}/retry/"
    assert [signed_in(user).post(url).status_code for user in (viewer, stranger)] == [403, 404]
    assert signed_in(teammate).post(url, {"next": "//elsewhere.invalid/"}).url == "/"
    assert queue.latest_job(job.subject).state == "queued"
