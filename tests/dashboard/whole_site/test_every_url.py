"""Every URL, reading and writing, as everyone who should be kept out and as the least who should get in."""

from copy import deepcopy
from dataclasses import dataclass

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from dashboard.api.models import ApiToken
from dashboard.api.tokens import issue_token
from dashboard.sharing.models import ShareLink
from dashboard.teams.models import OneTimeLink, Role
from tests.conftest import member
from tests.url_rules import RULES, Who, shape_of
from tests.world import MARK, routes, undone

WRITES = ("INSERT", "UPDATE", "DELETE")
TO_SIGN_IN = "sign-in"


@dataclass
class Caller:
    name: str
    client: Client
    rank: Who
    in_team: bool = False


@dataclass
class Answer:
    status: int | str
    leaks: bool
    writes: bool


def ask(client, method, url):
    cookies, client.raise_request_exception = deepcopy(client.cookies), False
    with CaptureQueriesContext(connection) as queries:
        response = undone(lambda: client.generic(method, url, *_body(method, url)))
    client.cookies = cookies
    status = TO_SIGN_IN if response.get("Location", "").startswith("/sign-in/?next=") else response.status_code
    writes = any(query["sql"].startswith(WRITES) and "django_session" not in query["sql"] for query in queries)
    return Answer(status, MARK.encode() in response.getvalue() + response.serialize_headers(), writes)


def _body(method, url):
    """The API checks a request's form before it looks the run up, so it is sent a well-formed one."""
    if not url.startswith("/api/") or method == "GET":
        return ()
    if method == "POST":
        return encode_multipart(
            BOUNDARY, {"files": SimpleUploadedFile("log.csv", b"block,time_us\n")}
        ), MULTIPART_CONTENT
    return "{}", "application/json"


def refusal(rule, needed, caller):
    """The status that this caller must get, or None if they may come in."""
    if needed is None:
        return 404
    if needed <= Who.LINK:
        return None
    if caller.rank <= Who.LINK:
        return 401 if rule.is_api else TO_SIGN_IN
    if not caller.in_team:
        return 404 if rule.names_a_thing else None
    return 403 if caller.rank < needed else None


def faults_in(answer, refused, is_meant, may_write, may_see):
    if refused and answer.status != refused and (is_meant or answer.status != 405):
        yield f"{answer.status}, not {refused}"
    if not refused and is_meant and answer.status in (TO_SIGN_IN, 401, 403, 404, 405, 500):
        yield f"{answer.status}, though allowed"
    if answer.writes and (refused or not may_write):
        yield "changed the database"
    if answer.leaks and not may_see:
        yield "showed the team's text"


def walk(rule, method, url, callers):
    needed, is_meant = rule.needs(method), rule.is_meant(method)
    for caller in callers:
        refused, may_see = refusal(rule, needed, caller), caller.in_team or needed == Who.LINK
        is_admitted = may_see and not refused
        if is_admitted and not is_meant and url.endswith("export.html"):
            return  # slow, and the same view as with GET
        faults = faults_in(ask(caller.client, method, url), refused, is_meant, is_meant and method != "GET", may_see)
        yield from (f"{method} /{rule.route} as {caller.name}: {fault}" for fault in faults)
        if is_admitted:
            return  # a higher role may do all that a lower one may


def test_every_url_states_a_rule():
    stated = {shape_of(rule.route) for rule in RULES}
    assert [route for route in routes() if shape_of(route) not in stated] == [], "add these to tests/url_rules.py"
    assert stated <= set(map(shape_of, routes()))


def test_every_url_keeps_its_rule(world, team, owner, viewer, stranger, signed_in):
    def client_of(user):
        client = signed_in(user)
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {issue_token(user.memberships.get(), 'walk')}"
        return client

    holder = Client(headers={"Authorization": f"Bearer {world['report_token']}"})
    for url in (f"/s/{world['report_token']}/", f"/s/manual/{world['manual_token']}/"):
        assert holder.get(url).status_code == 200
    callers = [
        Caller("a stranger", Client(), Who.ANYONE),
        Caller("a link's holder", holder, Who.LINK),
        Caller("another team's owner", client_of(stranger), Who.OWNER),
        Caller("a viewer", client_of(viewer), Who.VIEWER, in_team=True),
        Caller("an editor", client_of(member("editor", team, Role.EDITOR)), Who.EDITOR, in_team=True),
        Caller("the owner", client_of(owner), Who.OWNER, in_team=True),
    ]
    ApiToken.objects.update(last_used=timezone.localdate())  # or noting the first use would count as a change
    asked = [(rule, method) for rule in RULES for method in ("GET", *rule.writes_by)]
    faults = [fault for rule, method in asked for fault in walk(rule, method, rule.url(world), callers)]

    ShareLink.objects.update(revoked=timezone.now())
    OneTimeLink.objects.update(expires=timezone.now())
    for rule in (rule for rule in RULES if rule.get == Who.LINK):
        answer = ask(holder, "GET", rule.url(world))
        if answer.status != 404 or answer.leaks:
            faults.append(f"GET /{rule.route} still answers after the link has ended")
    assert not faults, "\n".join(faults)
