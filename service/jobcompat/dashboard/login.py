"""Signing in and out."""

import re
from typing import Final

from litestar import Response

from jobcompat.dashboard.login_cookie import set_cookie
from jobcompat.dashboard.pages import Form, Pages, Screen, Visit

pages = Pages()

# What `Addresses.here` gives. It is put after `./`, so it cannot name another host.
_PAGE: Final = re.compile(r"(?:[\w?][\w%.~/?=&+-]*)?", re.ASCII)


@pages.add("GET", "/sign-in", open=True)
async def ask(request: Visit) -> Screen | Response[None]:
    if not request.app.state.access.token:
        return redirect("./")
    return Screen("sign_in.html", {"refused": False, "next": request.query_params.get("next", "")})


@pages.add("POST", "/sign-in", open=True)
async def sign_in(request: Visit, form: Form) -> Screen | Response[None]:
    wanted = form.get("next", "")
    # As a header would carry it.
    secret = form.get("token", "").strip().encode().decode("latin-1")
    token = await request.app.state.guard.identify(secret)
    if token is None or not token.has("read"):
        return Screen("sign_in.html", {"refused": True, "next": wanted}, status=403)
    page = wanted if _PAGE.fullmatch(wanted) else ""
    return redirect(f"./{page}", set_cookie(request, secret))


@pages.add("POST", "/sign-out", open=True)
async def sign_out(request: Visit) -> Response[None]:
    return redirect("./sign-in", set_cookie(request, None))


def redirect(location: str, headers: dict[str, str] | None = None) -> Response[None]:
    return Response(None, status_code=303, headers={"Location": location, **(headers or {})})
