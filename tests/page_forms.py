"""The forms on a page, sent as a browser sends them."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urlencode, urljoin, urlsplit

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import resolve

LOG = b"block,time_us\n32,10\n64,8\n"


@dataclass
class PageForm:
    page: str
    action: str
    values: dict = field(default_factory=dict)
    blanks: list = field(default_factory=list)  # fields that must be filled in
    file_field: str | None = None

    @property
    def name(self):
        return resolve(urlsplit(self.action).path).url_name

    def send(self, client, **typed):
        values = self.values | dict.fromkeys(self.blanks, "typed") | typed
        headers = {"Referer": f"http://testserver{self.page}"}
        if self.file_field:
            return client.post(
                self.action, values | {self.file_field: SimpleUploadedFile("a.csv", LOG)}, headers=headers
            )
        return client.post(
            self.action, urlencode(values, doseq=True), "application/x-www-form-urlencoded", headers=headers
        )


class _Parser(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.page, self.forms, self.form, self.open, self.choosing = page, [], None, None, None

    def handle_starttag(self, tag, pairs):
        given = dict(pairs)
        if tag == "form" and given.get("method") == "post":
            self.form = PageForm(self.page, urljoin(self.page, given.get("action", "")))
            self.forms.append(self.form)
        elif self.form and tag == "option" and self.choosing:
            name, required = self.choosing
            if "selected" in given or name not in self.form.values or (required and not self.form.values[name]):
                self.form.values[name] = given.get("value") or ""
        elif self.form and given.get("name") and tag in ("input", "select", "textarea"):
            self._field(tag, given["name"], given)

    def _field(self, tag, name, given):
        if tag == "select":
            self.choosing = name, "required" in given
        elif given.get("type") == "file":
            self.form.file_field = name
        elif given.get("type") not in ("checkbox", "radio"):
            self.form.values[name], self.open = given.get("value") or "", name if tag == "textarea" else None
            self.form.blanks += [name] * ("required" in given and not given.get("value"))
        elif "checked" in given:
            self.form.values.setdefault(name, []).append(given.get("value", "on"))

    def handle_data(self, data):
        if self.open and data.strip():
            self.form.values[self.open] += data.removeprefix("\n")
            self.form.blanks = [name for name in self.form.blanks if name != self.open]

    def handle_endtag(self, tag):
        self.open = None
        self.choosing = None if tag == "select" else self.choosing
        self.form = None if tag == "form" else self.form


def forms_in(response):
    parser = _Parser(response.wsgi_request.get_full_path())
    parser.feed(response.getvalue().decode())
    return parser.forms


def form_on(client, page, name):
    """The first form on the page that is sent to the URL of this name."""
    return next(form for form in forms_in(client.get(page, follow=True)) if form.name == name)
