from contextlib import closing

import pytest

from faults.tools import Postgres
from jobcompat.registry.db.embedded import embedded_postgres
from servers import Server


@pytest.fixture(scope="package")
def postgres(tmp_path_factory):
    """One that these tests can kill and freeze. It starts again by itself."""
    data = tmp_path_factory.mktemp("faults")
    with embedded_postgres(data) as url:
        yield Postgres(data, url)


@pytest.fixture(scope="package")
def pair(postgres):
    """Two servers that start at once, on the one database."""
    arguments = *postgres.options, "--lock-seconds", 3
    with closing(Server(*arguments)) as one, closing(Server(*arguments)) as other:
        assert [server.http.get("/health").status_code for server in (one, other)] == [200, 200]
        yield one, other
