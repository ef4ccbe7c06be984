"""The sorts of plain value that Ruby's and Rails' methods give, and those that they work on."""

import re
from typing import Final

from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Class, Literal, Result, Text, Value, root_of

TEXT: Final = "text"
NUMBER: Final = "number"
LIST: Final = "list"
DICT: Final = "dict"
TIME: Final = "time"
DURATION: Final = "duration"
RECORD: Final = "record"

_CLOCKS = ("Time", "Date", "DateTime")
_EDGES = r"(?:beginning|end)_of_\w+"
_UNITS = r"(?:second|minute|hour|day|week|month|year)s?"
_GIVEN_BY = {
    TEXT: r"to_s|to_fs|to_param|to_json|to_yaml|iso8601|strftime|join",
    NUMBER: r"to_i|to_f",
    LIST: r"ids|pluck|to_a|split",
    DICT: r"to_h|to_hash|to_unsafe_h|attributes|index_by|index_with|group_by|tally|transform_values",
    TIME: rf"ago|from_now|to_date|to_time|to_datetime|in_time_zone|(?:created|updated)_at|{_EDGES}",
}
_HAD_BY = {
    (TEXT,): r"strip|squish|chomp|split|g?sub|downcase|upcase|titleize|humanize|parameterize|underscore"
    r"|camelize|classify|(?:safe_)?constantize|start_with\?|end_with\?|to_sym",
    (NUMBER,): r"seconds|minutes|hours|days|weeks|months",
    (NUMBER, DURATION): r"times|positive\?|negative\?|abs",
    (DURATION, TIME): r"ago|from_now",
    (LIST,): r"join|to_sentence|in_groups_of",
    (
        DICT,
    ): r"keys|key\?|each_(?:pair|key|value)|transform_values|with_indifferent_access|\w+(?:ize|ify)_keys",
    (LIST, DICT): r"each|each_with_index|each_slice|map|flat_map|filter_map",
    (TIME,): rf"strftime|all_(?:day|week|month)|past\?|future\?|{_EDGES}",
}


def sort_of(value: Value) -> str | None:
    if not isinstance(value, Result):
        return TEXT if isinstance(value, Text) else None
    root = root_of(value)
    if isinstance(value.receiver, Literal) and re.fullmatch(_UNITS, value.name):
        return DURATION
    if value.name in ("now", "current", "today", "yesterday", "tomorrow"):
        return TIME if isinstance(root, Class) and root.namespace.name in _CLOCKS else None
    return next((sort for sort, names in _GIVEN_BY.items() if re.fullmatch(names, value.name)), None)


def sorts_with(method: str) -> tuple[str, ...]:
    """Empty where the name does not tell."""
    return next((sorts for sorts, names in _HAD_BY.items() if re.fullmatch(names, method)), ())


def sorts_taken_by(call: Node) -> tuple[str, ...]:
    """As the first argument of one of Ruby's parsers."""
    owner = call.receiver.text.lstrip(":").removesuffix(".zone") if call.receiver else ""
    if owner in _CLOCKS and call.name == "at":
        return NUMBER, DURATION, TIME
    is_a_parser = owner in (*_CLOCKS, "JSON", "CSV") and call.name in ("parse", "iso8601", "strptime")
    return (TEXT,) if is_a_parser or owner == "Base64" else ()
