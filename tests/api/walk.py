"""Every route of the application, for tests that go through them all."""

from unittest.mock import patch

from jobcompat.api.access import Access
from jobcompat.registry.db.store import Store
from jobcompat.server import app as application


def routes():
    with patch.object(application, "keep_escapes", lambda app: app):
        app = application.create_app(Store(None), Access())
    return sorted(
        f"{method} {route.path_format}" for route in app.routes for method in route.methods - {"OPTIONS"}
    )
