import re
from html import unescape

import pytest
from django.urls import reverse

from dashboard.manuals.markup import Reference
from dashboard.manuals.models import Manual
from dashboard.runs.models import Run
from dashboard.teams.models import Event
from tests.data import PUBLISHED
from tests.manuals import submit, write


def save(client, manual, text):
    """As a browser sends it, from an editor opened on the manual as it was."""
    fields = {"base": manual.draft.replace("\n", "\r\n"), "text": text.replace("\n", "\r\n")}
    return client.post(reverse("manual-edit", args=[manual.id]), fields, follow=True).text


def test_two_people_editing_at_once_lose_nothing(manual, owner, teammate, signed_in):
    save(signed_in(owner), manual, manual.draft.replace("# Tuning", "# 调优"))
    assert "The draft has both edits" in save(signed_in(teammate), manual, manual.draft + "\nAsk us first.\n")
    manual.refresh_from_db()
    assert manual.title.startswith("调优 matmul") and manual.draft.endswith("\nAsk us first.\n")


def test_a_conflict_keeps_both_versions_and_blocks_submission(manual, owner, teammate, signed_in):
    save(signed_in(owner), manual, manual.draft.replace("## Why", "## Reasons"))
    assert "Both are saved" in save(signed_in(teammate), manual, manual.draft.replace("## Why", "## Causes"))
    manual.refresh_from_db()
    assert "## Reasons" in manual.draft and "## Causes" in manual.draft
    refusal = signed_in(owner).post(
        reverse("manual-submit", args=[manual.id]), {"version": manual.version}, follow=True
    )
    assert "keep one" in refusal.text and not manual.revisions.exists()


def test_saving_without_a_change_makes_no_new_version(manual, teammate, signed_in):
    save(signed_in(teammate), manual, manual.draft)
    assert Manual.objects.get().version == 1


@pytest.mark.parametrize("addition", ["word " * 20_001, "line\n" * 3001], ids=["characters", "lines"])
def test_a_text_that_is_too_long_is_refused_but_handed_back(manual, owner, signed_in, addition):
    page = save(signed_in(owner), manual, manual.draft + addition + "my last words")
    assert "Not saved" in page and "my last words" in page
    assert Manual.objects.get().draft == manual.draft


def test_the_preview_shows_unsaved_text_but_no_other_teams_evidence(manual, run, owner, stranger, signed_in):
    client, url = signed_in(owner), reverse("manual-preview", args=[manual.id])
    fields = {"text": f"**new**\n\n{Reference('table', run.id)}\n"}
    shown = client.post(url, fields).text
    assert "<strong>new</strong>" in shown and "2.50×" in shown
    Run.objects.update(team=stranger.memberships.get().team)
    shown = unescape(client.post(url, fields).text)
    assert "chart or table is missing" in shown and "2.50×" not in shown


def test_the_picker_offers_working_evidence_from_any_run(manual, make_run, owner, signed_in):
    journey, client = make_run(PUBLISHED / "edge-model-journey.csv", title="Edge model"), signed_in(owner)

    def offered(words):
        return re.findall(
            r'data-insert="([^"]+)"', client.get(reverse("manual-picker", args=[manual.id]), {"q": words}).text
        )

    assert [line.split()[1] for line in offered("")] == [
        "waterfall",
        "costs",
        "trials",
        "guide",
        "space",
        "best",
        "table",
    ]  # no roofline, as the log names no data type
    assert (
        offered("edge") == offered(journey.current_report.get_absolute_url()) == [str(Reference("steps", journey.id))]
    )
    assert "graph fusion" in client.post(reverse("manual-preview", args=[manual.id]), {"text": offered("edge")[0]}).text


def test_an_editor_deletes_only_their_own_first_draft(run, manual, owner, teammate, signed_in):
    client = signed_in(teammate)
    assert client.post(reverse("manual-delete", args=[manual.id])).status_code == 403
    client.post(reverse("manual-draft", args=[run.current_report_id]))
    own = Manual.objects.get(last_writer=teammate)
    assert client.post(reverse("manual-delete", args=[own.id])).status_code == 302
    assert list(Manual.objects.all()) == [manual]


def test_a_revision_protects_its_run_until_an_owner_deletes_the_manual(run, manual, owner, signed_in):
    write(manual, owner, "# Tuning matmul", "# Our matmul")
    submit(manual, owner)
    client, delete_run = signed_in(owner), reverse("run-delete", args=[run.id])
    assert re.search("Our matmul[^<]*revision 1", client.post(delete_run, follow=True).text)
    client.post(reverse("manual-delete", args=[manual.id]))
    client.post(delete_run)
    assert not Run.objects.exists()
    assert any(str(one).startswith("owner deleted the manual Our matmul") for one in Event.objects.all())


def test_a_draft_outlives_its_run_and_says_what_is_missing(run, manual, owner, signed_in):
    client = signed_in(owner)
    client.post(reverse("run-delete", args=[run.id]))
    page = client.post(reverse("manual-submit", args=[manual.id]), {"version": 1}, follow=True).text
    assert "no longer there" in page and "chart or table is missing" in unescape(page)
