import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from dashboard.api.models import ApiToken
from dashboard.runs.models import Run, Upload
from dashboard.teams.models import Role
from retrotune import cli
from tests.data import PUBLISHED

RUNS = "/api/v1/runs"


def bearer(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


def published(name):
    return SimpleUploadedFile(name, (PUBLISHED / name).read_bytes())


def test_create_add_poll_and_read_gives_what_the_command_line_prints(owner, token_of, run_jobs, capsys):
    api = bearer(token_of(owner))
    created = api.post(RUNS, {"title": "Nightly"})
    url = f"{RUNS}/{created.json()['id']}"
    assert (created.status_code, created.json()["status"]) == (201, "empty")
    assert api.post(f"{url}/files", {"files": published("ascend-conv2d.csv")}).json()["status"] == "queued"
    assert api.get(f"{url}/report").status_code == 409
    run_jobs()
    assert api.get(url).json()["status"] == "done"
    cli.run(["analyze", str(PUBLISHED / "ascend-conv2d.csv"), "--json"])
    assert api.get(f"{url}/report").json()["workloads"] == json.loads(capsys.readouterr().out)["workloads"]
    assert api.get(f"{url}/report?offset=1").json()["workloads"] == []
    assert [run["title"] for run in api.get(RUNS).json()["items"]] == ["Nightly"]
    assert api.delete(url).status_code == 204
    assert not Run.objects.exists()


def test_a_question_is_answered_with_an_option(owner, token_of, run_jobs):
    api = bearer(token_of(owner))
    log = SimpleUploadedFile("log.csv", b"block_m,score\n32,4\n64,2\n")
    url = f"{RUNS}/{api.post(RUNS, {'files': log}).json()['id']}"
    run_jobs()
    asked = api.get(url).json()
    assert asked["status"] == "question"
    assert "--direction lower" in asked["files"][0]["message"]
    api.patch(url, {"unit": "ms", "baseline": "block_m=32"}, content_type="application/json")
    run_jobs()
    workload = api.get(f"{url}/report").json()["workloads"][0]
    assert (workload["best"]["time_us"], workload["speedup"]) == (2000, 2)


def test_a_journey_is_judged_against_its_targets(owner, token_of, run_jobs):
    api = bearer(token_of(owner))
    sent = {"files": published("edge-model-journey.csv"), "target": ["latency_ms<=80", "power_w<=14"]}
    id = api.post(RUNS, sent).json()["id"]
    run_jobs()
    assert [target["met"] for target in api.get(f"{RUNS}/{id}/report").json()["targets"]] == [True, False]


def test_bad_options_store_nothing(owner, token_of):
    refused = bearer(token_of(owner)).post(RUNS, {"files": published("synergy.csv"), "baseline": "block_m"})
    assert refused.status_code == 400
    assert "name=value" in refused.json()["detail"]
    assert not (Run.objects.exists() or Upload.objects.exists())


@pytest.mark.parametrize(
    ("method", "path"), [("get", ""), ("get", "/report"), ("patch", ""), ("post", "/files"), ("delete", "")]
)
def test_only_the_teams_own_token_gets_in(make_run, owner, stranger, token_of, signed_in, method, path):
    url = f"{RUNS}/{make_run(PUBLISHED / 'synergy.csv').id}{path}"
    body = {"patch": {"data": {}, "content_type": "application/json"}}.get(method, {})

    def status(client):
        sent = {"data": {"files": published("synergy.csv")}} if method == "post" else body
        return getattr(client, method)(url, **sent).status_code

    assert [status(client) for client in (Client(), signed_in(owner), bearer("wrong"))] == [401] * 3
    assert status(bearer(token_of(stranger))) == 404
    assert status(bearer(token_of(owner, read_only=True))) == (200 if method == "get" else 403)
    assert status(bearer(token_of(owner))) < 300


def test_a_token_never_outranks_or_outlives_its_maker(teammate, token_of):
    api = bearer(token_of(teammate))
    teammate.memberships.update(role=Role.VIEWER)
    assert (api.get(RUNS).status_code, api.post(RUNS, {"title": "x"}).status_code) == (200, 403)
    teammate.memberships.all().delete()
    assert api.get(RUNS).status_code == 401


def test_a_token_is_shown_once_stored_hashed_and_revocable(owner, teammate, viewer, stranger, signed_in):
    page = signed_in(owner).post("/api-tokens/", {"name": "CI"})
    secret = re.search(r'id="secret" readonly value="([^"]+)"', page.text)[1]
    assert secret not in str(ApiToken.objects.values().get()) + signed_in(owner).get("/api-tokens/").text
    assert bearer(secret).get(RUNS).status_code == 200
    assert "Last used" in signed_in(owner).get("/api-tokens/").text
    revoke = f"/api-tokens/{ApiToken.objects.get().id}/revoke/"
    codes = [signed_in(user).post(revoke).status_code for user in (stranger, viewer, teammate, owner)]
    assert codes == [404, 403, 403, 302]
    assert bearer(secret).get(RUNS).status_code == 401


def test_the_reference_lists_the_endpoints_and_loads_nothing_from_elsewhere(db, client):
    assert f"{RUNS}/{{id}}/report" in client.get("/api/v1/openapi.json").json()["paths"]
    assert not re.findall(r'(?:src|href)="(?!/)', client.get("/api/v1/docs").text)


@pytest.mark.parametrize("address", ["", "nothing", "runs/not-an-id", "runs/"])
def test_an_unknown_address_is_refused_in_json(db, client, address):
    response = client.get(f"/api/v1/{address}")
    assert (response.status_code, response.json()) == (404, {"detail": "Not Found"})


def test_a_rename_reaches_the_exports(owner, token_of, make_run, run_jobs, signed_in):
    run = make_run(PUBLISHED / "synergy.csv")
    bearer(token_of(owner)).patch(f"{RUNS}/{run.id}", {"title": "Renamed"}, content_type="application/json")
    run_jobs()
    run.refresh_from_db()
    assert signed_in(owner).get(f"{run.current_report.get_absolute_url()}export.md").text.startswith("# Renamed")
