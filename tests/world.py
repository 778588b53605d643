"""A team that has one of everything, with hostile text wherever a person or a log can put text."""

import csv
import io
import json
from itertools import product
from uuid import uuid4

import msgspec
from django.db import transaction
from django.urls import get_resolver
from django.utils.text import slugify

from attribution.readers.options import ReadOptions
from attribution.retrospective.options import RunOptions
from dashboard.api.models import ApiToken
from dashboard.api.tokens import issue_token
from dashboard.catalog.models import Device, Operator
from dashboard.comparisons.pairs import request_comparison
from dashboard.devices.store import request_import
from dashboard.jobs import queue, runner
from dashboard.jobs.models import Job
from dashboard.manuals import review
from dashboard.manuals.drafting import draft_manual
from dashboard.manuals.markup import Document, Reference
from dashboard.notices.models import Webhook
from dashboard.teams import links
from dashboard.teams.models import OneTimeLink, Role
from dashboard.teams.recovery import recovery_link
from hwmodel.devices import catalogue
from tests.manuals import approved_manual, submit, write

MARK = "intruder"  # in all of the team's text, and nowhere else
HOSTILE = f"""=1+1"'`></script><script>{MARK}()</script><img src=x onerror={MARK}()>"""


def routes(patterns=None, prefix=""):
    """Every URL pattern of the site."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)


def undone(action):
    """The action's result, with the database as it was before."""
    with transaction.atomic():
        result = action()
        transaction.set_rollback(True)
    return result


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def sweep(best_us=40):
    """One mix is missing and one configuration fails, so that every section of the report has something to say."""
    rows = [["operator", "dtype", "device", "M", "N", "K", "block_m", "layout", f"{HOSTILE} name", "status", "time_us"]]
    for size, block, layout, flag in product([256, 512, 1024], [32, 64, 128], ["row", HOSTILE], [0, 1]):
        time = 100 - 30 * (block == 64) - 20 * (layout == HOSTILE) - 10 * flag
        time = best_us if time == 40 else time
        outcome = [HOSTILE, ""] if block == 128 else ["ok", time * size / 256]
        if (size, block, layout, flag) != (256, 64, "row", 1):
            rows.append([f"{HOSTILE} matmul", "fp16", HOSTILE, size, size, size, block, layout, flag, *outcome])
    return f"{HOSTILE}.csv", as_csv(rows)


def trace(name, time_us):
    kernel = {"ph": "X", "cat": "kernel", "pid": 0, "tid": 7, "args": {"device": 0, "stream": 7}}
    events = [kernel | {"name": f"{HOSTILE} {at}", "ts": 1000 * at, "dur": time_us * at} for at in (1, 2, 3)]
    step = {"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#1", "pid": 1, "tid": 1, "ts": 0, "dur": 5000}
    return f"{HOSTILE} {name}.json".replace("/", ""), json.dumps({"traceEvents": [step, *events]})


def build_world(team, owner, teammate, make_run):
    """The values that stand in URLs, by name."""
    team.name = HOSTILE
    team.save()
    figures = msgspec.structs.replace(next(one for one in catalogue() if "H100" in one.name), name=HOSTILE)
    device = Device.objects.create(team=team, name=HOSTILE, figures=msgspec.json.encode(figures).decode())
    run = make_run(
        sweep(),
        (f"{HOSTILE}.bin", b"\0\1\2"),
        title=HOSTILE,
        baseline={"block_m": 32, "layout": "row", f"{HOSTILE} name": 0},
    )
    journey = make_run(trace("1", 200), trace("2", 100), title=HOSTILE)
    report = run.current_report
    issue_token(owner.memberships.get(), HOSTILE)
    peaks = request_import(team.id, HOSTILE, HOSTILE, b"not a benchmark")
    return {
        "team": team.id,
        "member": teammate.id,
        "run": run.id,
        "file": run.files.get(state="read").id,
        "report": report.id,
        "key": report.workloads.get(position=0).key,
        "journey_run": journey.id,
        "journey": journey.current_report_id,
        "api_token": ApiToken.objects.get().id,
        "job": Job.objects.filter(subject=run.id).get().id,
        "peaks": peaks.id,
        "export": queue.enqueue(
            "export_html", team.id, uuid4(), report=str(report.id), shape="", language="en"
        ).subject,
        "webhook": Webhook.objects.create(team=team, service="json", last_failed=team.created, last_error=HOSTILE).id,
        "device": device.id,
        "catalogue_device": slugify(catalogue()[0].name),
        "operator": Operator.objects.get().id,
        "report_token": report.share_links.create(team=team, summary=HOSTILE, note=HOSTILE).token,
        "journey_token": journey.current_report.share_links.create(team=team, summary=HOSTILE).token,
        **_manuals(run, journey, owner, teammate, make_run),
        **_one_time_links(team, owner, teammate),
        **_comparison(run, owner, make_run),
    }


def _comparison(run, owner, make_run):
    """Its winner now fails."""
    name, text = sweep()
    again = make_run((name, text.replace(",ok,40.0", ",failed,")), title=HOSTILE, read=ReadOptions(guess=True))
    made = request_comparison(run, again, owner, RunOptions())
    runner.attempt(Job.objects.get(subject=made.id).id)
    report = made.reports.get()
    token = report.share_links.create(team=run.team, summary=HOSTILE).token
    return {
        "comparison": report.id,
        "difference": report.differences.get(position=0).key,
        "comparison_token": token,
        "comparison_run": made.id,
    }


def _manuals(run, journey, owner, teammate, make_run):
    approved = approved_manual(run, owner, teammate, f"{HOSTILE}\n\n## {HOSTILE}\n\n{Reference('steps', journey.id)}")
    manual = approved.manual
    make_run(sweep(best_us=90), title=HOSTILE, read=ReadOptions(guess=True))
    write(manual, owner, "# Tuning", f"# {HOSTILE}")
    review.request_changes(submit(manual, owner), teammate, HOSTILE)
    comment = manual.comments.create(team=run.team, author=teammate, section="Why", text=HOSTILE)
    submit(draft_manual(journey.current_report, owner), owner)
    link = approved.share_links.create(team=run.team, summary=HOSTILE)
    return {
        "manual": manual.id,
        "revision": approved.id,
        "comment": comment.id,
        "contradiction": approved.contradictions.get().id,
        "shown_key": next(one.part for one in Document(approved.text).references if one.kind == "waterfall"),
        "link": link.id,
        "manual_token": link.token,
    }


def _one_time_links(team, owner, teammate):
    invitation = links.issue(links.Purpose.INVITATION, team=team, issuer=owner, role=Role.VIEWER, note=HOSTILE)
    return {
        "invitation": OneTimeLink.objects.get().id,
        "invitation_token": invitation.split("/")[-2],
        "recovery_token": recovery_link(teammate, owner).split("/")[-2],
    }
