import time
import uuid
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from attribution.records.messages import Message
from dashboard.api.schemas import status_of
from dashboard.jobs import queue, runner
from dashboard.jobs.models import Job
from dashboard.runs.intake import create_run
from dashboard.teams.models import Team

LOG = b"block_m,time_us\n16,9\n32,5\n"


@pytest.fixture
def started(team, monkeypatch):
    """The names of the jobs, in the order in which they start."""
    names = []

    def handler(job, progress):
        names.append(job.payload.get("name"))
        return lambda: None

    monkeypatch.setattr(runner, "import_string", lambda path: handler)
    return names


@pytest.fixture
def sent(team, monkeypatch):
    messages = []
    monkeypatch.setattr(queue, "send", messages.append)
    return messages


def ask(team, name="", lane="small"):
    return queue.enqueue("analyse_run", team.id, uuid.uuid4(), lane, name=name)


def later(monkeypatch, seconds):
    then = timezone.now() + timedelta(seconds=seconds)
    monkeypatch.setattr(timezone, "now", lambda: then)


def upload(team, name, content):
    return create_run(team, None, [(name, SimpleUploadedFile(name, content))])


@pytest.mark.parametrize(
    ("name", "size", "lane"),
    [("a.csv", 100, "small"), ("a.csv", 200_000, "medium"), ("a.csv", 1_600_000, "large"), ("a.gz", 200_000, "large")],
)
def test_an_upload_waits_with_those_of_its_size(team, name, size, lane):
    assert queue.latest_job(upload(team, name, bytes(size)).id).lane == lane


def test_a_small_job_is_not_behind_large_ones(team, started):
    for _ in range(3):
        ask(team, "large", "large")
    assert ask(team, "small").place == 1
    runner.work("small")
    assert started == ["small"]


def test_teams_take_turns_and_each_job_knows_its_place(team, started):
    other, third = Team.objects.create(name="B"), Team.objects.create(name="C")
    first, *jobs = [ask(team, f"a{number}") for number in range(4)]
    runner.attempt(first.id)
    jobs += [ask(other, "b1"), ask(other, "b2"), ask(third, "c1")]
    assert [job.place for job in jobs] == [1, 4, 6, 2, 5, 3]
    runner.work("small")
    assert started == ["a0", "a1", "b1", "c1", "a2", "b2", "a3"]


def test_jobs_that_were_put_off_take_turns_too_and_an_interrupted_one_stays_in_front(team, started):
    other, worker = Team.objects.create(name="B"), uuid.uuid4()
    runner._claim(ask(team, "interrupted").id, worker)
    for number in range(3):
        queue.enqueue_later("send_notice", team.id, uuid.uuid4(), "small", timedelta(0), name=f"a{number}")
    queue.give_back(worker)
    queue.sweep()
    ask(other, "b")
    runner.work("small")
    assert started == ["interrupted", "b", "a0", "a1", "a2"]


def test_a_backlog_takes_two_messages_however_long_it_waits(
    team, sent, monkeypatch, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        jobs = [ask(team) for _ in range(20)]
    Job.objects.filter(id=jobs[0].id).update(state="running", due=timezone.now() + timedelta(hours=1))
    later(monkeypatch, 600)
    queue.sweep()
    assert sent == ["small", "small"]


def test_a_line_moves_on_before_the_lease_of_a_dead_process_ends(team, sent, monkeypatch):
    runner._claim(ask(team).id, None)
    ask(team)
    later(monkeypatch, 16)
    queue.sweep()
    assert sent == ["small"]


def test_a_process_hands_on_what_is_left_after_its_shift(team, started, sent, monkeypatch):
    ask(team)
    monkeypatch.setattr(runner, "SHIFT_S", -1)
    runner.work("small")
    assert (started, sent) == ([], ["small"])


def test_a_burst_of_changes_is_followed_by_one_job_but_not_put_off_for_ever(team, started, monkeypatch):
    subject = uuid.uuid4()

    def change_and_work(changes):
        for _ in range(changes):
            queue.enqueue_when_settled("refresh_operator", team.id, subject)
        later(monkeypatch, 1)
        queue.sweep()
        runner.work("medium")
        return len(started)

    assert change_and_work(1) == 1
    assert [change_and_work(changes) for changes in (2, 1, 1, 0, 0)] == [1, 1, 1, 2, 2]
    assert change_and_work(2) == 2
    later(monkeypatch, 120)
    assert change_and_work(1) == 3


def test_clean_stops_use_up_no_attempts(team):
    job, worker = ask(team), uuid.uuid4()
    elsewhere = runner._claim(ask(team).id, uuid.uuid4())
    for _ in range(3):
        assert runner._claim(job.id, worker)
        queue.give_back(worker)
    assert Job.objects.get(id=elsewhere.id).state == "running"
    states = []
    for _ in range(2):
        runner._claim(job.id, worker)
        queue.sweep(all_workers_lost=True)
        states.append(Job.objects.get(id=job.id).state)
    assert states == ["queued", "failed"]


def test_an_editor_cancels_a_waiting_job_and_starts_it_again(team, teammate, viewer, stranger, signed_in, run_jobs):
    upload(team, "first.csv", LOG + b"64,7\n")
    run, client = upload(team, "log.csv", LOG), signed_in(teammate)
    job, page = queue.latest_job(run.id), client.get(run.get_absolute_url()).text
    assert status_of(run)["place"] == 2
    assert "Number 2 in the queue" in page and f"/jobs/{job.id}/cancel/" in page
    assert [signed_in(user).post(f"/jobs/{job.id}/cancel/").status_code for user in (viewer, stranger)] == [403, 404]
    assert (
        "This job was cancelled."
        in client.post(f"/jobs/{job.id}/cancel/", {"next": run.get_absolute_url()}, follow=True).text
    )
    run_jobs()
    assert not run.reports.exists()
    client.post(f"/jobs/{job.id}/retry/")
    run_jobs()
    again = queue.latest_job(run.id)
    assert "can no longer be cancelled" in client.post(f"/jobs/{again.id}/cancel/", follow=True).text
    assert (queue.latest_job(run.id).state, again.lane, run.reports.count()) == ("done", "small", 1)


def test_a_job_that_keeps_pages_true_cannot_be_cancelled(team, owner, signed_in):
    job = queue.enqueue("refresh_operator", team.id, uuid.uuid4())
    signed_in(owner).post(f"/jobs/{job.id}/cancel/")
    assert Job.objects.get().state == "queued"


def test_a_running_job_stops_once_it_is_no_longer_wanted(monkeypatch):
    class Cancelled:
        def update(self, **fields):
            return 0

    monkeypatch.setattr(runner, "HEARTBEAT_S", 0)
    with pytest.raises(runner.Abandoned), runner._heartbeat(Cancelled()) as progress:
        for _ in range(10_000):
            progress(0, Message("job.starting"))
            time.sleep(0.001)
