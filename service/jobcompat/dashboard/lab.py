"""The lab's pages. Its forms are posted, so that nothing typed is in an address."""

from collections.abc import Awaitable
from typing import Any, Final

from litestar import Response
from msgspec import to_builtins

from jobcompat.api.problems import encodable, respond
from jobcompat.api.routes import lab, views
from jobcompat.assets import asset
from jobcompat.contracts.documents import read_json
from jobcompat.contracts.model import Model, Name
from jobcompat.dashboard import lab_words
from jobcompat.dashboard.filters import TEMPLATES
from jobcompat.dashboard.pages import Form, Pages, Screen, Visit
from jobcompat.errors import InvalidInput
from jobcompat.lab.privacy import discreetly
from jobcompat.lab.run import Worksheet
from jobcompat.lab.scenarios import Choice
from jobcompat.lab.texts import contracts_in, line_of
from jobcompat.registry.db.store import Store
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views import related_jobs
from jobcompat.registry.views.search import Search
from jobcompat.values import Json

pages = Pages()

_CHOICES: Final = ("queued", "new", "previousReader", "newReader")
_STARTERS: Final = {"previous": "0-start", "next": "shortcut"}
_BLANK: Final = {"words": lab_words, "texts": {}, "sheet": None, "error": None, "typo": None}


class Start(Model, frozen=True):
    """Versions, as a link from another page names them."""

    queued: Name | None = None
    new: Name | None = None
    previous_reader: Name | None = None
    new_reader: Name | None = None


@pages.add("GET", "/lab", stateless=True)
@pages.add("POST", "/lab", stateless=True)
async def charge(store: Store, form: Form) -> Screen | Response[str]:
    return await _outcome(lab.worksheet(store, lab.charge_scenario(), _choice(form)), form, source="charge")


@pages.add("GET", "/lab/jobs")
async def pick(store: Store, viewer: Viewer, query: Search) -> Screen:
    return Screen("lab_jobs.html", {"found": await views.search_jobs(store, viewer, query), "source": "job"})


@pages.add("GET", "/apps/{app}/jobs/{id}/lab")
@pages.add("POST", "/apps/{app}/jobs/{id}/lab")
async def registered(
    store: Store, viewer: Viewer, app: Name, id: Name, query: Start, form: Form
) -> Screen | Response[str]:
    async def run() -> Worksheet:
        scenario = await related_jobs.scenario(store, viewer, app, id)
        return await lab.worksheet(store, scenario, _choice(form or to_builtins(query)))

    return await _outcome(run(), form, source="job", app=app, id=id)


@pages.add("GET", "/lab/contracts", stateless=True)
async def blank(request: Visit) -> Response[str]:
    texts = {side: _starter(release) for side, release in _STARTERS.items()}
    return _kept_for_back(request, _screen(200, source="pasted", texts=texts))


@pages.add("POST", "/lab/contracts", stateless=True)
async def two_contracts(request: Visit, store: Store, form: Form) -> Response[str]:
    texts = {side: form.get(side, "") for side in _STARTERS}
    try:
        answer = await _compared(store, form, texts)
    except Exception as error:
        # The page for errors would not have the texts.
        problem = respond(request, error).content
        answer = _screen(problem.status, error=problem.detail, source="pasted", texts=texts)
    return _kept_for_back(request, answer) if isinstance(answer, Screen) else answer


async def _compared(store: Store, form: Form, texts: dict[str, str]) -> Screen | Response[str]:
    try:
        previous, next = [await store.run(discreetly, contracts_in, *side) for side in texts.items()]
        scenario = await lab.scenario_of_releases(store, previous, next, form.get("job"))
    except InvalidInput as error:
        if not error.place:
            raise
        side = str(error.place[0])
        line = await store.run(discreetly, line_of, error.place[1:], texts[side])
        return _screen(422, error=encodable(error.cause), typo=(side, line), source="pasted", texts=texts)
    return await _outcome(lab.worksheet(store, scenario, _choice(form)), form, source="pasted", texts=texts)


async def _outcome(run: Awaitable[Worksheet], form: Form, **context: Any) -> Screen | Response[str]:
    try:
        sheet = await run
    except InvalidInput as error:
        return _screen(422, error=encodable(error.cause), **context)
    if "worksheet" in form and not sheet.mistakes:
        text = TEMPLATES.get_template("worksheet.md").render(sheet=sheet, words=lab_words, **context)
        headers = {"Content-Disposition": 'attachment; filename="worksheet.md"'}
        return Response(text, media_type="text/markdown", headers=headers)
    return _screen(422 if sheet.mistakes else 200, sheet=sheet, typed=_typed(form), **context)


def _screen(status: int, **context: Any) -> Screen:
    return Screen("lab.html", _BLANK | context, status)


def _kept_for_back(request: Visit, screen: Screen) -> Response[str]:
    """A page that the browser may not keep is gone on Back. This one has nothing of the registry's."""
    response = screen.response(request)
    response.headers["Cache-Control"] = "private, no-cache"
    return response


def _choice(form: Form) -> Choice:
    queued, new, previous_reader, new_reader = map(form.get, _CHOICES)
    intent = {fact: _value(text) if f"json:{fact}" in form else text for fact, text in _typed(form).items()}
    return Choice(queued, new, previous_reader, new_reader, intent)


def _typed(form: Form) -> dict[str, str]:
    """The facts that a person has chosen. A field is named `text:FACT` or `json:FACT`, by how it is read.

    One that is empty, or still as `usual:FACT` has it, is left to the lab: other payloads need other values.
    """
    fields = (
        (*name.split(":", 1), text) for name, text in form.items() if name.startswith(("text:", "json:"))
    )
    return {fact: text for _, fact, text in fields if text not in ("", form.get(f"usual:{fact}"))}


def _value(text: str) -> Json:
    """What is no JSON stays text, of which the lab then says what is needed in its place."""
    try:
        return read_json(text.encode())
    except InvalidInput:
        return text


def _starter(release: str) -> str:
    text = (asset("schemas") / "examples/charge" / release / "charge.job.yaml").read_text(encoding="utf-8")
    return "\n".join(line for line in text.splitlines() if not line.startswith("#"))
