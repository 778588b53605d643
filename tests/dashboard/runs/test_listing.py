import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from attribution.readers.options import ReadOptions
from dashboard.examples.catalogue import EXAMPLES
from dashboard.jobs.models import Job
from dashboard.manuals.models import Manual
from dashboard.runs.models import Run
from tests.data import PUBLISHED


def titles(client, query=""):
    return re.findall(r'class="title"[^>]*>([^<]*)', client.get(f"/?{query}").text)


def test_search_and_filters(make_run, viewer, stranger, signed_in):
    make_run(PUBLISHED / "ascend-conv2d.csv", title="卷积", read=ReadOptions(device="H100 SXM"))
    make_run(PUBLISHED / "synergy.csv", title="Pair")
    make_run(PUBLISHED / "edge-model-journey.csv", title="Edge")
    client = signed_in(viewer)
    assert titles(client) == ["Edge", "Pair", "卷积"]
    for query in ("q=卷", "q=CONV2D+h100", "operator=conv2d", "device=H100", "q=block_k"):
        assert titles(client, query) == ["卷积"]
    assert titles(client, "kind=journey") == ["Edge"]
    assert titles(client, "q=%25") == titles(signed_in(stranger)) == []


def test_the_number_of_queries_does_not_grow_with_runs(make_run, owner, signed_in):
    client, counts = signed_in(owner), []
    for _ in range(3):
        make_run(PUBLISHED / "synergy.csv")
        with CaptureQueriesContext(connection) as queries:
            client.get("/")
        counts.append(len(queries))
    assert len(set(counts)) == 1


def test_an_empty_site_loads_the_examples_once(owner, viewer, signed_in, run_jobs):
    client = signed_in(owner)
    assert "Load the examples" in client.get("/").text
    assert signed_in(viewer).post("/examples/").status_code == 403
    client.post("/examples/")
    client.post("/examples/")
    run_jobs()
    assert not Job.objects.filter(state="failed").values_list("error")
    assert Run.objects.exclude(current_report=None).count() == len(EXAMPLES)
    assert not Run.objects.filter(files__state__in=["refused", "question"])
    assert Run.objects.get(example="ascend-conv2d").current_report.speedup == pytest.approx(3.0625)
    assert Manual.objects.count() == 1


def test_the_toolchain_is_listed_filtered_and_corrected(make_run, owner, signed_in, run_jobs):
    log = (PUBLISHED / "synergy.csv").read_text()
    old = make_run(("pair_triton3.6.csv", log), title="Old")
    make_run(("pair.csv", log), title="New", toolchain={"Triton": "3.6.1", "commit": "<b>"})
    client = signed_in(owner)
    assert "Triton 3.6.1, commit &lt;b&gt;" in client.get("/").text
    assert titles(client, "tool=Triton%3D3.6") == ["Old"]
    client.post(f"/runs/{old.id}/files/", {"title": "Old", "toolchain": "triton 3.5"})
    run_jobs()
    assert titles(client, "tool=Triton%3D3.6") == []
    assert titles(client, "tool=Triton%3D3.5") == titles(client, "q=triton+3.5") == ["Old"]
    assert 'value="Triton 3.5"' in client.get(f"/runs/{old.id}/files/").text
