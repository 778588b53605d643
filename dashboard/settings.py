"""Django's settings. Everything that varies comes from the environment: see docs/team-setup.md."""

import os
import secrets
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import environ
from filelock import FileLock

from attribution.text import language
from dashboard import paths

env = environ.Env()

DATA_DIR = paths.data_folder()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)


def _stored_secret(path: Path) -> str:
    with FileLock(path.with_suffix(".lock")):
        if not path.exists() or not path.stat().st_size:
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                file.write(secrets.token_urlsafe(50))
    return path.read_text()


SECRET_KEY = _stored_secret(DATA_DIR / "secret-key")
DEBUG = False

SITE_URL = env.str("RETROTUNE_URL", "http://127.0.0.1:8000").rstrip("/")
_site = urlsplit(SITE_URL)
_https = _site.scheme == "https"
ALLOWED_HOSTS = [_site.hostname, "127.0.0.1", "localhost"]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
SECURE_HSTS_SECONDS = 31_536_000 if _https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
# Browsers ignore this header over plain HTTP, and say so in the console.
SECURE_CROSS_ORIGIN_OPENER_POLICY = "same-origin" if _https else None
SESSION_COOKIE_NAME = "retrotune_session"
CSRF_COOKIE_NAME = "retrotune_csrf"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "script-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],  # BokehJS writes style elements
        "img-src": ["'self'", "data:", "blob:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "django.forms",
    "ninja",
    "dashboard.site",
    "dashboard.teams",
    "dashboard.catalog",
    "dashboard.jobs",
    "dashboard.runs",
    "dashboard.comparisons",
    "dashboard.knowledge",
    "dashboard.whatif",
    "dashboard.manuals",
    "dashboard.notices",
    "dashboard.sharing",
    "dashboard.api",
    "dashboard.examples",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "dashboard.site.wording.SiteWording",
    "dashboard.site.guards.Guards",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "dashboard.teams.middleware.SignInRequired",  # before the check of a form's token, which ends with the sign-in
    "django.middleware.csrf.CsrfViewMiddleware",
    "dashboard.site.once.OnceOnly",
    "dashboard.teams.middleware.StayInTeam",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "dashboard.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [paths.TEMPLATES],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.i18n",
                "dashboard.site.templatetags.display",
                "dashboard.teams.templatetags.form_stamp",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "dashboard.site.wording.switch",
                "dashboard.teams.context.team",
            ],
        },
    }
]
FORM_RENDERER = "dashboard.site.forms.Renderer"

_journal = "PRAGMA journal_mode=WAL; PRAGMA journal_size_limit=1000000"  # or it stays as large as the largest report
_sqlite = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "retrotune.sqlite3",
    # IMMEDIATE makes writers queue; by default one that began as a reader fails at once with "locked".
    "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 60, "init_command": _journal},
}
_database = env.db_url("DATABASE_URL") if env.str("DATABASE_URL", "") else _sqlite
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 2000}}}

AUTH_USER_MODEL = "teams.User"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "runs"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# Failures count per name and address together: behind a proxy everybody may share one address.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = False
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "next"]  # `next` may hold an invitation's token
AXES_LOCKOUT_TEMPLATE = "teams/locked.html"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

LANGUAGE_CODE, LANGUAGES = language.ENGLISH, list(language.LANGUAGES.items())
LANGUAGE_COOKIE_NAME = "retrotune_language"
FORMAT_MODULE_PATH = "dashboard.site.formats"
TIME_ZONE = env.str("RETROTUNE_TIME_ZONE", "UTC")

STATIC_URL = "/static/"
STATICFILES_DIRS = [paths.STATIC]
STATICFILES_FINDERS = [
    "django.contrib.staticfiles.finders.FileSystemFinder",
    "django.contrib.staticfiles.finders.AppDirectoriesFinder",
    "dashboard.site.finders.BokehFinder",
]
WHITENOISE_USE_FINDERS = True

MEDIA_ROOT = DATA_DIR / "files"  # never served: every download goes through a view
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_NUMBER_FILES = 2000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000

REQUESTS_PER_MINUTE = env.int("RETROTUNE_REQUESTS_PER_MINUTE", 6000)  # from one address


def _names_in(variable: str) -> list[str]:
    return env.str(variable, "").replace(",", " ").lower().split()


# Notices go nowhere until these name somewhere: see docs/notices.md.
NOTICE_HOSTS = _names_in("RETROTUNE_NOTICE_HOSTS")
EMAIL_HOST, EMAIL_TIMEOUT = "", 10
if env.str("RETROTUNE_SMTP_URL", ""):
    vars().update(env.email_url("RETROTUNE_SMTP_URL"))
DEFAULT_FROM_EMAIL = env.str("RETROTUNE_MAIL_FROM", "") or f"retrotune@{_site.hostname}"
MAIL_DOMAINS = _names_in("RETROTUNE_MAIL_DOMAINS") or [DEFAULT_FROM_EMAIL.rpartition("@")[2].rstrip(">").lower()]

REDIS_URL = env.str("REDIS_URL", "")
# A job's kind names its handler: see dashboard/jobs/queue.py.
JOB_HANDLERS = {
    "refresh_operator": "dashboard.knowledge.refresh.refresh_operator",
    "analyse_run": "dashboard.runs.analysis.analyse_run",
    "compare_runs": "dashboard.comparisons.job.compare_runs",
    "export_html": "dashboard.reports.html_download.make_export",
    "fit_model": "dashboard.whatif.fitting.fit_model",
    "check_manual": "dashboard.manuals.staleness.check_manual",
    "read_peaks": "dashboard.devices.store.read_peaks",
    "send_notice": "dashboard.notices.delivery.send_notice",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "dashboard.site.logs.TokenHidingFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
