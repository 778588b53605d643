"""A small site with one of everything, for the data folder that each release leaves in tests/dashboard/backups.

To add a release's: in an empty RETROTUNE_DATA, `migrate`, then `shell -c "import tests.stored_site as s; s.freeze()"`.
Beside it go that release's own backup of the folder, and the stored sentences that it showed at each address.
"""

import html
import json
import re
import zipfile
from pathlib import Path

import msgspec
from django.conf import settings
from django.core.files.base import ContentFile
from django.db import connection
from django.test import Client
from django.utils.html import strip_tags

from attribution.retrospective.options import RunOptions
from dashboard import __version__
from dashboard.api.tokens import issue_token
from dashboard.catalog.models import Device, Operator
from dashboard.jobs import runner
from dashboard.jobs.models import Job
from dashboard.knowledge.models import BestKnown
from dashboard.manuals.models import Revision
from dashboard.runs.intake import create_run, reanalyse
from dashboard.runs.models import Run
from dashboard.sharing.models import ShareLink
from dashboard.teams.models import Membership, Role, Team, User
from hwmodel.devices import find_device
from tests.data import PUBLISHED, ROOT
from tests.manuals import BASELINE, approved_manual, log


def freeze():
    _build()
    target = ROOT / f"tests/dashboard/backups/fixtures/data-{__version__}.zip"
    target.with_suffix(".json").write_text(json.dumps(_read(), indent=1, ensure_ascii=False) + "\n")
    connection.cursor().execute("DELETE FROM django_session")
    connection.cursor().execute("VACUUM")
    connection.close()
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in [settings.DATA_DIR / "retrotune.sqlite3", *sorted(settings.MEDIA_ROOT.rglob("*"))]:
            if path.is_file():
                archive.write(path, path.relative_to(settings.DATA_DIR))


def read_all():
    print(json.dumps(_read()))


def find_sentences(path):
    """Each address still says what it said in the release that stored it."""
    for url, sentences in json.loads(Path(path).read_text(encoding="utf-8")).items():
        client = Client(SERVER_NAME="127.0.0.1") if url.startswith("/s/") else _owner()
        page = " ".join(html.unescape(strip_tags(client.get(url).text)).split())
        assert [sentence for sentence in sentences if sentence not in page] == [], url


def meet_new_runs():
    """The stored matmul's workloads are run again under other spellings, and it is analysed again."""
    run = Run.objects.get(title="Matmul")
    links = [run.url_at(key) for key in run.current_report.workloads.order_by("position").values_list("key", flat=True)]
    known = BestKnown.objects.filter(knowledge__operator=run.operators.get()).order_by("position")
    keys = list(known.values_list("key", flat=True))
    name, text = log(device="Lab H100")
    create_run(run.team, None, [(name, ContentFile(text.lower().encode()))])
    reanalyse(run)
    _run_jobs()

    assert [(row.key, len(row.sightings)) for row in known] == [(key, 2) for key in keys]
    for link, size in zip(links, (256, 512), strict=True):
        assert re.search(rf'class="current">[^<]*M={size}', _open(_owner(), link))


def add_compressed_run():
    """Enough shapes for blocks of details, and guides that spaces make long."""
    rows = [f"{size},{block},{size * time}" for size in range(101, 120) for block, time in ((16, 3), (32, 1))]
    text = "\n".join(["M,block_m,time_us", *rows])
    run = create_run(Team.objects.get(), None, [("many.csv", ContentFile(text.encode()))], "Many")
    runner.attempt(Job.objects.get(subject=run.id).id)
    run.reports.update(guides=run.reports.get().guides + " " * 60_000)


def _run_jobs():
    while job := Job.objects.filter(state=Job.State.QUEUED).order_by("created").first():
        runner.attempt(job.id)


def _owner():
    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(User.objects.get(username="owner"), "django.contrib.auth.backends.ModelBackend")
    return client


def _build():
    team = Team.objects.create(name="Kernels 内核")
    owner, teammate = (User.objects.create_user(name) for name in ("owner", "teammate"))
    issue_token(Membership.objects.create(team=team, user=owner, role=Role.OWNER), "CI")
    Membership.objects.create(team=team, user=teammate, role=Role.EDITOR)
    own = msgspec.structs.replace(find_device("H100 SXM"), name="Lab H100", aliases=[])
    Device.objects.create(team=team, name=own.name, figures=msgspec.json.encode(own).decode())
    name, text = log(device=own.name)
    tuned = create_run(team, owner, [(name, ContentFile(text.encode()))], "Matmul", RunOptions(BASELINE))
    for name in ("ascend-conv2d.csv", "edge-model-journey.csv", "diffusion-before-after.csv"):
        create_run(team, owner, [(name, ContentFile((PUBLISHED / name).read_bytes()))])
    _run_jobs()
    tuned.refresh_from_db()
    revision = approved_manual(tuned, owner, teammate, "不要改回 block=32。")
    revision.manual.comments.create(team=team, author=teammate, section="Why", text="Checked on the lab machine.")
    revision.share_links.create(team=team)
    tuned.current_report.share_links.create(team=team)


def _read():
    """Opens every stored thing's page, with its charts, and returns what must never change."""
    client, stranger = _owner(), Client(SERVER_NAME="127.0.0.1")
    stored = {}
    for run in Run.objects.order_by("title"):
        report = run.current_report
        headline = str(report.headline)
        assert headline in _open(client, "/") or len(headline) > 180
        _open(client, report.get_absolute_url())
        _open(client, f"{report.get_absolute_url()}export.md")
        if report.kind == "retrospective":
            _open(client, f"{report.get_absolute_url()}trials/")
            _open(client, f"{report.get_absolute_url()}what-if/{report.workloads.get(position=0).key}/")
        sizes = [len(client.get(f"/runs/files/{file.id}/download/").getvalue()) for file in run.files.all()]
        stored[run.title] = {"headline": headline, "speedup": report.speedup, "file_sizes": sizes}
    for url in [f"/operators/{one.id}/" for one in Operator.objects.all()] + ["/manuals/", "/api-tokens/", "/devices/"]:
        _open(client, url)
    assert "不要改回" in _open(client, Revision.objects.get().get_absolute_url())
    _ask_the_models(client)
    links = [_open(stranger, link.get_absolute_url()) for link in ShareLink.objects.all()]
    return stored | {"share links": len(links)}


def _ask_the_models(client):
    """Before any job has run. The matmul's time is proportional to its size, and 40 µs at best on 256."""
    report, operator = Run.objects.get(title="Matmul").current_report, Operator.objects.get(slug="matmul")
    what_if = f"{report.get_absolute_url()}what-if/{report.workloads.get(position=0).key}/"
    page = _open(client, f"/operators/{operator.id}/")
    assert "With only 2 shapes, the losses are rough." in page
    assert "Wins: 64 (2 shapes). The best with 32 is at least 100% slower." in page
    for _ in range(2):  # fitted again, then as saved
        answer = _open(client, f"{what_if}?s:M=384&s:N=384&s:K=384")
        assert 54 < float(re.search(r"≈([\d.]+) µs", answer)[1]) < 66
        assert "on the nearest shape where it ran" in _open(client, f"/operators/{operator.id}/?s0=384&s1=384&s2=384")


def _open(client, url):
    response = client.get(url, follow=True)
    assert response.status_code == 200, (url, response.status_code)
    for chart in re.findall(r'data-chart="([^"]+)', response.text):
        assert client.get(html.unescape(chart)).status_code == 200, chart
    return html.unescape(response.text)
