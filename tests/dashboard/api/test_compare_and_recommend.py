import pytest
from django.test import Client

from attribution.readers.options import ReadOptions
from dashboard.runs.models import Run
from tests.two_runs import WINNER, slowed, sweep

SIZES = (256, 512, 1024)


@pytest.fixture
def api(owner, token_of):
    return Client(headers={"Authorization": f"Bearer {token_of(owner)}"})


@pytest.fixture
def tuned(make_run):
    return lambda log, device: make_run(("scan.csv", log.to_csv(index=False)), read=ReadOptions(device=device))


def test_compare_gives_a_run_whose_report_has_the_gate(api, tuned, stranger, run_jobs):
    old, new = tuned(sweep(), "H100 SXM"), tuned(slowed(sweep(1), 1.3, "num_warps == 8"), "H100 SXM")

    def post(**more):
        return api.post("/api/v1/compare", {"old": old.id, "new": new.id} | more, content_type="application/json")

    made = post(fail_over="5%")
    assert (made.status_code, made.json()["status"], post(fail_over="5%").json()["id"]) == (
        201,
        "queued",
        made.json()["id"],
    )
    run_jobs()
    report = api.get(f"/api/v1/runs/{made.json()['id']}/report").json()
    assert (report["kind"], report["decision"], report["gate"]["passed"]) == ("comparison", "retune", False)
    assert [(move["param"], move["value"]) for move in report["workloads"][0]["moved"]] == [("num_warps", 8)]
    assert post(fail_over="soon").status_code == 400
    assert post(old=Run.objects.create(team=stranger.memberships.get().team).id).status_code == 404


def test_recommend_answers_for_the_device_that_is_named(api, tuned):
    def get(shape, **more):
        return api.get("/api/v1/recommend", {"operator": "Scan", "for": shape} | more)

    assert get("M=512").status_code == 404
    tuned(sweep(0, SIZES), "H100 SXM")
    assert [(one["params"], one["basis"]) for one in (get("m=512").json(), get("M=768").json())] == [
        (WINNER, "measured"),
        (WINNER, "estimated"),
    ]
    assert get("M=512", device="MI300X").status_code == get("Q=1").status_code == 400
    tuned(slowed(sweep(1, SIZES), 1.3, "num_warps == 8"), "MI300X")
    assert "Give the device" in get("M=512").json()["detail"]
    assert get("M=512", device="mi300x").json()["params"] == WINNER | {"num_warps": 4}
