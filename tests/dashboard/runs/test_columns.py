"""The screen that asks what a table's columns are, and what becomes of the answer."""

import json
from importlib import import_module

import pytest
from django.apps import apps

from attribution.readers.options import fingerprint
from dashboard.runs.column_form import ColumnForm
from dashboard.runs.intake import reanalyse
from dashboard.runs.models import RememberedAnswer, RunFile
from dashboard.runs.options import options_of, understood_of
from tests.accounts import sign_up
from tests.data import CASES

FIRST, NEXT = CASES / "sweep_w1.csv", CASES / "sweep_w2.csv"
HEADER = ["sz", "tile", "unroll", "vec", "n_tiles", "time"]


@pytest.fixture
def answer(owner, signed_in, run_jobs):
    """Posts the screen as it is shown, but for `changes`. Gives the page that follows."""
    client = signed_in(owner)

    def post(run, **changes):
        file = run.files.first()
        shown = {field.name: field.value() or "" for field in ColumnForm(file, understood_of(file).table)}
        response = client.post(f"/runs/files/{file.id}/", shown | changes)
        run_jobs()
        return client.get(response.url, follow=True) if response.status_code == 302 else response

    return post


def labels(run):
    run.refresh_from_db()
    report = run.current_report
    return report and [one.label.partition(" · ")[2] for one in report.workloads.order_by("position")]


def test_a_column_is_corrected_and_next_weeks_file_raises_no_question(new_page, site, tmp_path):
    page = new_page()
    sign_up(page, site.setup_link)

    def upload(name):
        (tmp_path / name).write_text((CASES / name).read_text().replace("vec", "lanes").replace("sz", "N"))
        page.goto(f"{site.url}/upload/")
        page.set_input_files("input[name=files]", tmp_path / name)

    upload("sweep_w1.csv")
    assert page.locator(".doubts").get_by_label("What the column lanes holds").input_value() == "param"
    page.get_by_label("What the column lanes holds").select_option("shape")
    page.get_by_role("button", name="Use these columns").click()
    page.get_by_text("sweep_w1.csv · 36 trials · 2 parameters · 4 shapes").wait_for()

    upload("sweep_w2.csv")
    page.get_by_text("sweep_w2.csv · 36 trials · 2 parameters · 4 shapes").wait_for()
    page.get_by_role("link", name="Check or correct").click()
    assert page.get_by_label("What the column lanes holds").input_value() == "shape"


def test_one_answer_frees_every_run_that_waits_and_a_later_one_leaves_them(make_run, answer):
    first, second = make_run(FIRST), make_run(NEXT)
    assert (labels(first), labels(second)) == (None, None)
    answer(first)
    assert labels(first) == labels(second) == ["sz=1024", "sz=4096"]
    answer(first, c0="param")
    reanalyse(second)
    assert (len(labels(make_run(NEXT))), len(labels(first)), len(labels(second))) == (1, 1, 2)


def test_an_answer_stays_within_its_team(make_run, stranger):
    roles = {"roles": {"sz": "shape"}}
    RememberedAnswer.objects.create(
        team=stranger.memberships.get().team, fingerprint=fingerprint(HEADER), options=roles
    )
    assert labels(make_run(FIRST)) is None


def test_a_correction_after_the_baseline_asks_for_it_again(make_run, answer):
    run = make_run(("log.csv", FIRST.read_text().replace("sz", "N")), baseline={"tile": 16, "unroll": 1, "vec": 1})
    page = answer(run, c3="shape")
    assert (len(labels(run)), options_of(run).baseline) == (4, None)
    assert "Choose the baseline again" in page.text


def test_a_table_with_no_header_or_measure_can_be_mapped(make_run, answer):
    run = make_run(("gemm_512.csv", "7,16,40\n8,16,20\n7,32,10\n8,32,30\n"))
    assert "Choose the column that holds" in answer(run, c2="outcome", time="").text
    answer(run, c0="label", c1="param", c2="time", unit="ms", direction="lower", sizes="M")
    assert labels(run) == ["M=512"]
    assert run.current_report.workloads.get().best_us == 20_000

    later = make_run(("gemm_64.csv", "7,16,4\n8,16,2\n7,32,1\n8,32,3\n"))
    assert (labels(later), later.current_report.workloads.get().best_us) == (["M=64"], 2000)
    assert [understood_of(one.files.get()).is_guessed for one in (run, later)] == [False, True]


def test_a_file_of_answers_among_the_logs_is_used(make_run):
    saved = json.dumps(
        {"tables": [{"roles": dict.fromkeys(HEADER[:4], "param") | {"n_tiles": "label", "time": "time"}}]}
    )
    assert len(labels(make_run(FIRST, ("retrotune-columns.json", saved)))) == 1


def test_a_unit_that_an_earlier_version_remembered_still_holds(make_run, team, answer):
    RememberedAnswer.objects.create(team=team, fingerprint=fingerprint(HEADER), options={"unit": "ms"})
    first, second = make_run(FIRST), make_run(NEXT)
    answer(first)
    assert len(labels(second)) == 2
    assert 500 < second.current_report.workloads.order_by("position")[0].best_us < 2000


def test_a_table_that_an_earlier_version_read_keeps_its_roles_until_they_are_corrected(make_run, answer, run_jobs):
    run, roles = make_run(FIRST), ["param"] * 4 + ["outcome", "time"]
    columns = [{"name": name, "role": role, "examples": ["1", "2"]} for name, role in zip(HEADER, roles, strict=True)]
    facts = {"kind": "trials", "format": "homemade-csv", "columns": columns, "time_column": "time", "unit": "ms"}
    stored = json.dumps({"facts": facts, "fingerprint": fingerprint(HEADER)}, separators=(",", ":"))
    run.files.update(state=RunFile.State.READ, understood=stored, answers='{"read":{"unit":"ms"}}')
    import_module("dashboard.runs.migrations.0006_presumed_roles").presume(apps, None)
    assert [column.role for column in understood_of(run.files.get()).table.columns] == roles

    reanalyse(run)
    run_jobs()
    assert (len(labels(run)), understood_of(run.files.get()).is_guessed) == (1, True)
    answer(run, c0="shape")
    assert (len(labels(run)), understood_of(run.files.get()).is_guessed) == (2, False)


@pytest.mark.parametrize("measure", ["GB/s", "cycles", "FPS", "time_us"])
def test_the_trials_download_is_in_the_logs_unit_and_reads_back(make_run, owner, signed_in, measure):
    rows = [f"4096,{block},{block * 5},{block * 5 - 1},{block * 5 + 1}" for block in (16, 32, 64)]
    text = "\n".join([f"N,block,{measure},{measure} run 1,{measure} run 2", *rows, ""])
    report = make_run(("log.csv", text), baseline={"block": 32}).current_report
    download = signed_in(owner).get(f"{report.get_absolute_url()}trials.csv?sort=p0").getvalue().decode()
    assert download.splitlines()[:3] == [
        f"N,block,is_baseline,{measure},{measure} run 1,{measure} run 2,status",
        "4096,16,false,80.0,79.0,81.0,ok",
        "4096,32,true,160.0,159.0,161.0,ok",
    ]
    assert make_run(("again.csv", download)).current_report.speedup == pytest.approx(report.speedup)
