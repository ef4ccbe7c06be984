"""What the client makes of answers that no healthy registry gives."""

import socket

import pytest

from jobcompat import InvalidInput
from jobcompat.client import Client, RegistryError, connection
from jobcompat.messages import Retire

pytestmark = pytest.mark.usefixtures("releases")
PASS = {"verdict": "compatible", "jobs": []}
VERSIONS = {"quiet": 1, "send_invoice": 1}
FAIL = {"verdict": "incompatible", "jobs": []}
COMMANDS = [
    "check old",
    "plan old",
    "can-i-deploy --environment production --release r1",
    "deployment --environment production --release r1 --state started",
]
REPEATABLE = [
    lambda client: client.running(),
    lambda client: client.register("old", "r1"),
    lambda client: client.record_deployment("production", "r1", state="started"),
]
ENDINGS = [
    lambda client: client.record_deployment("production", "r1"),
    lambda client: client.record_deployment("production", state="stopped"),
    lambda client: client.retire("quiet", Retire("Gone.", workers=(1,))),
]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """Called in the place of each pause between two attempts."""
    listeners = []

    def backoff(_):
        for listener in listeners:
            listener()
        return 0

    monkeypatch.setattr(connection, "_BACKOFF", backoff)
    return listeners


@pytest.mark.parametrize(
    "answer",
    [
        None,
        (200, "<html>Sign in</html>"),
        (200, {}),
        (204, ""),
        (200, {"report": FAIL, "versions": VERSIONS, "stored": True}),
        (201, {"stored": True}),
        (302, {"report": PASS, "versions": VERSIONS, "stored": False}),
        (409, {"detail": "no", "report": PASS}),
        (404, "not here"),
        (422, {"detail": "no", "place": ["jobs", 7]}),
        (502, "<html>Bad gateway</html>"),
        (503, {"detail": "The database does not answer."}),
    ],
)
@pytest.mark.parametrize("command", COMMANDS)
def test_only_the_registrys_own_answer_is_a_pass(run, stand_in, answer, command):
    stand_in.answer = answer
    result = run(*command.split(), "--url", stand_in.url, "--app", "shop")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "fault in jobcompat" not in result.stderr


def test_a_pass_must_name_every_job(run, stand_in):
    stand_in.answer = 200, {"report": PASS, "versions": {}, "stored": False}
    assert run("check", "old", "--url", stand_in.url, "--app", "shop").exit_code == 2


def attempts(stand_in, answer, call):
    stand_in.answer = answer
    with Client(stand_in.url, "shop", retries=2) as client, pytest.raises(RegistryError) as raised:
        call(client)
    return len(stand_in.requests), "may have been stored" in str(raised.value)


@pytest.mark.parametrize("call", REPEATABLE)
@pytest.mark.parametrize("status", [None, 429, 502, 503, 504, 500, 401])
def test_what_can_be_repeated_is_retried_with_a_limit(stand_in, call, status):
    assert attempts(stand_in, status and (status, ""), call) == (1 if status in (500, 401) else 3, False)


@pytest.mark.parametrize("call", ENDINGS)
@pytest.mark.parametrize("status", [None, 429, 502, 503, 504])
def test_an_ending_is_not_repeated_once_it_may_have_arrived(stand_in, call, status):
    assert attempts(stand_in, status and (status, ""), call) == ((3, False) if status == 429 else (1, True))


def test_an_ending_that_was_never_sent_is_tried_again(pauses):
    paused = []
    pauses.append(lambda: paused.append(True))
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with Client(url, "shop") as client, pytest.raises(RegistryError) as raised:
            client.record_deployment("production", "r1")
    assert (len(paused) >= 3, "may have been stored" in str(raised.value)) == (True, False)


def test_a_retry_gets_the_answer_of_a_registry_that_is_back(stand_in, pauses):
    stand_in.answer = 503, ""
    pauses.append(lambda: setattr(stand_in, "answer", (200, {"report": PASS})))
    with Client(stand_in.url, "shop") as client:
        assert client.can_i_deploy("production", "r1")
    assert len(stand_in.requests) == 2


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
