"""A RabbitMQ node that shares nothing with any other on the machine."""

import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from amqp.exceptions import AMQPError
from kombu import Connection

from scan.support import eventually, free_port

# Debian's wrapper on the PATH would change to the user `rabbitmq`.
SERVER = Path(os.environ.get("JOBCOMPAT_TEST_RABBITMQ", "/usr/lib/rabbitmq/bin/rabbitmq-server"))
ERLANG = "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} -rabbit quorum_tick_interval 500"


@contextmanager
def rabbitmq(folder, management_port):
    port, epmd_port = free_port(), str(free_port())
    management = f"management.tcp.ip = 127.0.0.1\nmanagement.tcp.port = {management_port}\n"
    (folder / "rabbitmq.conf").write_text(f"listeners.tcp.1 = 127.0.0.1:{port}\n{management}")
    (folder / "plugins").write_text("[rabbitmq_management].\n")
    (folder / "env.conf").touch()
    variables = {
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "HOME": str(folder),
        "ERL_EPMD_PORT": epmd_port,
        "RABBITMQ_NODENAME": f"guard{port}@localhost",
        "RABBITMQ_DIST_PORT": str(free_port()),
        "RABBITMQ_CONF_ENV_FILE": str(folder / "env.conf"),
        "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
        "RABBITMQ_MNESIA_BASE": str(folder / "data"),
        "RABBITMQ_LOG_BASE": str(folder / "log"),
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": ERLANG,
        "ERL_EPMD_ADDRESS": "127.0.0.1",
    }
    url = f"amqp://guest:guest@127.0.0.1:{port}//"

    def connect():
        with Connection(url) as connection:
            return connection.ensure_connection(max_retries=0, reraise_as_library_errors=False)

    with ExitStack() as stack:
        log = stack.enter_context((folder / "output").open("w"))
        for command in ["epmd", "-port", epmd_port], [SERVER]:
            process = subprocess.Popen(
                command, env=variables, cwd=folder, stdout=log, stderr=log, start_new_session=True
            )
            stack.callback(process.wait)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
        eventually(connect, OSError, AMQPError)
        yield url
