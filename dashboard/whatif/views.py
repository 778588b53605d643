"""The file of runs to do, the what-if section, and the plan's page."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from dashboard.reports import stored
from dashboard.reports.estimate_tables import MOST_SHAPES_IN_SHEET, plan_table
from dashboard.reports.next_runs import next_runs_sheet, wanting_runs
from dashboard.reports.scope import ReportScope
from dashboard.runs.stored_details import decoded
from dashboard.site.downloads import download
from dashboard.whatif import asking
from dashboard.whatif.fitting import fitting_job, model_of
from dashboard.whatif.forms import PlanForm


def next_runs_csv(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    """For one shape, or for all of them."""
    report, summary, key = scope.report, stored.summary_of(scope.report), request.GET.get("shape")
    first = report.workloads.filter(position__lt=MOST_SHAPES_IN_SHEET).order_by("position")
    details = wanting_runs([stored.detail_of(report, key)] if key else decoded(first))
    if not details:
        raise Http404
    return download(next_runs_sheet(summary, details), f"{report.title} next runs", "csv", "text/csv")


def what_if(request: HttpRequest, scope: ReportScope, key: str) -> HttpResponse:
    """The form with its first answer, or, when the form asks, the answer alone. A page polls for the model."""
    detail = stored.detail_of(scope.report, key)
    if "HX-Request" in request.headers and not request.GET and (job := fitting_job(scope.report, detail.index)):
        return render(request, "whatif/what_if.html", {"scope": scope, "detail": detail, "job": job})
    model = model_of(scope.report, detail.index)
    if model is None:
        return render(request, "whatif/_no_model.html")
    form = asking.form_of(model, detail)
    cells = {field.id: field.value for fields in form.values() for field in fields} | request.GET.dict()
    context = asking.answer(model, form, cells) | form
    return render(request, "whatif/_answer.html" if request.GET else "whatif/_form.html", context)


def plan(request: HttpRequest) -> HttpResponse:
    form = PlanForm(request.GET or None)
    if not form.is_valid():
        return render(request, "whatif/plan.html", {"form": form})
    made = form.cleaned_data["plan"]
    if "download" in request.GET:
        return download(form.cleaned_data["sheet"], "plan", "csv", "text/csv")
    return render(request, "whatif/plan.html", {"form": form, "plan": made, "table": plan_table(made.configs)})
