import re

from dashboard.runs.intake import create_run
from dashboard.runs.views import files
from tests.conftest import _named_upload


def test_a_file_that_is_refused_while_its_page_is_drawn_is_named_with_its_cause(
    team, owner, signed_in, run_jobs, monkeypatch
):
    def then_refused(*arguments, row=files._row):
        run_jobs()
        return row(*arguments)

    client, run = signed_in(owner), create_run(team, owner, [_named_upload(("empty.csv", ""))])
    monkeypatch.setattr(files, "_row", then_refused)
    polled = re.search(r'hx-get="(/jobs/[^"]+)"', client.get(f"/runs/{run.id}/files/").text)[1]
    assert client.get(polled)["HX-Refresh"] == "true"
    page = client.get(run.get_absolute_url(), follow=True).text
    assert "empty.csv" in page and "The file is empty" in page
