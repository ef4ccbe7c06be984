"""A call is declared once, by its function's signature: that both reads the request and describes it.

Litestar's own decoding names no place in a contract, and lets unknown query parameters pass.
"""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, TypeAlias, TypeVar, get_args, get_origin, get_type_hints

from litestar import Request, Response
from litestar.handlers import HTTPRouteHandler
from litestar.types import Method
from msgspec import Struct, defstruct, structs

from jobcompat.api.access import OPEN, Connection, Rule, bearer, caller, require, viewer_of
from jobcompat.api.inputs import read_body, read_query, read_texts
from jobcompat.messages import TokenRole

Function: TypeAlias = Callable[..., Awaitable[Any]]
F = TypeVar("F", bound=Function)


class NoQuery(Struct):
    pass


@dataclass
class Operation:
    """`function` takes any of `store`, `by`, `viewer`, `query`, `body` and the path's parameters.

    `role` is the least that a token must have; a dry run only reads.

    `outcomes` say what its own statuses mean. The first is that of an answer that is no `Response`.
    """

    group: str
    method: Method
    path: str
    outcomes: Mapping[int, str]
    function: Function
    _: KW_ONLY
    open: bool
    stateless: bool
    role: TokenRole = "read"

    def __post_init__(self) -> None:
        self._takes = get_type_hints(self.function, include_extras=True)
        answer = self._takes.pop("return")
        self.answer = get_args(answer)[0] if get_origin(answer) is Response else answer
        self.steps = defstruct("Path", [(n, self._takes[n]) for n in re.findall(r"{(\w+)}", self.path)])
        self.query: type[Struct] = self._takes.get("query", NoQuery)
        self.body: type[Struct] | None = self._takes.get("body")

    def handler(self) -> HTTPRouteHandler:
        usual = next(iter(self.outcomes))

        async def handle(request: Request[Any, Any, Any]) -> Response[Any]:
            steps = read_texts(request.path_params, self.steps)
            query = read_query(request, self.query)
            require(request, "read" if getattr(query, "dry_run", False) else self.role)
            body = self.body and await read_body(request, self.body)
            answer = await self._call(request, steps, query=query, body=body)
            return answer if isinstance(answer, Response) else Response(answer, status_code=usual)

        least = "read" if "dry_run" in self.query.__struct_fields__ else self.role
        return HTTPRouteHandler(
            self.path.replace("}", ":str}"),
            http_method=self.method,
            name=self.function.__name__,
            # Each answer has its own. Litestar's default for DELETE would forbid a body.
            status_code=200,
            opt=self._opt(least, bearer),
        )(handle)

    async def _call(self, request: Request[Any, Any, Any], steps: Struct, /, **given: object) -> Any:
        """Passes the function those of the arguments that it takes."""
        given |= structs.asdict(steps)
        given |= {"store": request.app.state.store, "by": caller(request), "viewer": viewer_of(request)}
        return await self.function(**{name: given[name] for name in self._takes})

    def _opt(self, role: TokenRole, secret: Callable[[Connection], str]) -> Mapping[str, object]:
        spans = self.stateless or "viewer" in self._takes
        return OPEN if self.open else Rule(role, spans=spans, secret=secret).opt


class Routes(list[Operation]):
    """A group of calls."""

    def __init__(self, name: str) -> None:
        self.name = name

    def add(
        self,
        method: Method,
        path: str,
        outcomes: Mapping[int, str],
        *,
        open: bool = False,
        role: TokenRole | None = None,
        stateless: bool = False,
    ) -> Callable[[F], F]:
        """With no `role`, a GET reads and all else administers. A `stateless` call touches nothing stored."""
        least = role or ("read" if method == "GET" or stateless else "admin")
        operation = partial(Operation, open=open, stateless=stateless, role=least)

        def declare(function: F) -> F:
            self.append(operation(self.name, method, path, outcomes, function))
            return function

        return declare
