"""Reaching a registry's Postgres from beside its servers, also where it is an embedded one."""

import socket
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from jobcompat.errors import JobcompatError
from jobcompat.registry.db.embedded import embedded_postgres, socket_url


def reach(place: Path | str, create: bool) -> AbstractContextManager[str]:
    """Yields a URL. A folder's Postgres is the one that its server runs, or else is started for the while."""
    if isinstance(place, str):
        return nullcontext(place)
    cluster = place / "postgres"
    if not create and not cluster.is_dir():
        raise JobcompatError(f"{place} holds no registry")
    url = _running(cluster)
    return nullcontext(url) if url else embedded_postgres(place)


def _running(cluster: Path) -> str | None:
    try:
        port, folder = (cluster / "postmaster.pid").read_text().splitlines()[3:5]
        # A crash leaves the file behind, and someone else could since have made a folder of that name.
        if Path(folder).lstat().st_uid != cluster.stat().st_uid:
            return None
        with socket.socket(socket.AF_UNIX) as probe:
            probe.connect(f"{folder}/.s.PGSQL.{port}")
    except (OSError, ValueError):
        return None
    return socket_url(Path(folder), int(port))
