import pytest

from tests.world import build_world


@pytest.fixture
def world(team, owner, teammate, make_run):
    return build_world(team, owner, teammate, make_run)
