"""A page is declared as a call of the API is, and answers in HTML."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Final, TypeAlias
from urllib.parse import parse_qsl

from litestar import MediaType, Request, Response
from litestar.exceptions import PermissionDeniedException
from litestar.handlers import HTTPRouteHandler
from litestar.types import Method
from msgspec import structs

from jobcompat.api.access import holder
from jobcompat.api.inputs import read_texts
from jobcompat.api.operations import Function, Operation
from jobcompat.dashboard.addresses import Addresses
from jobcompat.dashboard.filters import TEMPLATES
from jobcompat.dashboard.login_cookie import page_secret
from jobcompat.errors import InvalidInput

Visit: TypeAlias = Request[Any, Any, Any]
Form: TypeAlias = Mapping[str, str]

_MOST_FORM_BYTES: Final = 2**21
_MOST_FIELDS: Final = 500


@dataclass(frozen=True)
class Screen:
    """`json` is what it shows. `?format=json` gives that, since a signed-in browser cannot call the API."""

    template: str
    context: Mapping[str, Any] = field(default_factory=dict)
    status: int = 200
    json: object = None

    def response(self, request: Visit) -> Response[Any]:
        if self.json is not None and request.query_params.get("format") == "json":
            return Response(self.json, media_type=MediaType.JSON)
        to, user, now = Addresses(request), holder(request), request.app.state.store.now()
        shared = {"to": to, "user": user, "registry_time": now, "has_json": self.json is not None}
        text = TEMPLATES.get_template(self.template).render(**shared, **self.context)
        return Response(text, status_code=self.status, media_type=MediaType.HTML)


class Page(Operation):
    """Its function may also take `form` and `request`, and gives a `Screen` or a `Response`."""

    def handler(self) -> HTTPRouteHandler:
        async def handle(request: Visit) -> Response[Any]:
            # See `Addresses.step` for the space.
            texts = {name: text.strip(" ") for name, text in request.path_params.items()}
            steps = read_texts(texts, self.steps)
            # Links gather parameters on their way, and a form sends its empty fields.
            known = {entry.encode_name for entry in structs.fields(self.query)}
            asked = {name: text for name, text in request.query_params.items() if name in known and text}
            query = read_texts(asked, self.query)
            form = await _form(request) if self.method == "POST" else {}
            answer = await self._call(request, steps, query=query, form=form, request=request)
            return answer.response(request) if isinstance(answer, Screen) else answer

        return HTTPRouteHandler(
            self.path.replace("}", ":str}"),
            http_method=self.method,
            status_code=200,
            opt=self._opt(self.role, page_secret),
            request_max_body_size=_MOST_FORM_BYTES,
        )(handle)


class Pages(list[Page]):
    """A page is closed unless it is declared open, and only reads."""

    def add(
        self, method: Method, path: str, *, open: bool = False, stateless: bool = False
    ) -> Callable[[Function], Function]:
        def declare(function: Function) -> Function:
            self.append(Page("Pages", method, path, {}, function, open=open, stateless=stateless))
            return function

        return declare


async def _form(request: Visit) -> Form:
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise PermissionDeniedException("A page of another site cannot send this form.")
    try:
        text = (await request.body()).decode()
        return dict(parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS))
    except ValueError:
        raise InvalidInput("this is not a form of the dashboard") from None
