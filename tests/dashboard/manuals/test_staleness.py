import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from attribution.readers.options import ReadOptions
from attribution.retrospective.options import RunOptions
from dashboard.manuals import contradictions, review
from dashboard.manuals.inbox import tasks_of
from dashboard.manuals.staleness import found_stale
from dashboard.runs.deletion import remove_file
from dashboard.runs.intake import add_files, reanalyse
from tests.data import LATER_RUNS
from tests.manuals import BASELINE, TIMES, approved_manual, log, submit

REVERSED = TIMES | {(64, 2): 75}  # now 50% slower than block=64, stages=1


@pytest.fixture
def revision(run, owner, teammate):
    return approved_manual(run, owner, teammate)


def said(revision):
    return "\n".join(map(str, revision.contradictions.all()))


@pytest.mark.parametrize(
    ("newer", "says"),
    [
        (log(REVERSED), "(block=64, stages=2) ran 50% slower than block=64, stages=1"),
        (log(REVERSED, device="NVIDIA H100 80GB HBM3"), "ran 50% slower"),
        (log(TIMES | {(64, 2): None}), "failed: no memory"),
        (
            log({(32, 1): 100, (128, 1): 30, (128, 2): 20}),
            "block=128, stages=2 took 20 µs. The manual's configuration took 40 µs",
        ),
        (log(REVERSED, sizes=[1024, 2048]), "the guide's configuration"),
    ],
)
def test_a_newer_run_that_disagrees_makes_it_stale_and_says_how(revision, make_run, newer, says):
    make_run(newer)
    assert says in said(revision) and revision.is_stale


@pytest.mark.parametrize(
    "newer",
    [
        log(TIMES | {(64, 2): 52}),
        log({config: time * 2 for config, time in TIMES.items()}),
        log(REVERSED, device="A100"),
        log({(32, 1): 100, (64, 1): 50, (32, 2): 80}),
    ],
    ids=["4% off", "all slower alike", "another device", "did not try it"],
)
def test_a_run_that_shows_nothing_against_it_leaves_it_alone(revision, make_run, newer):
    assert make_run(newer).current_report
    assert said(revision) == ""


def test_an_older_run_that_is_analysed_again_is_not_news(make_run, owner, teammate, run_jobs):
    older = make_run(log(REVERSED))
    revision = approved_manual(make_run(log(), baseline=BASELINE), owner, teammate)
    reanalyse(older)
    run_jobs()
    assert not revision.is_stale


def test_a_run_that_came_during_the_review_counts_on_approval(manual, make_run, owner, teammate, run_jobs):
    revision = submit(manual, owner)
    make_run(log(REVERSED))
    review.approve(revision, teammate)
    run_jobs()
    assert "50% slower" in said(revision)


def test_the_flag_reaches_the_author_and_stays_dismissed(revision, make_run, owner, signed_in, run_jobs):
    newer, client = make_run(log(REVERSED)), signed_in(owner)
    assert "Out of date" in client.get(reverse("manuals")).text
    assert [task.action for task in tasks_of(owner.memberships.get())] == ["Update"]
    client.post(reverse("contradiction-dismiss", args=[revision.contradictions.get().id]))
    reanalyse(newer)
    run_jobs()
    assert not revision.is_stale


def test_a_later_step_of_a_journey_that_gives_the_gain_back(make_run, owner, teammate, run_jobs):
    run = make_run(("steps.csv", "step,latency_ms\nstock,100\nfused,50\n"))
    revision = approved_manual(run, owner, teammate)
    add_files(run, [("later.csv", SimpleUploadedFile("upload", b"step,latency_ms\nupgraded,75\n"))])
    run_jobs()
    assert "upgraded" in said(revision) and "ends at fused" in said(revision)


def test_a_run_in_which_everything_fails(make_run, owner, teammate):
    revision = approved_manual(make_run(LATER_RUNS / "failop-old.csv"), owner, teammate)
    make_run(LATER_RUNS / "failop-allfail.csv")
    assert "(block_m=64, block_n=64) failed" in said(revision)


def test_a_manual_follows_the_device_that_its_run_is_given_later(make_run, owner, teammate, signed_in):
    run = make_run(LATER_RUNS / "devop-old.csv")
    revision = approved_manual(run, owner, teammate)
    signed_in(owner).post(reverse("run-device", args=[run.id]), {"device": "H100 SXM"})
    make_run(LATER_RUNS / "devop-new.csv")
    assert not revision.is_stale
    make_run(LATER_RUNS / "devop-new.csv", read=ReadOptions(device="H100 SXM"))
    assert "ran 2.00× slower than block_m=64, block_n=32" in said(revision)


def test_a_late_baseline_does_not_make_an_old_run_the_newer(make_run, owner, teammate, run_jobs):
    old = make_run(LATER_RUNS / "baseop-old.csv")
    make_run(LATER_RUNS / "baseop-new.csv")
    reanalyse(old, RunOptions({"block_m": 32, "block_n": 32}))
    run_jobs()
    old.refresh_from_db()
    revision = approved_manual(old, owner, teammate)
    run_jobs()
    assert revision.is_stale


@pytest.mark.parametrize("change", ["moved", "emptied"])
def test_the_mark_goes_when_its_run_no_longer_says_so(revision, make_run, owner, run_jobs, change):
    newer = make_run(log(REVERSED))
    assert revision.is_stale
    if change == "moved":
        reanalyse(newer, RunOptions(read=ReadOptions(operator="other")))
    else:
        remove_file(newer.files.get(), owner)
    run_jobs()
    assert not revision.is_stale


def test_runs_of_other_shapes_do_not_push_a_mark_out(revision, make_run, monkeypatch):
    monkeypatch.setattr(contradictions, "MOST_RUNS", 1)
    make_run(log(REVERSED, sizes=[256]))
    make_run(log(sizes=[512]))
    assert revision.is_stale


def test_a_mark_is_announced_once(revision, make_run, run_jobs):
    def listen(contradiction, **_):
        heard.append(contradiction.revision)

    heard = []
    found_stale.connect(listen)
    reanalyse(make_run(log(REVERSED)))
    run_jobs()
    found_stale.disconnect(listen)
    assert heard == [revision]
