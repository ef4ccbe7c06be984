"""What can be said about docker-compose.yml without a Docker engine."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from sqlalchemy import make_url

COMPOSE = Path(__file__).parent.parent / "docker-compose.yml"
SERVICES = YAML(typ="safe").load(COMPOSE)["services"]


def test_it_follows_the_compose_specification():
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec", COMPOSE]
    check = subprocess.run(command, capture_output=True, text=True)
    assert check.returncode == 0, check.stdout + check.stderr


@pytest.mark.parametrize(
    ("service", "name", "variable"),
    [
        ("jobcompat", "JOBCOMPAT_ADMIN_TOKEN", "JOBCOMPAT_ADMIN_TOKEN"),
        ("jobcompat", "PGPASSWORD", "POSTGRES_PASSWORD"),
        ("postgres", "POSTGRES_PASSWORD", "POSTGRES_PASSWORD"),
    ],
)
def test_a_secret_is_demanded_and_has_no_default(service, name, variable):
    assert SERVICES[service]["environment"][name].startswith(f"${{{variable}:?")


def test_the_url_names_the_database_and_leaves_the_password_out():
    url = make_url(SERVICES["jobcompat"]["environment"]["JOBCOMPAT_DATABASE"])
    postgres = SERVICES[url.host]["environment"]
    assert (url.username, url.database) == (postgres["POSTGRES_USER"], postgres["POSTGRES_DB"])
    assert url.password is None


@pytest.mark.parametrize(
    ("variables", "published"),
    [
        ({}, "127.0.0.1:8080:8080"),
        ({"JOBCOMPAT_PORT": "9000"}, "127.0.0.1:9000:8080"),
        ({"JOBCOMPAT_HOST": "0.0.0.0"}, "0.0.0.0:8080:8080"),
    ],
)
def test_it_publishes_on_loopback_unless_asked_for_more(variables, published):
    (port,) = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert re.sub(r"\$\{(\w+):-(.*?)\}", lambda found: variables.get(found[1], found[2]), port) == published
