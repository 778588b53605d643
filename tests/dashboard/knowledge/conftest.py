import pytest


@pytest.fixture
def client(signed_in, teammate):
    return signed_in(teammate)
