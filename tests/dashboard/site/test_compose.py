import re

import environ
import yaml

from tests.data import ROOT

PASSWORD = "a/b#c?d@e%2F"


def test_any_database_password_reaches_postgresql_as_it_was_typed():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    for name in ("web", "worker"):
        stated = services[name]["environment"].items()
        given = {key: re.sub(r"\$\{POSTGRES_PASSWORD.*?\}", PASSWORD, value) for key, value in stated}
        database = environ.Env.db_url_config(given["DATABASE_URL"])
        assert (database["HOST"], database["NAME"], database["USER"]) == ("postgres", "retrotune", "retrotune")
        assert (database["PASSWORD"] or given["PGPASSWORD"]) == PASSWORD  # libpq's own order
