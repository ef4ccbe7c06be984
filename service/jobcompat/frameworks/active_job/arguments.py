"""From a job as Active Job serializes it, for any backend, to the calls that a worker makes."""

from typing import Final

from jobcompat.scan.job import call
from jobcompat.values import Json

_KEYWORDS: Final = "_aj_ruby2_keywords"
_MARKS: Final = (_KEYWORDS, "_aj_symbol_keys", "_aj_hash_with_indifferent_access", "_aj_serialized")
_DELIVERIES: Final = ("deliver_now", "deliver_now!")


def call_of(arguments: Json) -> Json:
    """Only the last argument can be keywords."""
    if type(arguments) is list and arguments and type(arguments[-1]) is dict and _KEYWORDS in arguments[-1]:
        return call(untagged(arguments[:-1]), untagged(arguments[-1]))
    return call(untagged(arguments), {})


def mail_in(job_class: str, arguments: Json) -> tuple[str, Json] | None:
    """The mailer's method and its call. An app may deliver with a job of its own, so the arguments tell."""
    match arguments:
        case [str(mailer), str(method), str(delivery), *rest] if delivery in _DELIVERIES:
            return f"{mailer}#{method}", _mail_call(job_class, rest)
    return None


def _mail_call(job_class: str, rest: list[Json]) -> Json:
    match rest:
        case _ if job_class == "ActionMailer::Parameterized::DeliveryJob":
            return call_of(rest[1:])
        case [{"args": args} as options] if job_class != "ActionMailer::DeliveryJob":
            keywords = options.get("kwargs")
            return call(untagged(args), untagged(keywords)) if keywords else call_of(args)
    return call_of(rest)


def untagged(value: Json) -> Json:
    """A record as its global id, and a symbol, a time or a decimal as its text."""
    if type(value) is list:
        return list(map(untagged, value))
    if type(value) is not dict:
        return value
    if value.keys() == {"_aj_globalid"}:
        return value["_aj_globalid"]
    if str(value.get("_aj_serialized")).startswith("ActiveJob::") and "value" in value:
        return untagged(value["value"])
    return {key: untagged(item) for key, item in value.items() if key not in _MARKS}
