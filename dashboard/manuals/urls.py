from django.urls import URLPattern, URLResolver, include, path

from dashboard.manuals import list_views, reading_views, review_views, writing_views
from dashboard.reports.scope import View


def export_paths(view: View, name: str) -> list[URLPattern]:
    return [path(f"export.{end}", view, {"extension": end}, name=f"{name}-{end}") for end in ("html", "md")]


def evidence_paths(view: View, name: str) -> list[URLPattern]:
    route = "evidence/<uuid:report_id>/<slug:kind>/<slug:part>"
    return [path(f"{route}.{end}", view, {"extension": end}, name=f"{name}-{end}") for end in ("json", "csv")]


_one_manual: list[URLPattern | URLResolver] = [
    path("", reading_views.newest, name="manual"),
    path("draft/", reading_views.draft, name="draft"),
    path("draft/", include(export_paths(reading_views.export_draft, "draft"))),
    path("changes/", reading_views.changes, name="manual-changes"),
    path("edit/", writing_views.edit, name="manual-edit"),
    path("preview/", writing_views.preview, name="manual-preview"),
    path("evidence/", writing_views.pick_evidence, name="manual-picker"),
    path("redraft/<uuid:report_id>/", writing_views.draft_again, name="manual-redraft"),
    path("delete/", writing_views.delete, name="manual-delete"),
    path("submit/", review_views.submit, name="manual-submit"),
    path("comments/", review_views.comment, name="manual-comment"),
]
_one_revision = [
    path("", reading_views.revision, name="revision"),
    path("approve/", review_views.decide, {"approve": True}, name="revision-approve"),
    path("reviewers/", review_views.pick_reviewers, name="revision-reviewers"),
    path("request-changes/", review_views.decide, {"approve": False}, name="revision-request-changes"),
    *export_paths(reading_views.export_revision, "revision"),
]

urlpatterns = [
    path("", list_views.handbook, name="manuals"),
    path("inbox/", list_views.inbox, name="inbox"),
    path("all/", list_views.all_manuals, name="manuals-all"),
    path("from/<uuid:report_id>/", writing_views.start_draft, name="manual-draft"),
    path("<uuid:manual_id>/", include(_one_manual)),
    path("revisions/<uuid:revision_id>/", include(_one_revision)),
    path("comments/<uuid:comment_id>/resolve/", review_views.resolve, name="comment-resolve"),
    path("contradictions/<uuid:contradiction_id>/dismiss/", review_views.dismiss, name="contradiction-dismiss"),
    *evidence_paths(reading_views.evidence, "evidence"),
]
