"""Getting into a live site through its own pages."""

PASSWORD = "tile-sizes-all-day"


def sign_up(page, link, name="owner"):
    """Follows a set-up or invitation link, and ends signed in on the list of runs."""
    page.goto(link)
    page.fill("[name=username]", name)
    page.fill("[name=password1]", PASSWORD)
    page.fill("[name=password2]", PASSWORD)
    page.get_by_role("button", name="Create account").click()
    page.get_by_label("Team and account").wait_for()
