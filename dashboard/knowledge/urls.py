from django.urls import path

from dashboard.knowledge import editing, transfer_views, views

urlpatterns = [
    path("operators/", views.operators, name="operators"),
    path("operators/<uuid:id>/", views.operator, name="operator"),
    path("operators/<uuid:id>/charts/<slug:name>.json", views.chart, {"kind": "json"}, name="operator-chart"),
    path("operators/<uuid:id>/charts/<slug:name>.csv", views.chart, {"kind": "csv"}, name="operator-chart-csv"),
    path("operators/<uuid:id>/exports/<slug:format>/", views.export, name="operator-export"),
    path("operators/<uuid:id>/devices/", transfer_views.across_devices, name="operator-transfer"),
    path("operators/<uuid:id>/settings/", editing.edit, name="operator-settings"),
    path("operators/<uuid:id>/merge/", editing.merge, name="operator-merge"),
]
