"""The lab's pages. Its forms are posted, so that nothing typed is in an address."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Final

from litestar import Response
from msgspec import structs, to_builtins

from jobcompat.api.problems import encodable
from jobcompat.api.routes import lab, views
from jobcompat.assets import asset
from jobcompat.contracts.documents import read_json
from jobcompat.contracts.model import Contract, Model, Name
from jobcompat.dashboard.filters import TEMPLATES
from jobcompat.dashboard.pages import Form, Pages, Screen
from jobcompat.errors import InvalidInput
from jobcompat.lab.run import Worksheet
from jobcompat.lab.scenarios import Choice, pasted
from jobcompat.registry.db.store import Store
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.search import Search
from jobcompat.values import Json

pages = Pages()

_CHOICES: Final = ("queued", "new", "previousReader", "newReader")
_STARTERS: Final = {"previous": "0-start", "next": "shortcut"}


class Start(Model, frozen=True):
    """Versions, as a link from another page names them."""

    queued: Name | None = None
    new: Name | None = None
    previous_reader: Name | None = None
    new_reader: Name | None = None


@pages.add("GET", "/lab", stateless=True)
@pages.add("POST", "/lab", stateless=True)
async def charge(store: Store, form: Form) -> Screen | Response[str]:
    return await _outcome(partial(_run, store), form, {"source": "charge"})


@pages.add("GET", "/lab/jobs")
async def pick(store: Store, viewer: Viewer, query: Search) -> Screen:
    return Screen("lab_jobs.html", {"found": await views.search_jobs(store, viewer, query), "source": "job"})


@pages.add("GET", "/apps/{app}/jobs/{id}/lab")
@pages.add("POST", "/apps/{app}/jobs/{id}/lab")
async def registered(
    store: Store, viewer: Viewer, app: Name, id: Name, query: Start, form: Form
) -> Screen | Response[str]:
    run = partial(lab.run_job_lab, store, viewer, app, id)
    return await _outcome(run, form or to_builtins(query), {"source": "job", "app": app, "id": id})


@pages.add("GET", "/lab/contracts", stateless=True)
async def blank() -> Screen:
    texts = {side: _starter(release) for side, release in _STARTERS.items()}
    return Screen("lab.html", {"source": "pasted", "texts": texts, "sheet": None, "error": None})


@pages.add("POST", "/lab/contracts", stateless=True)
async def two_contracts(store: Store, form: Form) -> Screen | Response[str]:
    texts = {side: form.get(side, "") for side in _STARTERS}

    async def run(choice: Choice) -> Worksheet:
        previous, next = [await store.run(pasted, side, text) for side, text in texts.items()]
        return await _run(store, choice, previous, next)

    return await _outcome(run, form, {"source": "pasted", "texts": texts})


async def _run(
    store: Store, choice: Choice, previous: Contract | None = None, next: Contract | None = None
) -> Worksheet:
    return await lab.run_lab(store, lab.Experiment(**structs.asdict(choice), previous=previous, next=next))


async def _outcome(
    run: Callable[[Choice], Awaitable[Worksheet]], form: Form, context: dict[str, Any]
) -> Screen | Response[str]:
    try:
        queued, new, previous_reader, new_reader = map(form.get, _CHOICES)
        sheet = await run(Choice(queued, new, previous_reader, new_reader, _intent(form)))
    except InvalidInput as error:
        return Screen("lab.html", context | {"sheet": None, "error": encodable(error)}, status=422)
    if "worksheet" in form:
        text = TEMPLATES.get_template("worksheet.md").render(sheet=sheet)
        headers = {"Content-Disposition": 'attachment; filename="worksheet.md"'}
        return Response(text, media_type="text/markdown", headers=headers)
    return Screen("lab.html", context | {"sheet": sheet, "error": None})


def _intent(form: Form) -> dict[str, Json]:
    """A fact's field is named `text:FACT` or `json:FACT`, by how its value is typed."""
    intent = {}
    for name, text in form.items():
        kind, _, fact = name.partition(":")
        if kind in ("text", "json"):
            try:
                intent[fact] = text if kind == "text" else read_json(text.encode())
            except InvalidInput:
                raise InvalidInput(f"`{fact}` needs a number, or another JSON value") from None
    return intent


def _starter(release: str) -> str:
    text = (asset("schemas") / "examples/charge" / release / "charge.job.yaml").read_text(encoding="utf-8")
    return "\n".join(line for line in text.splitlines() if not line.startswith("#"))
