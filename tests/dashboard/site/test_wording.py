import re
from fnmatch import fnmatch
from string import Formatter

from attribution.text.catalogue import SENTENCES, site_code, topic
from dashboard.api.tokens import issue_token
from tests.manuals import log

OPTION = re.compile(r"(?<![\w-])--[a-z]{2}")
OF_OTHER_PROGRAMS = "amd.no_times bottleneck.unit_unnamed file.ncu_report"
NEVER_ON_A_PAGE = """ask.* device.several device.unknown guide.more_configs guide.or_function options.*
    outline.featured outline.more_shapes outline.name_baseline peaks.* run.* setup.choose
    steps.unreadable_iterations measure.*"""
ENTRIES = {
    f"{path.stem}.{key}": str(entry) for path in SENTENCES.glob("*.toml") for key, entry in topic(path.stem).items()
}


def values_in(code):
    return {name for _, name, _, _ in Formatter().parse(ENTRIES[code]) if name}


def test_no_sentence_on_a_page_names_a_command_line_option():
    exempt = f"{OF_OTHER_PROGRAMS} {NEVER_ON_A_PAGE}".split()
    shown = [code for code in ENTRIES if not any(fnmatch(code, pattern) for pattern in exempt)]
    assert [code for code in shown if OPTION.search(ENTRIES[site_code(code)])] == [], "word these in site.toml too"


def test_each_of_the_sites_sentences_stands_for_another_and_needs_no_more_values():
    replaced = [code for code in ENTRIES if site_code(code) != code]
    assert len(replaced) == len(topic("site"))
    assert [code for code in replaced if not values_in(site_code(code)) <= values_in(code)] == []


def test_one_stored_error_is_worded_for_the_page_and_for_push(make_run, owner, signed_in):
    run, client = make_run(log(), baseline={"time_us": 100}), signed_in(owner)
    token = {"Authorization": f"Bearer {issue_token(owner.memberships.get(), 'CI')}"}
    assert "say so with --params" in client.get(f"/api/v1/runs/{run.id}", headers=token).json()["error"]
    assert "say so on the file" in client.get(run.get_absolute_url(), follow=True).text
