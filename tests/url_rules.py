"""Who may use each URL. A pattern that is not listed here fails the walk.

A route is written as in urls.py, but each placeholder holds what to put there: a name from tests.world.build_world,
or a literal in quotes. So "runs/<uuid:id>/" is "runs/<run>/".
"""

import re
from dataclasses import dataclass
from enum import IntEnum

PLACEHOLDER = re.compile(r"<([^>]+)>")


class Who(IntEnum):
    """The least that a caller needs."""

    ANYONE = 0
    LINK = 1  # the token in the URL
    ACCOUNT = 2
    VIEWER = 3
    EDITOR = 4
    OWNER = 5


@dataclass(frozen=True)
class Rule:
    route: str
    get: Who | None  # None: the method is not meant to do anything
    post: Who | None
    writes_by: tuple[str, ...] = ("POST",)  # the methods that `post` is about

    @property
    def is_api(self):
        return self.route.startswith("api/")

    def is_meant(self, method):
        return (self.get if method == "GET" else self.post) is not None

    def needs(self, method):
        """A method that is not meant to do anything must still keep out those whom the other one does."""
        own, other = (self.get, self.post) if method == "GET" else (self.post, self.get)
        return other if own is None else own

    @property
    def names_a_thing(self):
        """Otherwise it is about the caller's own team, whichever that is."""
        return any(not name.startswith(("'", "catalogue")) for name in PLACEHOLDER.findall(self.route))

    def url(self, world):
        return "/" + PLACEHOLDER.sub(lambda name: str(world.get(name[1]) or _literal(name[1])), self.route)


def _literal(name):
    assert name.startswith("'"), f"tests/world.py makes no {name}"
    return name.strip("'")


def shape_of(route):
    return PLACEHOLDER.sub("<>", route)


def rules(routes, get=None, post=None, **more):
    return [Rule(route.removeprefix("/"), get, post, **more) for route in routes.split()]


def under(prefix, routes):
    return " ".join(prefix + route.removeprefix("/") for route in routes.split())


# Mounted for members and under share links alike.
RETROSPECTIVE = """/ export.html export.md shapes/ shapes/choices/ shapes.csv next-runs.csv trials/ trials.csv
    charts/<key>/<'waterfall'>.json charts/<key>/<'waterfall'>.csv why/<key>/effects.csv
    why/<key>/counters.config.csv"""
JOURNEY = "/ export.html export.md steps.csv changes.csv journey/<'progress'>.json journey/<'progress'>.csv"
COMPARISON = """/ export.html export.md differences.csv settling-runs.csv scatter/<difference>.json
    scatter/<difference>.csv failing/<difference>.csv"""
EVIDENCE = "evidence/<report>/<'waterfall'>/<shown_key>.json evidence/<report>/<'waterfall'>/<shown_key>.csv"

RULES = [
    # Getting in
    *rules("healthz", get=Who.ANYONE),
    *rules("sign-in/", get=Who.ANYONE, post=Who.ANYONE),
    *rules("setup/<'spent'>/"),
    *rules("join/<invitation_token>/ recover/<recovery_token>/", get=Who.LINK, post=Who.LINK),
    *rules("sign-out/ removals/dismiss/", post=Who.ACCOUNT),
    *rules("signed-in/", get=Who.ACCOUNT),
    *rules("password/ teams/new/", get=Who.ACCOUNT, post=Who.ACCOUNT),
    # Teams
    *rules("team/ team/activity/", get=Who.VIEWER),
    *rules("teams/<team>/switch/", post=Who.VIEWER),
    *rules(under("teams/<team>/", "rename/ invitations/ invitations/<invitation>/withdraw/"), post=Who.OWNER),
    *rules(under("teams/<team>/members/<member>/", "role/ remove/ password-link/"), post=Who.OWNER),
    # Runs and jobs
    *rules("/ runs/<run>/ runs/<run>/history/ runs/files/<file>/download/ jobs/<job>/", get=Who.VIEWER),
    *rules("reports/<report>/exports/<export>/", get=Who.VIEWER),
    *rules("runs/<run>/files/", get=Who.VIEWER, post=Who.EDITOR),
    *rules("upload/ runs/<run>/delete/ runs/<run>/baseline/ runs/files/<file>/", get=Who.EDITOR, post=Who.EDITOR),
    *rules("runs/<run>/profiles/ runs/<journey_run>/steps/", get=Who.EDITOR, post=Who.EDITOR),
    *rules("examples/ runs/<run>/device/ runs/<run>/files/add/ runs/files/<file>/remove/", post=Who.EDITOR),
    *rules("jobs/<job>/retry/ jobs/<job>/cancel/ reports/<journey>/compare/", post=Who.EDITOR),
    *rules("reports/<report>/trials/<'0'>/set-aside/", get=Who.EDITOR, post=Who.EDITOR),
    *rules("reports/<report>/trials/<'0'>/restore/ runs/<run>/rulings/undo/", post=Who.EDITOR),
    *rules("plan/", get=Who.ACCOUNT),
    # Reports
    *rules(under("reports/<report>/", f"{RETROSPECTIVE} what-if/<key>/"), get=Who.VIEWER),
    *rules(under("reports/<journey>/", JOURNEY), get=Who.VIEWER),
    *rules("reports/<report>/hardware/<key>/ reports/<report>/hardware/<key>/fact/", get=Who.EDITOR, post=Who.EDITOR),
    *rules(under("reports/<comparison>/", COMPARISON), get=Who.VIEWER),
    *rules("runs/<run>/compare/", get=Who.VIEWER, post=Who.EDITOR),
    # Operators and devices
    *rules("operators/ operators/<operator>/ operators/<operator>/exports/<'triton'>/", get=Who.VIEWER),
    *rules(under("operators/<operator>/charts/", "<'map'>.json <'map'>.csv"), get=Who.VIEWER),
    *rules(under("operators/<operator>/", "settings/ hardware/"), get=Who.EDITOR, post=Who.EDITOR),
    *rules("operators/<operator>/devices/", get=Who.VIEWER),
    *rules("operators/<operator>/merge/", post=Who.EDITOR),
    *rules(under("devices/catalogue/<catalogue_device>/", "/ roofs.json roofs.csv"), get=Who.ACCOUNT),
    *rules(under("devices/", "/ <device>/ <device>/roofs.json <device>/roofs.csv peaks/<peaks>/"), get=Who.VIEWER),
    *rules(under("devices/", "new/ peaks/ <device>/edit/"), get=Who.EDITOR, post=Who.EDITOR),
    *rules("devices/<device>/delete/", post=Who.EDITOR),
    # Manuals
    *rules(under("manuals/", f"/ inbox/ all/ {EVIDENCE}"), get=Who.VIEWER),
    *rules(under("manuals/<manual>/", "/ draft/ draft/export.html draft/export.md changes/"), get=Who.VIEWER),
    *rules(under("manuals/revisions/<revision>/", "/ export.html export.md"), get=Who.VIEWER),
    *rules("manuals/<manual>/evidence/", get=Who.EDITOR),
    *rules("manuals/<manual>/edit/", get=Who.EDITOR, post=Who.EDITOR),
    *rules(under("manuals/<manual>/", "preview/ redraft/<report>/ submit/ comments/"), post=Who.EDITOR),
    *rules(under("manuals/revisions/<revision>/", "approve/ request-changes/ reviewers/"), post=Who.EDITOR),
    *rules(under("manuals/", "from/<report>/ comments/<comment>/resolve/"), post=Who.EDITOR),
    *rules("manuals/contradictions/<contradiction>/dismiss/", post=Who.EDITOR),
    *rules("manuals/<manual>/delete/", post=Who.OWNER),
    # The API, where a caller's token stands for them
    *rules("api-tokens/", get=Who.VIEWER, post=Who.EDITOR),
    *rules("api-tokens/<api_token>/revoke/", post=Who.OWNER),
    *rules("api/v1/openapi.json api/v1/docs", get=Who.ANYONE),
    *rules("api/v1/"),
    *rules("api/v1/runs", get=Who.VIEWER, post=Who.EDITOR),
    *rules("api/v1/runs/<run>", get=Who.VIEWER, post=Who.EDITOR, writes_by=("PATCH", "DELETE")),
    *rules("api/v1/runs/<run>/files", post=Who.EDITOR),
    *rules("api/v1/runs/<run>/report", get=Who.VIEWER),
    *rules("api/v1/compare", post=Who.EDITOR),
    *rules("api/v1/recommend", get=Who.VIEWER),
    # Notices
    *rules("team/notices/", get=Who.VIEWER, post=Who.OWNER),
    *rules("team/notices/mail/", get=Who.VIEWER, post=Who.VIEWER),
    *rules(under("team/notices/<webhook>/", "test/ remove/"), post=Who.OWNER),
    # Sharing
    *rules("shares/", get=Who.VIEWER),
    *rules("shares/report/<report>/ shares/revision/<revision>/", get=Who.EDITOR, post=Who.EDITOR),
    *rules("shares/<link>/revoke/", post=Who.EDITOR),
    *rules(under("s/<report_token>/", RETROSPECTIVE), get=Who.LINK),
    *rules(under("s/<journey_token>/", JOURNEY), get=Who.LINK),
    *rules(under("s/<comparison_token>/", COMPARISON), get=Who.LINK),
    *rules(under("s/manual/<manual_token>/", f"/ export.html export.md {EVIDENCE}"), get=Who.LINK),
]
