"""From a first start to drawn charts, in Chromium, on both set-ups."""

import psycopg

from benchmarks.servers import Site
from tests.accounts import sign_up
from tests.data import RECORDED
from tests.live import wait_for_charts

BASELINE = {"block_m": "32", "block_n": "16", "block_k": "32", "split_k": "false", "num_warps": "4", "num_stages": "1"}


def upload_and_read(site, page):
    sign_up(page, site.setup_link)
    page.get_by_role("link", name="Upload a log").click()
    page.get_by_label("Device").fill("H100 SXM")
    page.get_by_label("Data type").fill("fp16")
    page.set_input_files("input[name=files]", RECORDED / "conv2d.csv")
    page.get_by_text("3,456 trials · 6 parameters · 8 shapes").wait_for()
    for name, value in BASELINE.items():
        page.locator(".pick").get_by_label(name, exact=True).select_option(value)
    page.get_by_role("button", name="Use this baseline").click()
    page.locator("[data-chart*=waterfall]").wait_for()
    assert page.locator("[data-chart*=roofline]").count() == 1
    assert wait_for_charts(page) >= 3


def test_on_one_machine(new_page, site):
    upload_and_read(site, new_page())
    assert (site.folder / "data/secret-key").stat().st_mode & 0o777 == 0o600


def test_on_postgresql_and_redis(new_page, postgres, redis, tmp_path):
    with Site(tmp_path, DATABASE_URL=postgres.url, REDIS_URL=redis.url) as site:
        upload_and_read(site, new_page())
    with psycopg.connect(postgres.url) as database:
        assert database.execute("SELECT count(*) FROM runs_report").fetchone() == (2,)
    assert not (tmp_path / "data/queue").exists()
