"""What goes into a finding's key, for terms and phrases.

Users store keys, so no tag here may ever change, though the classes and the wording that they stand for
may. A new term or form gets a tag of its own.
"""

from fractions import Fraction
from typing import Final

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.phrases import Form, Phrase, Words, spelt
from jobcompat.values import digest, freeze

# The tag, and the fields that count.
TERM_TAGS: Final[dict[type[t.Term], tuple[str, tuple[str, ...]]]] = {
    t.AllOf: ("AllOf", ("parts",)),
    t.AnyOf: ("AnyOf", ("parts",)),
    t.AtMostOne: ("AtMostOne", ("parts",)),
    t.Not: ("Not", ("term",)),
    t.If: ("If", ("condition", "then", "otherwise")),
    t.Kinds: ("Kinds", ("kinds",)),
    t.Bound: ("Bound", ("limit", "upper", "strict")),
    t.MultipleOf: ("MultipleOf", ("step",)),
    t.Size: ("Size", ("kind", "limit", "upper")),
    t.Matches: ("Matches", ("keyword", "source")),
    t.Required: ("Required", ("name",)),
    t.Props: ("Props", ("fields",)),
    t.Each: ("Each", ("key", "value", "keyword")),
    t.Items: ("Items", ("prefix", "rest")),
    t.Contains: ("Contains", ("term", "least", "most", "start")),
    t.Unique: ("Unique", ()),
    t.Refusal: ("Refusal", ("keyword", "needs", "sends", "field")),
    t.Default: ("Default", ("frozen",)),
    t.Example: ("Example", ("frozen",)),
    t.Evaluated: ("Evaluated", ("term",)),
    t.ReadAs: ("ReadAs", ("name",)),
    t.Unread: ("Unread", ()),
    t.Converted: ("Converted", ("addressable",)),
    t.Misread: ("Misread", ("kind", "written", "read", "when")),
}
# Nobody is shown these.
FORM_TAGS: Final[dict[Form, str]] = {
    Form.ANY_OF: " or ",
    Form.ALL_OF: " and ",
    Form.NAME: "`{}`",
    Form.MUST_BE: "must be {}",
    Form.MUST_BE_IN_FORMAT: "must be in {}",
    Form.MUST_BE_UTF8: "must be UTF-8 text",
    Form.MUST_BE_IN_ENUM: "must be a number of {}",
    Form.HAS_NO_SHAPE: "has no shape to fit",
    Form.FROM_ONE_FIELD: "must come from one field",
    Form.HAS_NO_DEFAULT: "is required, as it has no default",
    Form.HAS_LATE_DEFAULT: "has a late default",
    Form.REQUIRED_FIELD: "is required, as field {}",
    Form.REQUIRED_PARAMETER: "is a required parameter",
    Form.GIVEN_BY_POSITION: "is already given by position",
    Form.AT_MOST_ONE_ARGUMENT: "must have at most 1 argument",
    Form.AT_MOST_ARGUMENTS: "must have at most {} arguments",
    Form.SEND: "send {}",
    Form.SEND_IT: "send it",
    Form.SEND_OTHERS: "may send others",
    Form.SEND_AS_THAT_NUMBER: "send {} as that number",
    Form.SEND_UNDER_TWO_NAMES: "send it under two of its names",
    Form.DO_NOT_SEND: "do not send it",
    Form.DO_NOT_PASS: "do not pass it",
    Form.PASS_BY_NAME_TOO: "also pass it by name",
    Form.PASS_MORE: "pass more",
    Form.THE_DEFAULT: "the default {}",
    Form.PLAIN: "a plain {}",
    Form.DECIMAL: "a decimal of precision {} and scale {}",
    Form.EMPTY_UNION: "an empty union",
    Form.COLLECTION: "{} of {}",
    Form.FIXED: "fixed {} of {} bytes",
    Form.FIELD_NUMBER: "field {}",
    Form.MESSAGE: "a {}",
    Form.MESSAGE_WITH: "a message with {}",
    Form.ONE_OF_A_ONEOF: "only one of them, since they share the oneof `{}`",
    Form.MAP: "a map",
    Form.KEYWORDS: "keywords",
    Form.HASH_IN: "one hash, in `{}`",
    Form.CONVERTED_WITH_ALL: "is converted with all",
    Form.PASS_ANOTHER_COUNT: "pass another count",
    Form.KEYS_OF: "keys of {}",
    Form.UNWRITTEN_ZERO: "zero, which is left off the wire",
    Form.ANOTHER_VALUE: "{}, which gives another value",
    Form.ANOTHER_WIRE_TYPE: "nothing, since {} has another wire type",
    Form.NO_ENTRY: "nothing, since it is no entry of {}",
    Form.BYTES_OF_ONE_ENTRY: "bytes, which keep only one entry",
    Form.KEEPS_ONE_ITEM: "{}, which keeps only one of them",
    Form.KEEPS_ONE_FOR_A_KEY: "{}, which keeps one entry for a key",
    Form.LOSES_ENTRIES: "{}, which loses entries",
    Form.LACKING_NUMBER: "nothing, as {} lacks that number",
    Form.NAMELESS_NUMBER: "a bare number, which {} has no name for",
    Form.BARE_NUMBER: "a bare number",
}
_TRUTH_TAGS: Final = {freeze(True): "<_Truth.TRUE: True>", freeze(False): "<_Truth.FALSE: False>"}


def tag_of(words: Words) -> str:
    return spelt(words, FORM_TAGS.__getitem__)


def fingerprint(*parts: object) -> str:
    """A digest of terms that is the same in every process, and whatever the order of an enum."""
    return digest(_tagged(parts))


def _tagged(part: object) -> object:
    match part:
        case t.Ref():
            return _tagged(part.key)
        case t.Values():
            return _tagged(part.members)
        case t.Term():
            tag, fields = TERM_TAGS[type(part)]
            return [tag, [_tagged(getattr(part, field)) for field in fields]]
        case Phrase():
            return repr(tag_of(part))
        case tuple():
            return list(map(_tagged, part))
        case frozenset():
            return sorted(map(fingerprint, part))
        case Fraction():
            return f"Fraction({part.numerator}, {part.denominator})"
        case None | str() | bytes() | int() | float():
            return repr(part)
    return _TRUTH_TAGS[part]
