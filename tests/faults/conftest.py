import pytest

from faults.tools import Postgres
from jobcompat.registry.db.embedded import embedded_postgres
from servers import two_servers


@pytest.fixture(scope="package")
def postgres(tmp_path_factory):
    """One that these tests can kill and freeze. It starts again by itself."""
    data = tmp_path_factory.mktemp("faults")
    with embedded_postgres(data) as url:
        yield Postgres(data, url)


@pytest.fixture(scope="package")
def pair(postgres):
    """Two servers that start at once, on the one database."""
    with two_servers(*postgres.options, "--lock-seconds", 3) as servers:
        yield servers
        for server in servers:
            assert server.process.poll() is None, f"a server has ended by itself:\n{server.errors}"
