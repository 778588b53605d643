import re
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from attribution.retrospective.options import RunOptions
from dashboard.manuals.drafting import draft_manual
from dashboard.runs.intake import reanalyse
from dashboard.sharing.models import ShareLink
from dashboard.teams.models import Event
from tests.manuals import BASELINE, log, submit, write


@pytest.fixture
def run(make_run):
    return make_run(log(), title="First sweep", baseline=BASELINE)


@pytest.fixture
def share(teammate, signed_in):
    def make(kind, subject, query="", **fields):
        signed_in(teammate).post(reverse(f"share-{kind}", args=[subject.id]) + query, fields)
        return ShareLink.objects.first()

    return make


def test_a_link_shows_the_report_with_its_charts_and_csv_and_no_way_in(run, share, client):
    link = share("report", run.current_report)
    page = client.get(link.url)
    addresses = set(re.findall(r'(?:href|data-chart|hx-get|action)="(/[^"#]*)', page.text))
    own = {address for address in addresses if not address.startswith("/static/")}
    assert any(".json" in one for one in own) and any(".csv" in one for one in own)
    assert [one for one in own if not one.startswith(link.get_absolute_url())] == []
    quick = [one for one in own if "sweep" not in one and "export.html" not in one]
    assert {client.get(one, follow=True).status_code for one in quick} == {200}
    assert len(link.token) == 43 and not page.cookies


def test_shared_pages_are_not_stored_indexed_or_named_as_referrer(run, share, client):
    for url in (share("report", run.current_report).url, "/s/unknown/"):
        headers = client.get(url).headers
        assert "no-store" in headers["Cache-Control"] and "noindex" in headers["X-Robots-Tag"]
        assert headers["Referrer-Policy"] == "no-referrer"


def test_a_link_opens_on_its_shape_and_previews_it(run, share, client):
    shape = run.current_report.workloads.get(label__contains="M=512")
    page = client.get(share("report", run.current_report, f"?shape={shape.key}").url)
    assert page.context["detail"].key == shape.key
    assert '<meta property="og:title" content="First sweep">' in page.text
    assert re.search(r'og:description" content="[^"]*M=512[^"]*2\.50× faster \(200 µs → 80 µs\)', page.text)


def test_a_link_keeps_showing_what_was_shared(run, share, client, run_jobs):
    link = share("report", run.current_report)
    reanalyse(run, RunOptions(baseline={"block": 64, "stages": 1}))
    run_jobs()
    assert client.get(link.url).context["detail"].speedup == pytest.approx(2.5)


def test_a_link_ends_when_it_expires(run, share, client):
    link = share("report", run.current_report, days=7)
    assert abs(link.expires - timezone.now() - timedelta(days=7)) < timedelta(minutes=5)
    assert client.get(link.url).status_code == 200
    ShareLink.objects.update(expires=timezone.now())
    assert client.get(link.url).status_code == 404


def test_sharing_and_revoking_are_recorded(run, share, client, owner, signed_in):
    link = share("report", run.current_report, note="the vendor")
    for _ in range(2):
        signed_in(owner).post(reverse("share-revoke", args=[link.id]))
    assert client.get(link.url).status_code == 404
    assert [str(event) for event in Event.objects.order_by("created")] == [
        "teammate shared the report First sweep with the vendor",
        "owner revoked a link to the report First sweep",
    ]


def test_the_list_gives_tokens_to_editors_only(run, share, owner, viewer, stranger, signed_in):
    link = share("report", run.current_report)
    pages = [signed_in(user).get(reverse("shares")).text for user in (owner, viewer, stranger)]
    assert [(link.token in page, "First sweep" in page) for page in pages] == [
        (True, True),
        (False, True),
        (False, False),
    ]


def test_a_shared_manual_exposes_its_revision_and_only_the_evidence_it_shows(run, share, owner, client):
    manual = draft_manual(run.current_report, owner)
    revision = submit(manual, owner)
    manual.comments.create(team=manual.team, revision=revision, section="Why", author=owner, text="Between us")
    link = share("revision", revision)
    write(manual, owner, "## Why", "## Later thoughts")
    page = client.get(link.url).text
    assert "<h2>Why" in page and not re.search("Later thoughts|Between us|/reports/", page)
    chart, key = re.search(r'data-chart="([^"]+/waterfall/(\w+)\.json)', page).groups()
    assert client.get(chart).status_code == 200
    assert "block 32 → 64" in client.get(chart.replace(".json", ".csv")).text
    other = run.current_report.workloads.exclude(key=key).get().key
    hidden = [
        chart.replace(key, other),
        chart.replace("waterfall", "costs").replace(".json", ".csv"),
        f"/s/{link.token}/",
    ]
    assert [client.get(url).status_code for url in hidden] == [404] * 3
