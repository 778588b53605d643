import pytest
from django.db import OperationalError

from dashboard.api.models import ApiToken
from dashboard.teams import audit
from tests.page_forms import form_on


@pytest.fixture
def token_form(owner, signed_in):
    client = signed_in(owner)
    return client, form_on(client, "/api-tokens/", "api-tokens")


def test_a_reload_says_why_the_token_is_not_shown_again(token_form):
    client, form = token_form
    assert "Copy the token now" in form.send(client).text
    again = client.get(form.send(client)["Location"]).text
    assert "shown only once" in again and "Copy the token now" not in again


def test_other_values_or_a_new_page_are_a_new_wish(token_form):
    client, form = token_form
    form.send(client, name="a")
    form.send(client, name="b")
    form_on(client, "/api-tokens/", "api-tokens").send(client, name="b")
    assert sorted(ApiToken.objects.values_list("name", flat=True)) == ["a", "b", "b"]


def test_a_form_with_a_mistake_shows_it_each_time(token_form):
    client, form = token_form
    for _ in range(2):
        response = form.send(client, name="x" * 101)
        assert "at most 100 characters" in response.text and "retrotune_saved" not in response.cookies


def test_a_form_that_fails_halfway_leaves_nothing_and_can_be_sent_again(token_form, monkeypatch):
    def down(*arguments):
        raise OperationalError("the connection was lost")

    client, form = token_form
    with monkeypatch.context() as patch:
        patch.setattr(audit, "record", down)
        assert form.send(client).status_code == 503
    assert not ApiToken.objects.exists()
    assert form.send(client).cookies["retrotune_saved"].value == form.values["form_key"]
    assert ApiToken.objects.count() == 1
