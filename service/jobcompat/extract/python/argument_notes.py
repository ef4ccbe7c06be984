"""The notes on a call's arguments that go into a contract, once the task's parameters are known."""

from dataclasses import replace

from jobcompat.extract.model import Arguments, EnqueueSite, Parameter
from jobcompat.extract.python.annotations import Codec
from jobcompat.extract.python.arguments import PASSING_NOTES, WRITTEN_AS
from jobcompat.extract.python.sent.key_words import words_in
from jobcompat.extract.python.sent.unions import member_for
from jobcompat.extract.shapes import as_mere_json
from jobcompat.formats.call.outline import KIND, SORT, WORDS, Outline
from jobcompat.values import Json

_PLAIN_TYPES = {"text": [{"type": "string"}], "number": [{"type": "integer"}, {"type": "number"}]}


def in_the_light_of(site: EnqueueSite, parameters: list[Parameter], codec: Codec) -> EnqueueSite:
    """The site with its arguments as they arrive at these parameters."""
    by_name = {each.name: each for each in parameters}
    by_place = dict(enumerate(each for each in parameters if each.kind in ("", "positional-only")))
    keeps_objects = (codec.revives or codec.pickles) and not codec.validates

    def noted(sent: Json, parameter: Parameter | None) -> Json:
        sent = sent if keeps_objects else as_mere_json(sent)
        if not parameter:
            return sent
        sent = _narrowed(_with_words(sent, parameter.uses), parameter.type)
        return sent | member_for(sent.get(WRITTEN_AS), parameter.type, codec)

    def with_notes(call: Arguments) -> Arguments:
        args = tuple(noted(each, by_place.get(index)) for index, each in enumerate(call.args))
        return replace(
            call, args=args, kwargs={key: noted(each, by_name.get(key)) for key, each in call.kwargs.items()}
        )

    return site._replace(calls=[*map(with_notes, site.calls)])


def _with_words(sent: Json, uses: Json) -> Json:
    """Where the task reads keys, and the call does not show them all."""
    is_hidden = WRITTEN_AS in sent and not _shows_its_keys(Outline.of(sent), Outline.of(uses))
    words = words_in(sent[WRITTEN_AS]) if is_hidden else []
    return sent | {WORDS: words} if words else sent


def _narrowed(sent: Json, type: Json) -> Json:
    """A text or a number is of that member of a union, so that the type can get wider before its callers."""
    members = (type or {}).get("anyOf", ())
    fitting = [each for each in members if each in _PLAIN_TYPES.get(sent.get(SORT), ())]
    is_unknown = Outline.of(_bare(sent, PASSING_NOTES)).is_blank
    return sent | fitting[0] if is_unknown and len(fitting) == 1 else sent


def _shows_its_keys(sent: Outline, uses: Outline) -> bool:
    if uses.keys and not sent.is_closed:
        return False
    steps: list[str | int] = [*(uses.keys.keys() & sent.keys.keys()), *([0] if uses.items.schema else [])]
    return all(_shows_its_keys(sent.child(step), uses.child(step)) for step in steps)


def without(call: Arguments, notes: set[str]) -> Arguments:
    args = tuple(_bare(each, notes) for each in call.args)
    return replace(call, args=args, kwargs={name: _bare(each, notes) for name, each in call.kwargs.items()})


def _bare(schema: Json, notes: set[str]) -> Json:
    kept = {key: value for key, value in schema.items() if key not in notes}
    if "properties" in kept:
        kept["properties"] = {name: _bare(inner, notes) for name, inner in kept["properties"].items()}
    if "contentSchema" in kept:
        kept["contentSchema"] = _bare(kept["contentSchema"], {*notes, KIND})
    if "items" in kept and (items := _bare(kept.pop("items"), notes)):
        kept["items"] = items
    return {} if kept == {"type": "array"} else kept
