"""Every form on every page: sent twice, sent after the sign-in has ended, and sent after a switch of teams."""

import re
from copy import deepcopy
from urllib.parse import parse_qs, urlsplit

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session

from dashboard.backups.layout import stored_models
from dashboard.jobs.models import Job
from dashboard.manuals.drafting import draft_manual
from dashboard.manuals.models import Revision
from dashboard.runs.models import Report
from dashboard.site.models import Receipt
from dashboard.teams.members import create_team
from dashboard.teams.models import Role, TeamOwned
from tests.conftest import PASSWORD, member
from tests.page_forms import forms_in
from tests.url_rules import RULES, Who
from tests.world import undone

# What a form needs, beyond "typed" in each field that is required, before it does anything.
TYPED = {
    "manual-edit": {"text": "# Another text"},
    "device-add": {"gflops_fp16": "100"},
    "notices": {"webhook-address": "http://127.0.0.1/hook"},
    "notices-mail": {"mail-address": "a@example.test"},
    "run-files": {"title": "Renamed"},
    "password": {"old_password": PASSWORD, "new_password1": "a new one 1", "new_password2": "a new one 1"},
}
MUST_ACT = """api-tokens team-invite member-password-link share-report share-revision manual-draft manual-comment
    manual-edit manual-submit revision-approve team-new device-add run-files run-add-files manual-delete
    notices notices-mail webhook-test examples-load upload"""


@pytest.fixture
def browser_of(team, world, signed_in, settings):
    """An owner who has written nothing, with every form that their pages hold."""
    settings.EMAIL_HOST, settings.MAIL_DOMAINS = "127.0.0.1", ["example.test"]
    settings.NOTICE_HOSTS = ["127.0.0.1"]  # only to draw the forms: no job runs here, so nothing is sent
    user = member("second owner", team, Role.OWNER)
    other_team = create_team("Other", user)
    client = signed_in(user)
    client.handler.enforce_csrf_checks = True
    draft = draft_manual(Report.objects.get(id=world["report"]), user)
    pages = [rule.url(world) for rule in RULES if (rule.get or 0) >= Who.ACCOUNT and not rule.is_api]
    pages += [draft.get_absolute_url(), Revision.objects.get(state="in_review").get_absolute_url()]
    forms = [form for page in pages if page.endswith("/") for form in forms_in(client.get(page, follow=True))]
    return client, list({form.name: form for form in reversed(forms)}.values()), other_team


def stored(without=()):
    return {model: list(model.objects.order_by("pk").values()) for model in stored_models(apps) if model not in without}


def tried(client, forms, attempt):
    """Each form's result, by its name. All start from the same database and cookies."""
    cookies, results = deepcopy(client.cookies), {}
    for form in forms:
        results[form.name] = undone(
            lambda form=form: attempt(form, lambda: form.send(client, **TYPED.get(form.name, {})))
        )
        client.cookies = deepcopy(cookies)
    return results


def test_a_form_that_is_sent_twice_acts_once(browser_of):
    client, forms, _ = browser_of

    def twice(form, send):
        without = [Receipt, Job] if form.file_field else [Receipt]  # reading the same bytes again is harmless
        before, first, once = stored(without), send(), stored(without)
        second = send()
        assert stored(without) == once, form.name
        assert first.status_code < 400 and second.status_code < 400, form.name
        if once != before and "Location" in first and not form.file_field:
            assert second["Location"] == first["Location"], form.name
        return once != before

    acted = tried(client, forms, twice)
    assert [name for name in MUST_ACT.split() if not acted.get(name)] == []


def test_a_form_that_is_sent_after_the_sign_in_has_ended_leads_back_to_its_page(browser_of):
    client, forms, _ = browser_of
    Session.objects.all().delete()
    before = stored()
    for form in forms:
        target = urlsplit(form.send(client)["Location"])
        assert (target.path, parse_qs(target.query)) == ("/sign-in/", {"next": [form.page]})
        client.cookies.clear()  # as when the browser forgets them, and with them the form's token
        assert form.send(client)["Location"] == target.geturl()
        part = client.post(form.action, headers={"HX-Request": "true"})
        assert (part.status_code, b"<" in part.content) == (401, False)
    assert stored() == before
    assert "Your sign-in had ended, so nothing was changed" in client.get(target.geturl()).text


def test_a_form_acts_on_the_team_that_it_showed(browser_of):
    client, forms, other_team = browser_of
    next(form for form in forms if form.name == "team-switch").send(client)
    assert "Other" in client.get("/team/").text.partition("<h1>")[2][:10]

    def in_other_team():
        return {
            model: model.objects.filter(team=other_team).count()
            for model in apps.get_models()
            if issubclass(model, TeamOwned)
        }

    def sent(form, send):
        before, response = in_other_team(), send()
        assert response.status_code < 400 and in_other_team() == before, form.name
        return response.get("Location", "")

    places = tried(client, forms, sent)
    assert re.fullmatch(rf"/\?in_team={forms[0].values['in_team']}", places["examples-load"])
