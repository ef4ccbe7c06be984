"""The ASGI application."""

from dataclasses import replace

from litestar import Litestar
from litestar.datastructures import State
from litestar.types import ASGIApp

from jobcompat.api import docs
from jobcompat.api.access import Access, Guard
from jobcompat.api.inputs import MOST_BODY_BYTES, keep_escapes, unescape_parameters
from jobcompat.api.problems import respond
from jobcompat.api.routes import (
    administration,
    config,
    deployments,
    health,
    lab,
    plans,
    queries,
    releases,
    scans,
    views,
    webhooks,
    worker_reports,
)
from jobcompat.confluent.compatibility.levels import meet_versions
from jobcompat.confluent.model import SUBJECTS_APP
from jobcompat.confluent.routes import table as confluent
from jobcompat.confluent.routes.answers import PREFIX, reworded
from jobcompat.dashboard import site
from jobcompat.registry.db.store import ReservedApp, Store
from jobcompat.server.metrics import metrics


def create_app(store: Store, access: Access) -> ASGIApp:
    store = replace(store, reserved={SUBJECTS_APP: ReservedApp(PREFIX, meet_versions)})
    groups = (
        releases,
        plans,
        queries,
        config,
        administration,
        deployments,
        worker_reports,
        scans,
        webhooks,
        views,
        lab,
        health,
    )
    operations = [operation for group in groups for operation in group.routes]
    guard = Guard(access, store)
    calls = [operation.handler() for operation in operations]
    app = Litestar(
        [*calls, *confluent.handlers(store), docs.router(operations), site.router(), metrics],
        state=State({"store": store, "guard": guard, "access": access}),
        guards=[guard],
        middleware=[unescape_parameters],
        exception_handlers={Exception: site.or_page(reworded(respond), "/v1", PREFIX)},
        request_max_body_size=MOST_BODY_BYTES,
        openapi_config=None,
        logging_config=None,
    )
    return keep_escapes(app)
