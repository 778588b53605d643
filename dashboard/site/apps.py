from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "dashboard.site"
    label = "site"
