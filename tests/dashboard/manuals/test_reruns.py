"""Updating a draft from a run that tried less than the manual's own."""

import pytest
from django.urls import reverse

from dashboard.manuals import review
from dashboard.manuals.drafting import redraft
from dashboard.manuals.markup import Document
from dashboard.manuals.merging import has_conflicts
from tests.manuals import BASELINE, TIMES, approved_manual, log, submit

SIZES = [256, 512, 1024]


@pytest.fixture
def revision(make_run, owner, teammate):
    run = make_run(log(sizes=SIZES), title="Sweep", baseline=BASELINE)
    return approved_manual(run, owner, teammate, "Only with our fork.")


def row(size, block, stages, time, run=""):
    return f"| M={size} N={size} K={size} | {block} | {stages} | {time}\N{NO-BREAK SPACE}µs | {run} |"


def test_one_shape_is_updated_and_all_else_is_kept(revision, make_run, owner, teammate, signed_in, run_jobs):
    manual, rerun = (
        revision.manual,
        make_run(log(TIMES | {(64, 2): 75}, [512]), title="Rerun", toolchain={"CUDA": "13"}),
    )
    signed_in(owner).post(reverse("manual-redraft", args=[manual.id, rerun.current_report_id]))
    manual.refresh_from_db()

    rows = [row(512, 64, 1, 100, "Rerun"), row(256, 64, 2, 40), row(1024, 64, 2, 160)]
    assert "\n".join(rows) in manual.draft and not has_conflicts(manual.draft)
    assert "has since slowed from 80 µs to 150 µs" in manual.draft and "Only with our fork." in manual.draft
    assert "**Reruns:** Rerun · CUDA 13" in manual.draft
    assert {"guide", "space", "waterfall", "rerun"} <= {one.kind for one in Document(manual.draft).references}

    review.approve(updated := submit(manual, owner), teammate)
    run_jobs()
    updated.refresh_from_db()
    assert not updated.is_stale
    make_run(log(TIMES | {(64, 1): None}, [512]))
    assert "(block=64, stages=1) failed" in str(updated.contradictions.get())


def test_a_second_rerun_adds_to_the_first(revision, make_run, owner):
    for size, times in [(256, {(64, 2): 40, (128, 2): 20, (32, 1): 100}), (512, dict.fromkeys(TIMES))]:
        manual = redraft(revision.manual, make_run(log(times, [size]), title=f"Of {size}").current_report, owner)

    assert row(256, 128, 2, 20, "Of 256") in manual.draft and "| M=512" not in manual.draft
    assert "every configuration that was tried now fails" in manual.draft
    assert (manual.source, has_conflicts(manual.draft)) == (revision.source, False)
