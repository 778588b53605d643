from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard.teams.first_run import setup_link
from dashboard.teams.models import Membership, OneTimeLink, Role, User
from tests.accounts import PASSWORD

pytestmark = pytest.mark.django_db
FIRST = {"username": "owner", "password1": PASSWORD, "password2": PASSWORD, "team": "Kernels"}


def test_the_link_makes_an_owner_and_works_once(client):
    link = setup_link()
    assert client.post(link, FIRST).url == "/"
    assert client.get("/team/").status_code == 200
    assert list(Membership.objects.values_list("user__username", "team__name", "role")) == [
        ("owner", "Kernels", Role.OWNER)
    ]
    assert client.post(link, FIRST | {"username": "stranger"}).status_code == 404
    assert setup_link() is None


def test_a_visitor_without_the_link_gets_no_account(client):
    setup_link()
    assert b"set-up link" in client.get("/", follow=True).content
    assert client.post(f"/setup/{'a' * 43}/", FIRST).status_code == 404
    assert not User.objects.exists()


def test_a_restart_replaces_the_link_and_it_expires(client):
    old, new = setup_link(), setup_link()
    assert (client.get(old).status_code, client.get(new).status_code) == (404, 200)
    OneTimeLink.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.get(new).status_code == 404


def test_a_weak_password_does_not_spend_the_link(client):
    link = setup_link()
    assert b"too common" in client.post(link, FIRST | {"password1": "password", "password2": "password"}).content
    assert client.post(link, FIRST).status_code == 302


def test_the_token_is_long_and_not_stored():
    token = setup_link().split("/")[-2]
    assert len(token) == 43
    assert token not in str(list(OneTimeLink.objects.values()))
