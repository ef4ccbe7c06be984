"""All pages as one router, with their headers and their errors."""

from typing import Any, Final

from litestar import Response, Router
from litestar.exceptions import MethodNotAllowedException, NotAuthorizedException, NotFoundException

from jobcompat.api.problems import Responder, respond
from jobcompat.dashboard import lab, login, registry_pages
from jobcompat.dashboard.addresses import STATIC_TYPES, Addresses, static_file
from jobcompat.dashboard.pages import Pages, Screen, Visit
from jobcompat.errors import NotFound

_HEADERS: Final = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # With `no-referrer`, a browser would not say that a form comes from this origin.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_files = Pages()


@_files.add("GET", "/static/{name}", open=True)
async def _file(name: str) -> Response[bytes]:
    if name not in STATIC_TYPES:
        raise NotFound("there is no such file")
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(static_file(name), media_type=STATIC_TYPES[name], headers=headers)


PAGES: Final = (*registry_pages.pages, *lab.pages, *login.pages, *_files)


def router() -> Router:
    handlers = [page.handler() for page in PAGES]
    return Router(
        "/", route_handlers=handlers, after_request=_guarded, exception_handlers={Exception: _failed}
    )


def or_page(respond: Responder, *apis: str) -> Responder:
    """A browser that strays outside the prefixes `apis` gets a page, where no route has its address."""

    def answer(request: Visit, error: Exception) -> Response[Any]:
        is_api = f"{request.scope['path']}/".startswith(tuple(f"{prefix}/" for prefix in apis))
        if is_api or "text/html" not in request.headers.get("accept", ""):
            return respond(request, error)
        if isinstance(error, NotFoundException | MethodNotAllowedException):
            return _failed(request, NotFound("there is no page at this address"))
        return respond(request, error)

    return answer


def _failed(request: Visit, error: Exception) -> Response[Any]:
    if isinstance(error, NotAuthorizedException):
        to = Addresses(request)
        return _guarded(login.redirect(to("sign-in", next=to.here() or None)))
    problem = respond(request, error).content
    return _guarded(Screen("error.html", {"problem": problem}, problem.status).response(request))


def _guarded(response: Response[Any]) -> Response[Any]:
    response.headers = _HEADERS | response.headers
    return response
