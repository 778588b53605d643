"""The best known configuration, and what is recommended, after a second run."""

from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from dashboard.catalog.lookup import Catalog
from dashboard.knowledge.models import BestKnown, Knowledge
from dashboard.knowledge.shape_results import results_of
from dashboard.runs.intake import add_files, reanalyse
from tests.data import LATER_RUNS, recorded_shapes
from tests.manuals import TIMES, log

SWEEP = recorded_shapes("matmul.csv", "1024,1024,1024,")
WINNER = "block_m=64, block_n=128, block_k=128, split_k=1, num_warps=4, num_stages=4, group_m=1"
OLD, NEW = {"Triton": "3.5"}, {"Triton": "3.6"}


def one_shape(times=TIMES, **options):
    return log(times, sizes=[256], **options)


def ask(client, size=256, **query):
    url = reverse("operator", args=[Knowledge.objects.get().operator_id])
    return client.get(url, dict.fromkeys(["s0", "s1", "s2"], size) | query)


def standing():
    row = BestKnown.objects.get(toolchain="")
    return row.best and (tuple(row.best.params.values()), row.best.time), str(row.warning)


@pytest.mark.parametrize(
    ("name", "params", "time", "says"),
    [
        ("lower.csv", (64, 128, 64, 1, 4, 4, 8), "7.5 µs", ""),
        ("upper.csv", (64, 128, 64, 1, 8, 4, 8), "6 µs", ""),
        ("fails.csv", (64, 128, 128, 1, 4, 4, 8), "9.66 µs", f"({WINNER}) has since failed: wrong result."),
        ("slower.csv", (64, 64, 128, 1, 2, 4, 8), "18 µs", f"({WINNER}) has since slowed from 9.63 µs to 21.2 µs."),
    ],
)
def test_the_recorded_sweep_and_then_a_rerun(make_run, client, name, params, time, says):
    make_run(SWEEP)
    make_run(LATER_RUNS / name)

    page = ask(client, 1024)

    assert standing()[0] == (params, time)
    assert tuple(page.context["answer"].params.values()) == params
    assert page.text.count(says) == 2 if says else not standing()[1]  # in the answer, and in the table
    assert tuple(page.context["guide"].rules[0].params.values()) == params


@pytest.mark.parametrize(
    ("rerun", "best", "says"),
    [
        ({(64, 2): 42, (32, 1): 100}, ((64, 2), "40 µs"), ""),
        ({(64, 2): 75, (32, 1): 100, (32, 2): 80}, ((64, 1), "50 µs"), "slowed from 40 µs to 75 µs"),
        ({(64, 2): 60, (32, 1): 150}, ((64, 2), "60 µs"), "slowed from 40 µs to 60 µs"),
        ({(32, 1): 150, (32, 2): 120, (64, 1): 75}, ((64, 2), "40 µs"), ""),
        ({(32, 1): 300, (128, 2): 90, (64, 1): 150}, ((128, 2), "90 µs"), "time this one again"),
        (dict.fromkeys(TIMES), None, "has since failed: no memory"),
    ],
    ids=["noise", "it alone slowed", "all slowed", "others slowed alike", "a find on a slower day", "all fail"],
)
def test_what_was_not_timed_again_has_slowed_like_the_rest(make_run, client, rerun, best, says):
    make_run(one_shape())
    make_run(one_shape(rerun))
    assert (standing()[0], says in standing()[1], bool(standing()[1])) == (best, True, bool(says))
    assert says in ask(client).text


def test_a_run_in_between_is_linked_to_the_newest_through_an_older_one(make_run):
    for times in (TIMES, {(64, 1): 50, (16, 1): 300}, {(64, 2): 85, (32, 1): 200, (32, 2): 160}):
        make_run(one_shape(times))
    assert standing()[0] == ((64, 2), "85 µs")


def test_a_winner_that_runs_again_is_the_best_again(make_run):
    for times in (TIMES, TIMES | {(64, 2): None}, TIMES):
        make_run(one_shape(times))
    assert standing() == (((64, 2), "40 µs"), "")


def test_a_run_is_as_old_as_its_logs(make_run, run_jobs):
    first = make_run(one_shape())
    make_run(one_shape(TIMES | {(64, 2): None}))
    reanalyse(first)
    name, text = one_shape({(16, 1): 300, (16, 2): 250}, name="more.csv")
    add_files(first, [(name, SimpleUploadedFile(name, text.encode()))])
    run_jobs()
    assert standing()[0] == ((64, 1), "50 µs")


def test_each_toolchain_has_its_best_and_the_newest_leads(make_run, client):
    make_run(log(), toolchain=OLD)
    make_run(one_shape({(32, 1): 100, (32, 2): 70, (64, 1): 60}), toolchain=NEW)

    page, older = ask(client), ask(client, toolchain="Triton 3.5")

    assert [(row.best.time, row.best.toolchain) for row in page.context["page"]] == [
        ("60 µs", "Triton 3.6"),
        ("80 µs", "Triton 3.5"),
    ]
    assert "With Triton 3.5, block=64, stages=2 ran at 40 µs. It has not been run with Triton 3.6." in page.text
    assert "It was timed with Triton 3.6." in page.text and "1 shape was last run with other versions" in page.text
    assert [row.best.time for row in older.context["page"]] == ["40 µs", "80 µs"]


def test_two_toolchains_in_one_run_are_still_one_shape(make_run):
    def sweep(slowed):
        times = {
            (block, stages): (100 - 9 * stages + block) * (slowed if stages == 4 else 1)
            for block in range(1, 7)
            for stages in range(1, 5)
        }
        return one_shape(times, name=f"matmul_triton3.{5 + (slowed > 1)}.csv")

    run = make_run(sweep(1), sweep(1.5))

    assert run.current_report.workload_count == 2
    assert standing()[0] == ((1, 3), "74 µs")
    assert Knowledge.objects.get().guides.get().record.rules[0].params == {"block": 1, "stages": 3}


def test_a_title_is_the_runs_present_one(make_run, client):
    type(run := make_run(one_shape())).objects.filter(id=run.id).update(title="Renamed")
    assert ask(client).context["page"][0].best.run_title == "Renamed"


def test_a_size_may_have_a_thousands_separator_but_no_fraction(make_run, client):
    make_run(log(sizes=[256, 4096]))
    assert ask(client, "4,096").context["answer"].basis == "measured"
    assert "M needs a whole number" in ask(client, "1.5").text


def test_reading_a_runs_trials_leaves_no_file_open(make_run):
    run = make_run(log())
    [result, _] = results_of(run.reports.all(), Catalog.of(run.team_id))
    before = len([*Path("/dev/fd").iterdir()])
    assert len(result.source.workloads) == 2 and len([*Path("/dev/fd").iterdir()]) <= before
