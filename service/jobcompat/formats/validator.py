"""jsonschema-rs, the real validator. It is always offline: left alone, it fetches what `$ref` names."""

from collections.abc import Callable, Mapping
from functools import cache

import jsonschema_rs

from jobcompat.errors import InvalidInput
from jobcompat.values import Json, show

# For each draft, the library's validator and its number for the draft.
_DRAFTS: dict[int, tuple[type[jsonschema_rs.Validator], int]] = {
    4: (jsonschema_rs.Draft4Validator, jsonschema_rs.Draft4),
    6: (jsonschema_rs.Draft6Validator, jsonschema_rs.Draft6),
    7: (jsonschema_rs.Draft7Validator, jsonschema_rs.Draft7),
    2019: (jsonschema_rs.Draft201909Validator, jsonschema_rs.Draft201909),
    2020: (jsonschema_rs.Draft202012Validator, jsonschema_rs.Draft202012),
}
Formats = dict[str, Callable[[str], bool]]


class _Annotation:
    """Drafts 6 and 7 leave it to a validator whether to check encoded content, and most do not."""

    def __init__(self, parent_schema: Mapping[str, Json], value: Json, schema_path: list[str | int]) -> None:
        pass

    def validate(self, instance: Json) -> None:
        pass


class Validator:
    """`formats` are the checks for the `format` keyword. Without them it is only a note."""

    def __init__(self, schema: Json, draft: int, formats: Formats | None) -> None:
        kind, _ = _DRAFTS[draft]
        try:
            self._validator = kind(
                schema,
                offline=True,
                validate_formats=formats is not None,
                formats=formats,
                keywords={"contentEncoding": _Annotation, "contentMediaType": _Annotation},
            )
        except jsonschema_rs.ValidationError as error:
            raise InvalidInput(_message(error), tuple(error.instance_path)) from None
        except ValueError as error:
            raise InvalidInput(str(error)) from None

    def objection(self, value: Json) -> InvalidInput | None:
        if self._validator.is_valid(value):
            return None
        error = next(self._validator.iter_errors(value))
        return InvalidInput(_message(error), tuple(error.instance_path))


def _message(error: jsonschema_rs.ValidationError) -> str:
    if error.kind.name == "anyOf":
        return f"{show(error.instance)} is none of the things allowed here"
    return error.message if len(error.message) < 300 else f"{error.message[:140]} … {error.message[-140:]}"


def text_check(keyword: str, source: str) -> Callable[[str], bool]:
    # By default the library also takes "Name <address>", which the specification does not.
    email = jsonschema_rs.EmailOptions(allow_display_text=False)
    return jsonschema_rs.Draft202012Validator(
        {keyword: source}, validate_formats=True, email_options=email
    ).is_valid


def proves(writer: Json, reader: Json, draft: int) -> bool:
    """Whether the library proves that `reader` takes all that `writer` allows, both read literally."""
    _, number = _DRAFTS[draft]
    try:
        narrow, wide = (
            jsonschema_rs.canonicalize(schema, draft=number, validate_formats=False, offline=True)
            for schema in (writer, reader)
        )
        return wide.covers(narrow) == jsonschema_rs.canonical.Containment.YES
    except ValueError:
        return False


@cache
def meta_schema(uri: str) -> Json:
    """One of the drafts' own schemas, which the library carries. None for any other address."""
    try:
        registry = jsonschema_rs.Registry([("urn:jobcompat:meta", {"$ref": uri})], retriever=_refuse)
        return registry.resolver("urn:jobcompat:meta").lookup(uri).contents
    except (ValueError, jsonschema_rs.ReferencingError):
        return None


def _refuse(uri: str) -> Json:
    raise LookupError(uri)
