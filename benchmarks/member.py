"""A member of a fresh site, over HTTP: signed in for pages, and with a token for the API."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from benchmarks.servers import Site, wait_until

PASSWORD = "tile-sizes-all-day"


class Member:
    def __init__(self, site: Site) -> None:
        self.http = httpx.Client(base_url=site.url, trust_env=False, timeout=300, follow_redirects=True)
        self.submit(site.setup_link, team="Kernels", username="owner", password1=PASSWORD, password2=PASSWORD)
        self.token = re.findall(r'id="secret" readonly value="([^"]+)"', self.submit("/api-tokens/", name="CI").text)[0]
        self.http.headers["Authorization"] = f"Bearer {self.token}"

    def submit(self, url: str, **fields: str) -> httpx.Response:
        if "retrotune_csrf" not in self.http.cookies:
            self.http.get(url)
        sent = self.http.post(url, data=fields | {"csrfmiddlewaretoken": self.http.cookies["retrotune_csrf"]})
        return sent.raise_for_status()

    def upload(self, files: dict[str, bytes], **options: str) -> httpx.Response:
        return self.http.post("/api/v1/runs", data=options, files=[("files", named) for named in files.items()])

    def status(self, run_id: str) -> dict[str, Any]:
        return self.http.get(f"/api/v1/runs/{run_id}").raise_for_status().json()

    def finished(self, run_id: str) -> dict[str, Any]:
        wait_until(lambda: self.status(run_id)["status"] not in ("queued", "running"), f"run {run_id} hangs", 300)
        return self.status(run_id)

    def report(self, run_id: str) -> dict[str, Any]:
        return self.http.get(f"/api/v1/runs/{run_id}/report").raise_for_status().json()


@contextmanager
def fresh_site(released: Path | None = None, *options: str, **environment: str) -> Iterator[tuple[Site, Member]]:
    environment["RETROTUNE_REQUESTS_PER_MINUTE"] = "1000000"
    with (
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder), *options, released=released, **environment) as site,
    ):
        yield site, Member(site)
