"""RabbitMQ's layouts, on a real node. Each test has a virtual host of its own."""

import json
import uuid
from contextlib import ExitStack

import httpx
import pytest
from celery import Celery
from dramatiq.common import dq_name, xq_name
from kombu import Connection

from jobcompat.errors import InvalidInput
from jobcompat.scan.brokers.rabbitmq import layout
from jobcompat.scan.brokers.rabbitmq.management import locate
from scan.support import PASSWORD, eventually, free_port, task

QUORUM = {"x-queue-type": "quorum"}
MAIL = [task("mail", "user")]


class Host:
    def __init__(self, amqp_url, http, stack):
        self.name, self.http, self._stack = uuid.uuid4().hex, http, stack
        self.url = amqp_url.removesuffix("/") + self.name
        self.put(f"vhosts/{self.name}")
        # The user of docs/scan.md, who may touch no queue.
        self.put(f"users/{self.name}", password=PASSWORD, tags="monitoring")
        self.put(f"permissions/{self.name}/{self.name}", configure="^$", write="^$", read="^$")
        self.watcher = self.url.replace("guest:guest", f"{self.name}:{PASSWORD}")
        self.options = "--management-url", str(http.base_url)

    def put(self, path, **body):
        self.http.put(path, json=body).raise_for_status()

    def declare(self, queue, arguments=None):
        self.put(f"queues/{self.name}/{queue}", durable=True, arguments=arguments or {})

    def connect(self):
        options = {"confirm_publish": True}
        return self._stack.enter_context(Connection(self.url, transport_options=options))

    def publish(self, queue):
        with self.connect() as connection:
            connection.Producer().publish("a secret", routing_key=queue)


@pytest.fixture
def host(amqp_url, management_port, monkeypatch):
    monkeypatch.setattr(layout, "_PAUSE", 0)
    monkeypatch.setattr(layout, "LAG", 2)  # The tests' node counts its quorum queues twice a second.
    api = f"http://127.0.0.1:{management_port}/api/"
    with httpx.Client(base_url=api, auth=("guest", "guest"), timeout=60) as http, ExitStack() as stack:
        eventually(lambda: http.get("whoami").is_success, httpx.TransportError)
        yield Host(amqp_url, http, stack)


@pytest.fixture
def count(host, run):
    def count(*more, framework="celery", format="json"):
        options = "--framework", framework, "--watch", 0, "--against", MAIL, "--format", format
        result = run("scan", host.watcher, *host.options, *options, *more)
        return json.loads(result.stdout) if format == "json" else result.output

    return count


@pytest.fixture
def retire(host, retirable):
    retire = retirable()
    return lambda *more, framework="celery": retire(
        *host.options, *more, framework=framework, url=host.watcher
    )


def depths(found):
    return {
        queue: [*each.values()] for queue, each in found["counts"]["depths"].items() if any(each.values())
    }


def test_messages_are_counted_as_they_are_now_and_none_is_delivered(host, count):
    with Celery(broker=host.url, set_as_current=False) as app:
        app.conf.broker_transport_options = {"confirm_publish": True}
        for _ in range(3):
            app.send_task("mail", [1])
    channel = host.connect().channel()
    channel.basic_get("celery")
    found = count()
    assert (depths(found), found["verdict"], found["counts"]["jobs"]) == ({"celery": [2, 1]}, "counted", {})
    assert count(format="text").splitlines() == [
        "queue   ready  unacknowledged",
        "celery      2               1",
        "",
        "Counted 3 jobs in 1 queue. No message was read.",
    ]
    assert not channel.basic_get("celery").delivery_info["redelivered"]


def test_only_empty_queues_are_compatible_with_new_workers(host, count):
    assert "there is no Celery queue here" in count("--next", MAIL)["counts"]["gaps"][0]
    host.declare("celery")
    assert count("--next", MAIL)["verdict"] == "compatible"
    host.publish("celery")
    assert count("--next", MAIL)["verdict"] == "incomplete"


@pytest.mark.parametrize("arguments", [{}, QUORUM], ids=["classic", "quorum"])
def test_a_version_is_kept_until_its_job_is_acknowledged(host, retire, arguments):
    host.declare("celery", arguments), host.publish("celery")
    assert "the queue `celery` has messages" in retire("--workers-idle")
    channel = host.connect().channel()
    job = channel.basic_get("celery")
    assert "the queue `celery` has messages" in retire("--workers-idle")
    channel.basic_ack(job.delivery_tag)
    assert eventually(lambda: retire("--workers-idle") is None)


def test_a_connected_client_may_be_a_worker_of_celery(host, retire):
    host.declare("celery")
    with host.connect() as connection:
        connection.connect()
        assert "clients are connected" in retire()
    host.put(f"users/{host.name}", password=PASSWORD, tags="management")
    assert "the tag `monitoring`" in retire()
    host.put(f"users/{host.name}", password=PASSWORD, tags="monitoring")
    assert eventually(lambda: retire() is None)


def test_delay_and_dead_letter_queues_are_the_apps_too(host, count):
    host.put(f"exchanges/{host.name}/graveyard", type="fanout")
    host.declare("celery", {"x-dead-letter-exchange": "graveyard"})
    host.declare("later", {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "celery"})
    own = ["dead", "later", "celery_delayed_3", "celery@host.dq2"]
    for queue in *own, "theirs", "celeryev.1", str(uuid.uuid4()):
        if queue != "later":
            host.declare(queue)
        host.publish(queue)
    host.http.post(f"bindings/{host.name}/e/graveyard/q/dead", json={}).raise_for_status()
    assert set(depths(count("--queue", "celery"))) == set(own)
    assert set(depths(count())) == {*own, "theirs"}


def test_so_is_one_that_a_policy_has_just_named(host, count):
    host.declare("celery"), host.declare("dead"), host.publish("dead")
    definition = {"dead-letter-exchange": "", "dead-letter-routing-key": "dead"}
    host.put(f"policies/{host.name}/graveyard", pattern="^celery$", definition=definition)
    assert set(depths(count("--queue", "celery"))) == {"dead"}


def test_the_delayed_and_the_dead_of_dramatiq_keep_a_version(host, retire):
    host.declare("default"), host.declare("theirs"), host.publish("theirs")
    for queue in dq_name("default"), xq_name("default"):
        host.declare(queue), host.publish(queue)
        assert f"`{queue}` has messages" in retire("--queue", "default", framework="dramatiq")
        host.connect().channel().queue_purge(queue)
    assert retire("--queue", "default", framework="dramatiq") is None


def test_a_queue_that_comes_during_the_scan_makes_it_incomplete(host, count, monkeypatch):
    host.declare("celery")
    monkeypatch.setattr(layout.time, "sleep", lambda _: host.declare("late"))
    assert "`late` are down, or came or went" in count()["counts"]["gaps"][0]


def test_a_scan_only_gets(host, count, monkeypatch):
    host.declare("celery")
    send, methods = httpx.Client.send, set()
    monkeypatch.setattr(
        httpx.Client, "send", lambda *both, **more: methods.add(both[1].method) or send(*both, **more)
    )
    assert (count("--queue", "celery")["verdict"], methods) == ("counted", {"GET"})


def test_the_password_is_in_no_error(host, run):
    api, wrong = str(host.http.base_url), host.watcher.replace(PASSWORD, f"{PASSWORD}2")
    for url, management, cause in [
        (wrong, api, "it refuses the user"),
        (f"{host.watcher}2", api, "it has no such virtual host"),
        (host.watcher, f"http://me:{PASSWORD}@127.0.0.1:{free_port()}", "is out of reach"),
        (host.watcher, f"http://me:{PASSWORD}/@127.0.0.1:{free_port()}", "must look like"),
        (host.watcher.replace(PASSWORD, f"{PASSWORD}/"), api, "must look like"),
    ]:
        result = run("scan", url, "--management-url", management, "--framework", "celery", "--against", MAIL)
        assert (result.exit_code, cause in result.output, PASSWORD in result.output) == (2, True, False)


@pytest.mark.parametrize(
    ("url", "management", "found"),
    [
        ("amqp://a:b%2F@mq.invalid//", None, ("http://mq.invalid:15672", ("a", "b/"), "/")),
        ("amqps://mq.invalid/shop", None, ("https://mq.invalid:15671", ("guest", "guest"), "shop")),
        (
            "pyamqp://a:b@mq.invalid:1/%2F",
            "https://c:d@ui.invalid/mq/api/",
            ("https://ui.invalid/mq", ("c", "d"), "/"),
        ),
    ],
)
def test_the_api_is_found_from_the_brokers_url(url, management, found):
    assert locate(url, management) == found


def test_but_not_beside_a_broker_on_another_port():
    with pytest.raises(InvalidInput, match="--management-url"):
        locate("amqp://mq.invalid:5673//", None)
