"""The hashes that Rails makes of the named parts of a record, or of a request's parameters."""

from typing import Final

from jobcompat.extract.ruby.analysis.values import (
    Entry,
    Given,
    Hash,
    Key,
    Literal,
    Opaque,
    Passed,
    Result,
    Text,
    Value,
    Values,
    members,
    texts,
)

VERBS: Final = ("slice", "permit", "expect", "as_json", "serializable_hash", "to_json")


def selected(invoked: Result, passed: Passed) -> Value | None:
    """None where the call does not name all of the keys. The data is taken to have each."""
    receiver, options, given = invoked.receiver, passed.keywords or Hash(), passed.gathered.members
    match invoked.name:
        case "slice" if not isinstance(receiver, Given):  # The callers of its method may show more.
            is_plain = isinstance(receiver, Result) and receiver.name in ("attributes", "as_json")
            return _with_keys(members(given), is_indifferent=not is_plain)
        case "permit":
            return _with_keys(members(given), is_indifferent=True)
        case "expect" if len(options.entries) == 1 and not passed.positional.members:
            (entry,) = options.entries.values()
            return _with_keys(members(entry.values), is_indifferent=True)
        case "as_json" | "serializable_hash" | "to_json" if options.get("only") and not options.others:
            listed = [each for key in ("only", "methods", "include") for each in options.get(key)]
            found = None if options.get("root") else _with_keys(members(listed), is_indifferent=False)
            return Text(content=[found]) if found and invoked.name == "to_json" else found
    return None


def _with_keys(names: Values, is_indifferent: bool) -> Hash | None:
    """A hash among them names the keys that have parts of their own, as in `permit(:a, tags: [])`."""
    keys: Values = [key for each in names for key in (each.entries if isinstance(each, Hash) else [each])]
    if any(isinstance(each, Hash) and each.others for each in names) or not (found := texts(keys)):
        return None
    entries: dict[Key, Entry] = {Literal(name): Entry([Opaque(name)]) for name in found}
    return Hash(entries, is_indifferent=is_indifferent)
