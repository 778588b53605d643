import pytest

from dashboard.manuals.drafting import draft_manual
from tests.manuals import BASELINE, log


@pytest.fixture
def run(make_run):
    return make_run(log(), title="First sweep", baseline=BASELINE)


@pytest.fixture
def manual(run, owner):
    return draft_manual(run.current_report, owner)
