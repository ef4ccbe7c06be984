"""The keys of a dict argument: those that callers send, and those that the task reads."""

import json
from collections.abc import Iterator
from dataclasses import replace

from jobcompat.checks.calls.pair import CallPair, Place, Sent
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.rule import Rule
from jobcompat.checks.rules.intent import INTENT_CHANGED
from jobcompat.checks.rules.rejections import PAYLOAD_REJECTED
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.checks.rules.unread_fields import FIELD_IGNORED, FIELD_REMOVED
from jobcompat.formats.call.annotations import schema_of
from jobcompat.formats.call.outline import LOGGED
from jobcompat.formats.call.signature import SeenCall
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.search import Solver
from jobcompat.values import MISSING, Json, same, show

KEYS_READ_CHANGED = Rule(
    "KEYS_READ_CHANGED",
    "warning",
    rank=255,
    when="A task needs another key of an argument, or reads one no more, and its source does not show which "
    "keys are sent.",
    why="Queued jobs may lack the key, or rely on its being read.",
    help="Check what callers pass, or read the key with `.get` until the queued jobs have drained.",
    sentence="{workers} read other keys of {jobs}",
)

READ_BOTH = "Have the task take both forms, with `.get` or `in`. Callers can switch one release later."
_STOP_SENDING = (
    "Stop sending the key first, and read it with `.get` until those jobs have drained. If they run as well "
    "without it, acknowledge this."
)
_MAY_BE_NEEDED = "Keep sending the key. If nothing that gets the dict needs it, acknowledge this."


def in_call(pair: CallPair) -> Iterator[Problem]:
    for place in pair.places:
        uses = place.reader.uses
        for sent in place.sent:
            known = sent.value.keys.keys()
            for key in sorted(uses.missing_from(sent.value.required)):
                if sent.is_whole or key in known:
                    how = "may leave it out" if key in known else "do not send it"
                    problem = _problem(PAYLOAD_REJECTED, place, key, f"is needed, but callers {how}")
                    yield pair.shown(
                        replace(problem, identity=(problem.identity, key in known)),
                        sent,
                        t.omitted(problem.path),
                    )
            if uses.is_closed:
                for key in sorted(known - uses.keys.keys()):
                    problem = _problem(
                        PAYLOAD_REJECTED, place, key, "is sent, and the task takes no such key"
                    )
                    yield pair.shown(problem, sent, t.at(problem.path))
            yield from _refused_value(pair, place, sent)
            yield from _refused_content(pair, place, sent)


def _refused_value(pair: CallPair, place: Place, sent: Sent) -> Iterator[Problem]:
    """What an enum or a model in the body refuses. A value that is not known suits its own release."""
    asked = place.reader.uses.outermost
    seen = {} if sent.is_declared else sent.value.outermost
    if isinstance(kinds := seen.get("type"), list) and pair.read.binding == "python":
        seen["type"] = [kind for kind in kinds if kind != "null"]  # A None is another rule's.
    given = seen or _suiting(place.own.uses.outermost, pair)
    if not seen and "maxItems" not in asked:
        asked.pop("minItems", None)  # Of an unknown list, a further item only warns.
    sendable = schema_of(given).declared
    if place.reader.uses.has_hidden_keys and place.own.uses.has_hidden_keys:
        asked, given = place.reader.uses.schema, place.own.uses.schema
        sendable = schema_of(given).sends
    if not asked or not given or given == asked or place.is_keywords:
        return
    refused = t.all_of(sendable, t.negate(schema_of(asked).declared))
    if (value := Solver().find(refused)) is not MISSING:
        detail = f"{place.shown} may be {show(value)}, which the task's body refuses"
        problem = Problem(PAYLOAD_REJECTED, place.path, detail, (place.name, "value"), help=READ_BOTH)
        yield pair.shown(problem, sent, t.at(place.path, refused))


def _refused_content(pair: CallPair, place: Place, sent: Sent) -> Iterator[Problem]:
    """The same for JSON text that holds a union or an enum. Plain keys are places of their own."""
    meant, asked = place.own.uses.content, place.reader.uses.content
    if meant == asked or not all(each.has_hidden_keys or each.listed for each in (meant, asked)):
        return
    refused = t.all_of(schema_of(meant.schema).sends, t.negate(schema_of(asked.schema).declared))
    if (value := Solver().find(refused)) is not MISSING:
        detail = f"{place.shown} may hold {show(value)}, which the task's body refuses"
        problem = Problem(PAYLOAD_REJECTED, place.path, detail, (place.name, "content"), help=READ_BOTH)
        yield pair.shown(problem, sent, t.at(place.path, t.one_of_values([json.dumps(value)])))


def _suiting(asked: dict[str, Json], pair: CallPair) -> dict[str, Json]:
    """New callers are not taken to fill an optional place in a list unless they are seen to."""
    is_open_ended = {"minItems", "maxItems"} <= asked.keys() and not pair.is_reader_newer
    return asked | {"maxItems": asked["minItems"]} if is_open_ended else asked


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for place in pair.places:
        yield from _other_defaults(pair, place)
        yield from _needed_on_some_way(pair, place)
        # Where both annotate the dict, the field rules have compared the annotations.
        if not (place.own.type.keys and place.reader.type.keys):
            yield from (
                _on_newer_workers(pair, place) if pair.is_reader_newer else _on_older_workers(pair, place)
            )


def _on_newer_workers(pair: CallPair, place: Place) -> Iterator[Problem]:
    own, reader = place.own, place.reader
    sees_all = place.sees_all(reader)
    dropped = _given_up(older=place.sent, newer=place.expected)
    for key, sent in _senders(place.sent).items():
        if key in reader.keys or _is_read_by_its_twin(pair, place, key):
            continue
        if key in own.uses.keys and sees_all:
            if LOGGED in own.uses.keys[key].schema:
                continue
            problem = _problem(FIELD_REMOVED, place, key, "is no longer read", _STOP_SENDING)
            yield pair.shown(problem, sent, t.at(problem.path))
        elif key in dropped and (key in own.keys or not place.sees_all(own)):
            yield from _no_longer_sent(pair, place, key, sent)
    if not all(sent.is_whole for sent in place.sent):
        yield from _of_unknown_senders(place)


def _is_read_by_its_twin(pair: CallPair, place: Place, key: str) -> bool:
    """Ruby's hash of indifferent access has each value under a symbol and under a text."""
    twin = key.strip('"') if key.startswith('"') else f'"{key}"'
    has_both = all(twin in each.value.keys for each in place.sent if key in each.value.keys)
    return pair.read.binding == "ruby" and has_both and twin in place.reader.keys


def _needed_on_some_way(pair: CallPair, place: Place) -> Iterator[Problem]:
    """A job without the key is safe only if it takes another way, so something else in it must differ."""
    uses = place.reader.uses
    deciding = uses.keys.keys() - uses.needed_later

    def kind(sent: Sent) -> object:
        call = sent.call or SeenCall()
        keys = {key: value.listed for key, value in sent.value.keys.items() if key in deciding}
        fixed = {at: value for at, value in _constants(call).items() if at not in uses.needed_later}
        return keys, fixed, len(call.positional), call.named.keys() - uses.needed_later

    for key in sorted(uses.needed_later - place.own.uses.needed_later):
        for sent in (each for each in place.sent if each.is_whole and key not in each.value.keys):
            alike = [each for each in place.expected if kind(each) == kind(sent)]
            if alike and all(key in each.value.required for each in alike):
                problem = _problem(UNPROVEN, place, key, "is needed for such a job, and is not sent")
                yield pair.shown(problem, sent, t.omitted(problem.path))


def _of_unknown_senders(place: Place) -> Iterator[Problem]:
    own, reader, known = place.own, place.reader, _senders(place.sent).keys()
    for key in sorted(reader.uses.required - own.uses.required - known):
        # Where only the newer callers build the dict, both sides have changed for this key.
        is_built = bool(place.expected) and all(key in each.value.keys for each in place.expected)
        problem = _problem(
            UNPROVEN if is_built else KEYS_READ_CHANGED, place, key, "is needed now, and may not be sent"
        )
        # A scan has the real jobs, and can tell.
        yield replace(problem, shown_by=t.omitted(problem.path))
    needed = reader.uses.schema.get("minItems", 0)
    if needed > own.uses.schema.get("minItems", 0) and not all(each.value.outermost for each in place.sent):
        detail = f"{place.shown} needs {needed} items now, and may have fewer"
        is_built = bool(place.expected) and all("minItems" in each.value.schema for each in place.expected)
        if is_built and not any("minItems" in each.value.schema for each in place.sent):
            yield Problem(UNPROVEN, place.path, detail, (place.name, needed), help=READ_BOTH)
        else:
            yield Problem(KEYS_READ_CHANGED, place.path, detail, (place.name, needed))
    if place.sees_all(reader):
        for key in sorted(own.uses.keys.keys() - reader.keys - known):
            yield _problem(KEYS_READ_CHANGED, place, key, "is no longer read, and may be sent")


def _on_older_workers(pair: CallPair, place: Place) -> Iterator[Problem]:
    reader, senders = place.reader, _senders(place.sent)
    is_known = bool(place.expected) and all(each.is_whole for each in place.expected)
    if (
        is_known
        and reader.uses.required
        and not senders
        and not place.own.keys
        and not any(e.is_whole for e in place.sent)
    ):
        words = "is needed, and neither the new calls nor their task show a dict any more"
        yield _problem(UNPROVEN, place, min(reader.uses.required), words)
    added = sorted(senders.keys() - _senders(place.expected).keys() - reader.keys) if is_known else []
    for key in sorted(_given_up(older=place.expected, newer=place.sent) - reader.uses.required):
        if key in reader.keys and added:
            words = f"is read and no longer sent, while {named((*place.name, added[0]))} is sent and not read"
            problem = _problem(INTENT_CHANGED, place, key, words)
            yield pair.shown(problem, senders[added[0]], t.omitted(problem.path))
        elif key not in reader.keys and not place.sees_all(reader):
            yield from _no_longer_sent(pair, place, key, place.sent[0])
    for key in added if not reader.uses.is_closed else ():
        problem = _problem(FIELD_IGNORED, place, key, "is new, and the task is not seen to read it")
        yield pair.shown(problem, senders[key], t.at(problem.path))


def _other_defaults(pair: CallPair, place: Place) -> Iterator[Problem]:
    for key in sorted(place.own.uses.keys.keys() & place.reader.uses.keys.keys()):
        meant, taken = place.own.uses.keys[key].default, place.reader.uses.keys[key].default
        omitting = [sent for sent in place.sent if sent.is_whole and key not in sent.value.required]
        if omitting and MISSING not in (meant, taken) and not same(meant, taken):
            words = f"means {show(meant)} where it is left out, and these workers take it for {show(taken)}"
            problem = _problem(INTENT_CHANGED, place, key, words, "Have callers send the key first.")
            yield pair.shown(problem, omitting[0], t.omitted(problem.path))


def _senders(passed: list[Sent]) -> dict[str, Sent]:
    """Each key, with a call that sends it."""
    return {key: sent for sent in reversed(passed) for key in sorted(sent.value.keys)}


def _given_up(older: list[Sent], newer: list[Sent]) -> set[str]:
    """The keys that no call sends any more, or that all did and one does not. Calls may also merely go."""
    if not all(each.is_whole for each in newer):
        return set()
    before = [set(each.value.keys) for each in older if each.is_whole]
    after = [set(each.value.keys) for each in newer if not _is_of_a_new_kind(each, older, newer)]
    unlike = [now for now in after if not any(keys <= now for keys in before)]
    if not unlike or not before:
        return set()
    common = set.intersection(*before) if len(before) == len(older) else set()
    return (_senders(older).keys() - _senders(newer).keys()) | (common - set.intersection(*unlike))


def _is_of_a_new_kind(sent: Sent, older: list[Sent], newer: list[Sent]) -> bool:
    """A further call, which names another template or event than those that stay."""
    kinds = [_constants(each.call) for each in older]
    stay = all(kind in [_constants(each.call) for each in newer] for kind in kinds)
    return stay and all(kinds) and _constants(sent.call) not in kinds


def _constants(call: SeenCall | None) -> dict[Json, Json]:
    arguments = call.arguments.items() if call else ()
    return {at: value["const"] for at, value in arguments if isinstance(value, dict) and "const" in value}


def _no_longer_sent(pair: CallPair, place: Place, key: str, sent: Sent) -> Iterator[Problem]:
    """What is only sent on has a rule of its own."""
    words = "is no longer sent, and the dict goes to code that cannot be followed"
    arguments = (each for each in pair.arguments if each.path == place.path[: len(each.path)])
    if not any(each.reader.uses.destination(place.name[1:]) for each in arguments):
        yield pair.shown(_problem(UNPROVEN, place, key, words, _MAY_BE_NEEDED), sent, t.TRUE)


def _problem(rule: Rule, place: Place, key: str, words: str, help: str = READ_BOTH) -> Problem:
    name, is_error = (*place.name, key), rule.severity == "error"
    return Problem(
        rule, (*place.path, key), f"{named(name)} {words}", (name, rule.code), help=help if is_error else None
    )
