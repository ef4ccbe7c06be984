"""From a job as Active Job serializes it, for any backend, to the calls that a worker makes."""

from typing import Final

from jobcompat.scan.job import call
from jobcompat.values import Json

_KEYWORDS: Final = "_aj_ruby2_keywords"
_SYMBOLS: Final = "_aj_symbol_keys"
_INDIFFERENT: Final = "_aj_hash_with_indifferent_access"
_OF_SYMBOLS: Final = "ActiveJob::Serializers::SymbolSerializer"
_DELIVERIES: Final = ("deliver_now", "deliver_now!")


def call_of(arguments: Json) -> Json:
    """Only the last argument can be keywords."""
    match arguments:
        case [*rest, dict(last)] if _KEYWORDS in last:
            return call(untagged(rest), untagged(last))
    return call(untagged(arguments), {})


def mail_in(job_class: str, arguments: Json) -> tuple[str, tuple[Json, ...]] | None:
    """The mailer's method and its calls. An app may deliver with a job of its own, so the arguments tell."""
    match arguments:
        case [str(mailer), str(method), str(delivery), *rest] if delivery in _DELIVERIES:
            return f"{mailer}#{method}", _forms(*_mail_call(job_class, rest))
    return None


def _mail_call(job_class: str, rest: list[Json]) -> tuple[Json, Json]:
    """With the mailer's `params`, if it has any."""
    match rest:
        case [params, *args] if job_class == "ActionMailer::Parameterized::DeliveryJob":
            return call_of(args), params
        case [{"args": args} as options] if job_class != "ActionMailer::DeliveryJob":
            keywords = options.get("kwargs")
            form = call(untagged(args), untagged(keywords)) if keywords else call_of(args)
            return form, options.get("params")
    return call_of(rest), None


def _forms(form: Json, params: Json) -> tuple[Json, ...]:
    """A contract may have `params` as the keyword `with`. Beside that, a method's hash is no keywords."""
    args, kwargs, context = form["args"], form["kwargs"], {"with": untagged(params)} if params else {}
    gathered = [call([*args, kwargs], context)] if kwargs else []
    return call(args, kwargs | context), *gathered, form


def untagged(value: Json) -> Json:
    """As contracts spell it: a symbol as `:id`, and a key as `id` if it is a symbol, or else as `"id"`.

    A record is its global id, and a time or a decimal its text.
    """
    if type(value) is list:
        return list(map(untagged, value))
    if type(value) is not dict:
        return value
    if value.keys() == {"_aj_globalid"}:
        return value["_aj_globalid"]
    if (serializer := value.get("_aj_serialized")) is not None:
        return f":{value['value']}" if serializer == _OF_SYMBOLS else value.get("value", value)
    is_indifferent, symbols = _INDIFFERENT in value, set(value.get(_KEYWORDS) or value.get(_SYMBOLS) or ())
    entries: dict[str, Json] = {}
    for key, item in value.items():
        if key not in (_KEYWORDS, _SYMBOLS, _INDIFFERENT):
            names = [key, f'"{key}"'] if is_indifferent else [key if key in symbols else f'"{key}"']
            entries |= dict.fromkeys(names, untagged(item))
    return entries
