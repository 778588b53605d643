from playwright.sync_api import expect

from tests.accounts import sign_up
from tests.data import PUBLISHED
from tests.live import wait_for_charts

COMMENT = "<script>alert(1)</script> 请注明工具链版本"


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def edit_and_submit(page, old, new):
    text = page.get_by_label("The manual, in Markdown")
    text.fill(text.input_value().replace(old, new, 1))
    expect(page.get_by_label("Preview")).to_contain_text(new, timeout=60_000)
    press(page, "Save draft")
    press(page, "Submit for review")
    page.get_by_text("Waiting for review").wait_for()


def open_from_inbox(page, site, action):
    page.goto(f"{site.url}/manuals/inbox/")
    press(page, action, "link")


def test_from_upload_through_review_to_a_link_that_is_revoked(site, new_page, tmp_path):
    owner, teammate, outsider = new_page(), new_page(), new_page()
    sign_up(owner, site.setup_link)
    owner.goto(f"{site.url}/team/")
    press(owner, "Create invitation link")
    sign_up(teammate, owner.input_value("#link"), "teammate")

    owner.goto(f"{site.url}/upload/")
    owner.set_input_files("[name=files]", PUBLISHED / "ascend-conv2d.csv")
    owner.get_by_text("Draft a manual").click()
    press(owner, "In English")
    press(owner, "Edit", "link")
    owner.get_by_text("Insert evidence").click()
    press(owner, "Cost of changing one parameter")
    edit_and_submit(owner, "Tuning", "调优")
    assert owner.get_by_text("Slowdown when a parameter leaves").count() == 1
    assert owner.get_by_role("button", name="Approve").count() == 0

    open_from_inbox(teammate, site, "Review")
    teammate.locator("summary", has_text="Comment · Valid for").click()
    teammate.get_by_label("Comment on Valid for").fill(COMMENT)
    press(teammate, "Add comment")
    teammate.wait_for_url("**#comment-*")
    press(teammate, "Request changes")
    teammate.get_by_text("requested changes ·").wait_for()

    open_from_inbox(owner, site, "Edit the draft")
    owner.get_by_text(COMMENT).wait_for()
    press(owner, "Mark as resolved")
    owner.wait_for_url("**#comment-*")
    press(owner, "Edit the draft", "link")
    edit_and_submit(owner, "Tune again", "Measured with CANN. Tune again")

    open_from_inbox(teammate, site, "Review")
    press(teammate, "What changed since revision 1", "link")
    assert "Measured with CANN" in teammate.inner_text(".added mark")
    teammate.go_back()
    press(teammate, "Approve")
    teammate.get_by_text("Approved by teammate").wait_for()
    press(teammate, "Share", "link")
    press(teammate, "Create link")
    link = teammate.get_by_label("Share link").input_value()

    outsider.goto(link)
    charts = wait_for_charts(outsider)
    assert charts >= 1 and outsider.inner_text("h1").startswith("调优")
    outsider.get_by_text("Export", exact=True).click()
    with outsider.expect_download() as download:
        press(outsider, "HTML, works offline", "link")
    download.value.save_as(tmp_path / "manual.html")
    offline = new_page(offline=True)
    offline.goto((tmp_path / "manual.html").as_uri())
    assert wait_for_charts(offline) == charts

    press(teammate, "Revoke")
    teammate.get_by_text("The link no longer works").wait_for()
    assert outsider.problems == []
    assert outsider.reload().status == 404
    outsider.close()
    outsider.problems.clear()
