"""What a screen shows of a retrospective before any scrolling."""

from dashboard.charts.waterfall import MOST_BARS, waterfall
from dashboard.reports import stored
from tests.accounts import sign_up
from tests.analysis import grid, log_text

NAMES = [f"tile_{letter}" for letter in "abcdefghi"]
LAPTOP = {"width": 1440, "height": 900}
PHONE = {"width": 360, "height": 780}


def nine_changes(**shape):
    """Each is worth 10% more than the one before."""
    rows = grid(NAMES, lambda moved: 1e4 / 1.1 ** sum(NAMES.index(name) + 1 for name in moved), **shape)
    return [row | {"is_baseline": place == 0} for place, row in enumerate(rows)]


def test_the_smallest_changes_share_the_waterfalls_last_bar(make_run):
    report = make_run(("log.csv", log_text(nine_changes(M=64)))).current_report
    summary = stored.summary_of(report)
    chart = waterfall(stored.detail_of(report, summary.featured), summary)
    bars = chart.draw().renderers[1].data_source.data
    assert (bars["label"][-2], bars["factor"][-2]) == ("2 smaller changes", "1.33×")  # 1.1 times 1.1 squared
    assert len(chart.rows) == len(NAMES) > MOST_BARS


def test_a_laptop_shows_the_headline_and_the_tallest_waterfall_and_a_phone_cuts_nothing_off(new_page, site, tmp_path):
    (tmp_path / "log.csv").write_text(log_text(nine_changes(M=64) + nine_changes(M=128)))
    page = new_page(viewport=LAPTOP)
    sign_up(page, site.setup_link)
    page.goto(f"{site.url}/upload/")
    page.set_input_files("input[name=files]", tmp_path / "log.csv")
    page.locator(".headline").wait_for()
    for language in ("en", "zh"):
        page.goto(f"{page.url.partition('?')[0]}?lang={language}")
        assert page.get_attribute("html", "lang").startswith(language)
        page.locator("[data-chart*=waterfall] canvas").first.wait_for(state="attached")
        for part in (".headline", ".chart:has([data-chart*=waterfall])"):
            box = page.locator(part).bounding_box()
            assert 0 < box["y"] < box["y"] + box["height"] <= LAPTOP["height"], (language, part)

    page.set_viewport_size(PHONE)
    for language in ("en", "zh"):
        page.goto(f"{page.url.partition('?')[0]}?lang={language}")
        page.evaluate("document.querySelectorAll('.page-head .menu').forEach(menu => menu.open = true)")
        for part in page.locator(".tabs a, .page-head .menu > div").all():
            box = part.bounding_box()
            assert 0 <= box["x"] < box["x"] + box["width"] <= PHONE["width"], (language, part.inner_text())
