"""What static/forms.js promises, in a browser."""

from playwright.sync_api import expect

from tests.accounts import PASSWORD, sign_up
from tests.manuals import log

expect.set_options(timeout=60_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def sign_in(page):
    page.fill("[name=username]", "owner")
    page.fill("[name=password]", PASSWORD)
    press(page, "Sign in")
    page.get_by_label("Team and account").wait_for()


def what_if_drops_an_answer_that_it_cannot_renew(page):
    page.locator(".what-if").scroll_into_view_if_needed()
    answer, cookies = page.locator("#what-if-answer"), page.context.cookies()
    expect(answer).to_contain_text("40")
    page.context.clear_cookies()
    page.locator(".what-if").get_by_label("M", exact=True).fill("512")
    expect(answer).to_have_text("This part could not be loaded. Try again")
    expect(page.get_by_text("Your sign-in has ended")).to_be_in_viewport()
    page.context.add_cookies(cookies)
    press(page, "Try again")
    expect(answer).not_to_contain_text("could not be loaded")


def the_editor_outlasts_the_server(page):
    page.get_by_role("link", name="Edit", exact=True).click()
    editor, text = page.url, page.get_by_label("The manual, in Markdown")
    page.context.set_offline(True)
    text.fill("# An hour of work")
    press(page, "Save draft")
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    page.context.set_offline(False)

    page.route(editor, lambda route: route.abort(), times=1)  # it stops between the check and the form
    with page.expect_event("framenavigated"):
        press(page, "Save draft")
    page = page.context.new_page()
    page.goto(editor)
    expect(page.get_by_label("The manual, in Markdown")).to_have_value("# An hour of work")
    press(page, "Save draft")
    expect(page.locator(".page-head h1")).to_have_text("An hour of work")
    return page


def a_comment_outlasts_the_sign_in(page):
    comment = page.get_by_label("Comment on the whole manual")
    comment.fill("Which toolchain?")
    page.context.clear_cookies()
    press(page, "Add comment")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in again in a new tab").click()
    sign_in(opened.value)
    page.get_by_role("button", name="Add comment").dblclick()
    page.wait_for_url("**#comment-*")
    expect(page.locator(".comment")).to_have_count(1)
    page.reload()
    expect(comment).to_have_value("")


def test_nothing_typed_is_lost_and_no_old_answer_stays(site, new_page):
    page, (name, text) = new_page(), log()
    sign_up(page, site.setup_link)
    page.set_input_files("[name=files]", {"name": name, "mimeType": "text/csv", "buffer": text.encode()})
    what_if_drops_an_answer_that_it_cannot_renew(page)
    page.get_by_text("Draft a manual").click()
    press(page, "In English")
    a_comment_outlasts_the_sign_in(the_editor_outlasts_the_server(page))
    assert [problem for problem in page.problems if not any(word in problem for word in ("401", "ERR_", "htmx:"))] == []
    page.problems.clear()
