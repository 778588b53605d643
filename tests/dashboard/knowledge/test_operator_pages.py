import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from attribution.readers.options import ReadOptions
from dashboard.catalog.models import Operator
from dashboard.jobs.models import Job
from dashboard.knowledge import best_known
from dashboard.knowledge.models import Knowledge
from dashboard.knowledge.refresh import refresh_operator
from dashboard.runs.deletion import delete_run
from tests.guide_logs import SHAPES, as_csv, sweep_rows


@pytest.fixture
def tune(make_run):
    def tune(shapes=SHAPES[:2], operator="gemm", device="H100 SXM", scale=1, title="Sweep"):
        rows = [row | {"time_us": row["time_us"] * scale} for row in sweep_rows(shapes)]
        read = ReadOptions(operator=operator, device=device, shape=["M", "N", "K"])
        return make_run(("log.csv", as_csv(rows)), title=title, read=read)

    return tune


@pytest.fixture
def gemm(tune):
    return tune().operators.get()


def page_of(client, operator, **query):
    return client.get(reverse("operator", args=[operator.id]), query)


def test_members_read_and_strangers_find_nothing(gemm, signed_in, owner, teammate, viewer, stranger):
    pages = [
        reverse("operator", args=[gemm.id]),
        reverse("operator-chart", args=[gemm.id, "map"]),
        reverse("operator-chart-csv", args=[gemm.id, "budget"]),
        reverse("operator-export", args=[gemm.id, "optuna"]),
    ]
    for user, status in [(owner, 200), (teammate, 200), (viewer, 200), (stranger, 404)]:
        assert [signed_in(user).get(url).status_code for url in pages] == [status] * len(pages)
    assert "gemm" not in signed_in(stranger).get(reverse("operators")).text


def test_only_editors_change_an_operator(gemm, signed_in, viewer, stranger):
    for name in ("operator-settings", "operator-merge"):
        url = reverse(name, args=[gemm.id])
        assert [signed_in(user).post(url).status_code for user in (viewer, stranger)] == [403, 404]


def test_search_takes_an_operator_and_a_device(tune, client):
    for operator, device in [("Conv2D", "Ascend 910B"), ("Conv2D", "T4"), ("gemm", "Ascend 910B")]:
        tune(SHAPES[:1], operator, device)
    [found] = client.get(reverse("operators"), {"q": "conv_2d on 910b"}).context["page"]
    assert (found.operator.name, "910B" in found.device) == ("Conv2D", True)


def test_runs_on_one_device_pool_and_other_devices_stay_apart(gemm, tune, client):
    tune(SHAPES[2:3], device="NVIDIA H100 80GB HBM3")
    tune(SHAPES[3:4], device="T4")
    context = page_of(client, gemm).context
    assert [(each.run_count, each.shape_count) for each in context["chosen"].devices] == [(2, 3), (1, 1)]
    assert context["guide"].shape_count == 3


def test_the_best_known_names_its_run_and_keeps_the_history(gemm, tune, client):
    faster = tune(SHAPES[:1], scale=0.97, title="Faster")
    tune(SHAPES[:1], scale=1.02, title="Slower")
    row = page_of(client, gemm, shape="M=40").context["page"][0]
    assert [each.run_title for each in row.sightings] == ["Slower", "Faster", "Sweep"]
    assert row.best.run_id == str(faster.id)


def test_the_best_known_of_a_log_of_rates_is_a_rate(make_run, client):
    run = make_run(("log.csv", "block,unroll,fps\n1,1,30\n2,1,45\n2,2,60\n1,2,20\n"))
    assert page_of(client, run.operators.get()).context["page"][0].best.time == "60 FPS"


def test_a_best_that_was_outdone_and_forgotten_returns_when_its_better_is_deleted(
    gemm, tune, client, owner, run_jobs, monkeypatch
):
    monkeypatch.setattr(best_known, "MOST_HISTORY", 1)
    faster = tune(scale=0.97, title="Faster")
    tune(scale=1.02, title="Slower")
    context = page_of(client, gemm).context
    assert [each.run_title for each in context["page"][0].sightings] == ["Slower", "Faster"]
    assert context["knowledge"].run_count == 3
    delete_run(faster, owner)
    run_jobs()
    assert [row.best.run_title for row in page_of(client, gemm).context["page"]] == ["Sweep", "Sweep"]


def test_older_runs_that_disagree_on_a_shape_are_left_out_of_the_guide_there(gemm, tune, client):
    tune(SHAPES[:1], scale=0.4)
    page = page_of(client, gemm)
    assert (page.context["guide"].shape_names, page.context["guide"].shape_count) == (["M", "N", "K"], 2)
    assert "On 1 shape, older runs differ from the newest" in page.text


def test_deleting_a_run_takes_its_shapes_away(gemm, tune, client, owner, run_jobs):
    delete_run(tune(SHAPES[2:3]), owner)
    run_jobs()
    assert page_of(client, gemm).context["guide"].shape_count == 2
    delete_run(gemm.runs.get(), owner)
    run_jobs()
    assert "This operator has no runs" in page_of(client, gemm).text


def test_a_late_older_job_changes_nothing(gemm, tune):
    first = Job.objects.get(kind="refresh_operator")
    first.created -= timedelta(seconds=1)
    commit = refresh_operator(first, lambda share, stage: None)
    tune(SHAPES[2:3])
    commit()
    assert Knowledge.objects.get().shape_count == 3


def test_the_box_answers_for_new_and_measured_shapes_and_refuses_nonsense(gemm, client):
    new, known = (page_of(client, gemm, s0=m, s1=96, s2=9000).context["answer"] for m in (45, 40))
    assert (new.basis, new.params["split_k"], known.basis) == ("estimated", 4, "measured")
    assert "M needs a positive number" in page_of(client, gemm, s0="wide", s1=96, s2=9000).text


def test_the_export_follows_the_budget_and_never_another_device(gemm, client):
    url = reverse("operator-export", args=[gemm.id, "json"])
    assert len(json.loads(client.get(url, {"budget": 6}).text)["configs"]) == 6
    assert client.get(url, {"device": "T4"}).status_code == 404


def test_a_servers_file_is_chosen_on_the_page_and_keeps_its_name(make_run, client, signed_in, stranger):
    names = [f"E=8,N={size},device_name=NVIDIA_H20,dtype=fp8_w8a8,block_shape=[128, 128].json" for size in (256, 512)]
    tables = [{"1": {"BLOCK_SIZE_M": 16}, "64": {"BLOCK_SIZE_M": tile}} for tile in (32, 64)]
    operator = make_run(*zip(names, map(json.dumps, tables), strict=True)).operators.get()
    url = reverse("operator-export", args=[operator.id, "sglang"])

    page, response = page_of(client, operator, format="sglang", file=names[1]), client.get(url, {"file": names[1]})

    assert page.context["export_files"] == names
    assert json.loads(page.context["export_text"]) == json.loads(response.text) == tables[1]
    assert response["Content-Disposition"] == f'attachment; filename="{names[1]}"'
    assert [client.get(url, {"file": "other.json"}).status_code, signed_in(stranger).get(url).status_code] == [404] * 2


def test_a_kernel_that_no_server_runs_is_not_offered_its_file(make_run, client):
    operator = make_run(("copy.csv", "threads,time_us\n1,9\n2,5\n4,3\n")).operators.get()
    assert "vllm" not in page_of(client, operator, format="vllm").context["exports"]
    assert client.get(reverse("operator-export", args=[operator.id, "vllm"])).status_code == 404


def test_queries_do_not_grow_with_runs_or_shapes(gemm, tune, client):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            page_of(client, gemm)
            client.get(reverse("operators"))
        return len(captured)

    before = queries()
    tune(SHAPES[2:4])
    tune(SHAPES[:1], operator="other")
    assert queries() == before


def test_names_from_logs_stay_text(make_run, client):
    name = "<script>x</script>"
    rows = [{f"{name}M": m, name: value, "time_us": abs(m - value) + 1} for m in (8, 16, 64) for value in (8, 64)]
    operator = make_run(("log.csv", as_csv(rows)), read=ReadOptions(operator=name, shape=[f"{name}M"])).operators.get()
    chart = client.get(reverse("operator-chart", args=[operator.id, "map"]))
    for response in (page_of(client, operator, s0=20), client.get(reverse("operators")), chart):
        assert (response.status_code, name in response.text) == (200, False)


def test_merging_moves_the_runs_and_removing_the_name_parts_them(gemm, tune, client, run_jobs):
    other = tune(SHAPES[2:3], operator="My MM").operators.get()
    client.post(reverse("operator-merge", args=[other.id]), {"into": gemm.id})
    tune(SHAPES[3:4], operator="my mm")
    assert Operator.objects.get().aliases == ["my-mm"]
    assert page_of(client, gemm).context["guide"].shape_count == 4
    client.post(reverse("operator-settings", args=[gemm.id]), {"aliases": ""})
    run_jobs()
    assert sorted(Knowledge.objects.values_list("operator__slug", "shape_count")) == [("gemm", 2), ("my-mm", 2)]


def test_an_operator_is_not_merged_into_another_teams(gemm, client, stranger):
    theirs = Operator.objects.create(team=stranger.memberships.get().team, slug="x", name="x")
    client.post(reverse("operator-merge", args=[gemm.id]), {"into": theirs.id})
    assert Operator.objects.filter(id=gemm.id).exists()


def test_a_saved_baseline_gives_the_runs_a_speedup(gemm, client, run_jobs):
    url = reverse("operator-settings", args=[gemm.id])
    assert "No run tunes blok_m" in client.post(url, {"baseline": "blok_m=16"}).text
    client.post(url, {"baseline": "block_m=16, block_n=16, split_k=1, unroll=2"})
    run_jobs()
    assert gemm.runs.get().current_report.speedup > 1.2


def test_a_name_that_another_operator_has_is_refused(gemm, tune, client):
    tune(SHAPES[:1], operator="other")
    assert (
        "Merge the two instead" in client.post(reverse("operator-settings", args=[gemm.id]), {"aliases": "Other"}).text
    )
