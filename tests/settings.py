import atexit
import os
import shutil
import tempfile

os.environ["RETROTUNE_DATA"] = tempfile.mkdtemp(prefix="retrotune-tests-")
atexit.register(shutil.rmtree, os.environ["RETROTUNE_DATA"], ignore_errors=True)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does; more only get in each other's way
for name in ("DATABASE_URL", "REDIS_URL", "RETROTUNE_URL", "RETROTUNE_NOTICE_HOSTS", "RETROTUNE_SMTP_URL"):
    os.environ.pop(name, None)

from dashboard.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
