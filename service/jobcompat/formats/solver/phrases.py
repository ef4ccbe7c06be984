"""What a format says of a refusal or a misreading: a form and its parts, worded only when it is shown.

The wording here is free to change. A finding's key takes the tags of `fingerprints.py` instead.
"""

from collections.abc import Callable
from enum import Enum, unique
from typing import NamedTuple, TypeAlias

# A plain text is a name or a type, as the schema spells it.
Words: TypeAlias = "Phrase | str | int"


@unique
class Form(Enum):
    # These two stand between their parts.
    ANY_OF = " or "
    ALL_OF = " and "
    NAME = "`{}`"

    # What a reader needs.
    MUST_BE = "must be {}"
    MUST_BE_IN_FORMAT = "must be in {}"
    MUST_BE_UTF8 = "must be UTF-8 text"
    MUST_BE_IN_ENUM = "must be a number of {}"
    HAS_NO_SHAPE = "has no schema to fit"
    FROM_ONE_FIELD = "must come from one field"
    HAS_NO_DEFAULT = "is required, as it has no default"
    HAS_LATE_DEFAULT = "is required, as its default is not of its union's first branch"
    REQUIRED_FIELD = "is required, as field {}"
    REQUIRED_PARAMETER = "is a required parameter"
    GIVEN_BY_POSITION = "is already given by position"
    AT_MOST_ONE_ARGUMENT = "must have at most 1 argument"
    AT_MOST_ARGUMENTS = "must have at most {} arguments"
    CONVERTED_WITH_ALL = "gets its type only in a call that passes every parameter"

    # What producers do.
    SEND = "send {}"
    SEND_IT = "send it"
    SEND_OTHERS = "may send others"
    SEND_AS_THAT_NUMBER = "send {} as that number"
    SEND_UNDER_TWO_NAMES = "send it under two of its names"
    DO_NOT_SEND = "do not send it"
    DO_NOT_PASS = "do not pass it"
    PASS_BY_NAME_TOO = "also pass it by name"
    PASS_MORE = "pass more"
    PASS_ANOTHER_COUNT = "pass another number of them"

    # What a value is written or read as.
    THE_DEFAULT = "the default {}"
    PLAIN = "a plain {}"
    DECIMAL = "a decimal of precision {} and scale {}"
    EMPTY_UNION = "an empty union"
    COLLECTION = "{} of {}"
    FIXED = "fixed {} of {} bytes"
    FIELD_NUMBER = "field {}"
    MESSAGE = "a {}"
    MESSAGE_WITH = "a message with {}"
    ONE_OF_A_ONEOF = "only one of them, since they share the oneof `{}`"
    MAP = "a map"
    KEYWORDS = "keywords"
    HASH_IN = "one hash, in `{}`"
    KEYS_OF = "keys of {}"
    UNWRITTEN_ZERO = "zero, which is left off the wire"
    ANOTHER_VALUE = "{}, which gives another value"
    ANOTHER_WIRE_TYPE = "nothing, since {} has another wire type"
    NO_ENTRY = "nothing, since it is no entry of {}"
    BYTES_OF_ONE_ENTRY = "bytes, which keep only one entry"
    KEEPS_ONE_ITEM = "{}, which keeps only one of them"
    KEEPS_ONE_FOR_A_KEY = "{}, which keeps one entry for a key"
    LOSES_ENTRIES = "{}, which loses entries"
    LACKING_NUMBER = "nothing, as {} lacks that number"
    NAMELESS_NUMBER = "a bare number, which {} has no name for"
    BARE_NUMBER = "a bare number"

    def __call__(self, *parts: Words) -> "Phrase":
        return Phrase(self, parts)


class Phrase(NamedTuple):
    form: Form
    parts: tuple[Words, ...]

    def __str__(self) -> str:
        return spelt(self, lambda form: form.value)


def spelt(words: Words, template_of: Callable[[Form], str]) -> str:
    if not isinstance(words, Phrase):
        return str(words)
    template = template_of(words.form)
    parts = [spelt(part, template_of) for part in words.parts]
    return template.join(parts) if words.form in (Form.ANY_OF, Form.ALL_OF) else template.format(*parts)
