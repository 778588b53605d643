from django.urls import path

from dashboard.devices import fact_views, operator_views, views

urlpatterns = [
    path("devices/", views.index, name="devices"),
    path("devices/new/", views.add, name="device-add"),
    path("devices/peaks/", views.upload_peaks, name="device-peaks"),
    path("devices/peaks/<uuid:id>/", views.import_status, name="device-import"),
    path("devices/catalogue/<slug:slug>/", views.catalogue_detail, name="catalogue-device"),
    path("devices/catalogue/<slug:slug>/roofs.json", views.chart, {"kind": "json"}),
    path("devices/catalogue/<slug:slug>/roofs.csv", views.chart, {"kind": "csv"}),
    path("devices/<uuid:id>/", views.detail, name="device"),
    path("devices/<uuid:id>/roofs.json", views.chart, {"kind": "json"}),
    path("devices/<uuid:id>/roofs.csv", views.chart, {"kind": "csv"}),
    path("devices/<uuid:id>/edit/", views.edit, name="device-edit"),
    path("devices/<uuid:id>/delete/", views.delete, name="device-delete"),
    path("operators/<uuid:id>/hardware/", operator_views.of_operator, name="operator-hardware"),
    path("reports/<uuid:id>/hardware/<slug:key>/", operator_views.of_workload, name="operator-hardware-of"),
    path("reports/<uuid:id>/hardware/<slug:key>/fact/", fact_views.give_fact, name="roof-fact"),
]
