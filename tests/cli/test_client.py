"""What the client makes of answers that no healthy registry gives."""

import socket

import pytest

from jobcompat import InvalidInput
from jobcompat.client import Client, RegistryError

pytestmark = pytest.mark.usefixtures("releases")
PASS = {"verdict": "compatible", "jobs": []}
VERSIONS = {"quiet": 1, "send_invoice": 1}


@pytest.mark.parametrize(
    "answer",
    [
        None,
        (200, "<html>Sign in</html>"),
        (200, {}),
        (204, ""),
        (200, {"report": PASS, "versions": {}, "stored": False}),
        (302, {"report": PASS, "versions": VERSIONS, "stored": False}),
        (409, {"detail": "no", "report": PASS}),
        (404, "not here"),
        (422, {"detail": "no", "place": ["jobs", 7]}),
        (502, "<html>Bad gateway</html>"),
        (503, {"detail": "The database does not answer."}),
    ],
)
def test_only_the_registrys_own_answer_is_a_pass(run, stand_in, answer):
    stand_in.answer = answer
    result = run("check", "old", "--url", stand_in.url, "--app", "shop")
    assert (result.exit_code, result.stdout, len(stand_in.requests)) == (2, "", 1)
    assert "fault in jobcompat" not in result.stderr


def test_an_unreachable_registry_is_named_without_its_password(run):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        result = run("check", "old", "--url", f"http://me:secret@{address}", "--app", "shop")
    assert result.exit_code == 2
    assert result.stderr.startswith(f"error: no answer from the registry at http://{address}: ")


@pytest.mark.parametrize("body", [{}, {"status": "ok"}])
def test_defaults_are_not_taken_for_settings(stand_in, body):
    stand_in.answer = 200, body
    with (
        Client(stand_in.url, "shop") as client,
        pytest.raises(RegistryError, match="not a registry's answer"),
    ):
        client.settings()


def test_names_are_single_segments_below_the_urls_own_path(stand_in):
    stand_in.answer = 200, {"rollout": "mixed"}
    with Client(f"{stand_in.url}/registry", "a/b", "secret") as client:
        client.settings("..")
    ((_, path, headers),) = stand_in.requests
    assert path == "/registry/v1/apps/a%2Fb/jobs/%2E%2E/config"
    assert headers["Authorization"] == "Bearer secret"


@pytest.mark.parametrize("url", ["", "localhost:8080", "ftp://host", "http://", "http://host:port"])
def test_a_url_that_is_none_is_refused(url):
    with pytest.raises(InvalidInput, match="URL must look like"):
        Client(url, "shop")
