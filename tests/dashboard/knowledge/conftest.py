import pytest


@pytest.fixture
def client(signed_in, teammate):
    return signed_in(teammate)


@pytest.fixture(autouse=True)
def _quick_runs(no_what_if):
    pass
