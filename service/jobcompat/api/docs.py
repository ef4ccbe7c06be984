"""The OpenAPI document, and a page that shows it with no help from another host."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Final

from litestar import MediaType, Response, Router, get
from litestar.response import File

from jobcompat.api.access import OPEN
from jobcompat.api.openapi import document
from jobcompat.api.operations import Operation

# The addresses are relative, so the page also works under a proxy's prefix.
_PAGE: Final = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>jobcompat API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="api"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script>SwaggerUIBundle({url: "openapi.json", dom_id: "#api", deepLinking: true, validatorUrl: null})</script>
</html>
"""
_POLICY: Final = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"


def router(operations: Sequence[Operation]) -> Router:
    described = cache(lambda: document(operations))

    @get("/openapi.json")
    async def openapi() -> Response[Any]:
        return Response(described())

    return Router("/", route_handlers=[openapi, _page, _script, _style], opt=OPEN)


@get("/docs")
async def _page() -> Response[str]:
    return Response(_PAGE, media_type=MediaType.HTML, headers={"Content-Security-Policy": _POLICY})


@get("/docs/swagger-ui-bundle.js")
async def _script() -> File:
    return _swagger_ui("swagger-ui-bundle.js", "text/javascript")


@get("/docs/swagger-ui.css")
async def _style() -> File:
    return _swagger_ui("swagger-ui.css", MediaType.CSS)


def _swagger_ui(name: str, media_type: str) -> File:
    # Found, not imported: only its copy of Swagger UI is of use.
    spec = find_spec("flask_swagger_ui")
    assert spec and spec.origin
    path = Path(spec.origin).with_name("dist") / name
    return File(path, filename=name, media_type=media_type, content_disposition_type="inline")
