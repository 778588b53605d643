"""The API's endpoints. A token is the only way in: a browser's session does not count."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext
from ninja import File, Form, NinjaAPI, Query, Status, Swagger, UploadedFile
from ninja.errors import HttpError
from ninja.security import HttpBearer

from attribution.records.codec import encode_in_words
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.typed import as_config
from attribution.retrospective.options import RunOptions, restated
from attribution.text.strings import printable
from dashboard.api.models import ApiToken
from dashboard.api.recommending import recommendation_json
from dashboard.api.reports import report_json
from dashboard.api.schemas import Problem, RunList, RunStatus, Sent, Stated, TwoRuns, Wanted, Window, status_of
from dashboard.comparisons.pairs import request_comparison
from dashboard.runs import intake
from dashboard.runs.deletion import delete_run
from dashboard.runs.intake import NamedFile
from dashboard.runs.models import Run
from dashboard.runs.resending import start_run
from dashboard.teams.tokens import digest

REFUSALS = frozenset({400, 401, 403, 404})


class TeamToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiToken | None:
        known = ApiToken.objects.select_related("team", "membership__user")
        found = known.filter(digest=digest(token), membership__user__is_active=True).first()
        if found and request.method != "GET" and not found.can_write:
            raise HttpError(403, gettext("This token can only read."))
        if found and found.last_used != timezone.localdate():
            ApiToken.objects.filter(id=found.id).update(last_used=timezone.localdate())
        return found


api = NinjaAPI(
    title="Retrotune API",
    version="1",
    description="Send `Authorization: Bearer TOKEN`. Tokens are made on the team's page, and work in that team alone.",
    urls_namespace="api",
    auth=TeamToken(),
    docs=Swagger(settings={"validatorUrl": None}),
)


@api.exception_handler(InputError)
def _bad_input(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=400)


@api.get("/runs", response={200: RunList, REFUSALS: Problem}, url_name="runs")
def list_runs(request: HttpRequest, window: Query[Window]) -> Any:
    """The team's runs, the last changed first."""
    runs = Run.objects.filter(team=_token(request).team).only("title", "updated").order_by("-updated")
    return {"items": runs[window.offset : window.offset + window.limit], "count": runs.count()}


@api.post("/runs", response={201: RunStatus, REFUSALS: Problem}, url_name="runs")
def create_run(request: HttpRequest, sent: Form[Sent], files: File[list[UploadedFile]] = []) -> Any:  # noqa: B006
    """Start a run, with or without files. Poll it until its status is neither `queued` nor `running`.

    The same files and options again give the first run, so it is safe to retry.
    """
    token, options = _token(request), restated(RunOptions(), sent.options())
    run, _ = start_run(token.team, token.membership.user, _named(sent, files), sent.title, options, sent.step)
    return Status(201, status_of(run))


@api.get("/runs/{uuid:id}", response={200: RunStatus, REFUSALS: Problem}, url_name="run")
def get_run(request: HttpRequest, id: UUID) -> Any:
    """How far the analysis is, and what became of each file."""
    return status_of(_run(request, id))


@api.patch("/runs/{uuid:id}", response={200: RunStatus, REFUSALS: Problem}, url_name="run")
def change_run(request: HttpRequest, id: UUID, stated: Stated) -> Any:
    """Set the baseline, answer a question, or rename the run."""
    return status_of(_change(_run(request, id), Sent(**stated.dict()), []))


@api.delete("/runs/{uuid:id}", response={204: None, REFUSALS: Problem}, url_name="run")
def remove_run(request: HttpRequest, id: UUID) -> Any:
    """Delete the run, its files, its reports and their share links."""
    delete_run(_run(request, id), _token(request).membership.user)
    return Status(204, None)


@api.post("/runs/{uuid:id}/files", response={200: RunStatus, REFUSALS: Problem}, url_name="run-files")
def add_files(request: HttpRequest, id: UUID, sent: Form[Sent], files: File[list[UploadedFile]]) -> Any:
    """Add files. Sending the same bytes again changes nothing, so it is safe to retry."""
    return status_of(_change(_run(request, id), sent, files))


@api.get("/runs/{uuid:id}/report", response={200: dict[str, Any], REFUSALS | {409}: Problem}, url_name="run-report")
def get_report(request: HttpRequest, id: UUID, window: Query[Window]) -> HttpResponse:
    """What `analyze --json` or `compare --json` prints. `offset` and `limit` page through the workloads."""
    run = _run(request, id)
    report = run.reports.filter(number=run.revision).first()
    if report is None:
        raise HttpError(
            409, gettext("There is no report for the run's present files and options. Its status says why.")
        )
    return HttpResponse(
        encode_in_words(report_json(report, window.offset, window.limit)), content_type="application/json"
    )


@api.post("/compare", response={201: RunStatus, REFUSALS: Problem}, url_name="compare")
def compare(request: HttpRequest, pair: TwoRuns) -> Any:
    """Compare two analysed tuning runs. The answer is a run: poll it, then get its report. It is safe to retry."""
    old, new, options = _run(request, pair.old), _run(request, pair.new), {"fail_over": pair.fail_over or None}
    run = request_comparison(old, new, _token(request).membership.user, restated(RunOptions(), options))
    return Status(201, status_of(run))


@api.get("/recommend", response={200: dict[str, Any], REFUSALS: Problem}, url_name="recommend")
def recommend(request: HttpRequest, wanted: Query[Wanted]) -> HttpResponse:
    """What `recommend --json` prints, from all of the team's runs of the operator."""
    shape = as_config(printable(wanted.shape))
    answer = recommendation_json(_token(request).team_id, wanted.operator, shape, wanted.device, wanted.dtype)
    return HttpResponse(encode_in_words(answer), content_type="application/json")


def _token(request: HttpRequest) -> ApiToken:
    return vars(request)["auth"]


def _run(request: HttpRequest, id: UUID) -> Run:
    return get_object_or_404(Run, id=id, team=_token(request).team)


def _named(sent: Sent, files: list[UploadedFile]) -> list[NamedFile]:
    if sent.paths and len(sent.paths) != len(files):
        raise InputError(Message("form.paths_differ", files=len(files), paths=len(sent.paths)))
    return list(zip(sent.paths or [file.name or "" for file in files], files, strict=True))


def _change(run: Run, sent: Sent, files: list[UploadedFile]) -> Run:
    restated(RunOptions(), sent.options())  # refuses bad options before anything is stored
    intake.add_files(run, _named(sent, files), sent.step, sent.options())
    if (title := intake.tidy_title(sent.title)) and title != run.title:
        with transaction.atomic():
            Run.objects.filter(id=run.id).update(title=title)
            intake.reanalyse(run)  # a report never changes, and its exports carry the title
    return run
