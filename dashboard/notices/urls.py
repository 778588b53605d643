from django.urls import path

from dashboard.notices import views

urlpatterns = [
    path("", views.page, name="notices"),
    path("mail/", views.mail, name="notices-mail"),
    path("<uuid:id>/test/", views.test, name="webhook-test"),
    path("<uuid:id>/remove/", views.remove, name="webhook-remove"),
]
