"""A real nginx that ends TLS and serves a registry under a prefix. It does not tell the registry of that."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from registry.certificates import Certificate
from scan.support import eventually, free_port

PREFIX = "/tools/registry"
_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    {folders}
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate site.pem;
        ssl_certificate_key site.pem;
        location {prefix}/ {{
            if ($request_uri ~ ^{prefix}(/.*)) {{ proxy_pass {upstream}$1; }}
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Proto https;
        }}
    }}
}}
"""


@contextmanager
def tls_proxy(upstream, folder):
    """Gives the registry's address."""
    if not (program := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("nginx is not installed")
    port, site = free_port(), Certificate("localhost", Certificate("authority"))
    (folder / "site.pem").write_bytes(site.pem + site.key_pem())
    # Debian's are for root alone.
    folders = " ".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    config = _CONFIG.format(folders=folders, port=port, prefix=PREFIX, upstream=upstream)
    (folder / "nginx.conf").write_text(config)
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            eventually(lambda: socket.create_connection(("127.0.0.1", port)).close() is None, ConnectionError)
            yield f"https://localhost:{port}{PREFIX}"
        finally:
            nginx.terminate()
