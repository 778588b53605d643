import pytest

from dashboard.api.tokens import issue_token


@pytest.fixture
def token_of():
    return lambda user, **options: issue_token(user.memberships.get(), "CI", **options)
