"""Calls and signatures as terms over `{args, kwargs}`. The types of the arguments are JSON Schema's."""

from collections.abc import Callable, Iterator

from msgspec import UNSET
from msgspec.structs import replace

from jobcompat.formats.call.annotations import demanded, schema_of
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.call.signature import Parameter, SeenCall, Signature
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.formats.solver.phrases import Form
from jobcompat.formats.solver.search import Solver
from jobcompat.values import Json, freeze


def _payload(args: t.Term, kwargs: t.Term) -> t.Term:
    return t.record({"args": t.all_of(t.ARRAY, args), "kwargs": t.all_of(t.OBJECT, kwargs)})


def sent_as(parameter: Parameter | None) -> t.Term:
    return t.TRUE if parameter is None or parameter.type is UNSET else schema_of(parameter.type).sends


def any_call(signature: Signature, term: Callable[[Parameter], t.Term]) -> t.Term:
    """The calls that bind, with each argument in the `term` of its parameter."""
    rest, others = signature.variadic("var-positional"), signature.variadic("var-keyword")
    args = t.Items(tuple(map(term, signature.positional)), term(rest) if rest else t.FALSE)
    named = t.Props(tuple((name, term(parameter)) for name, parameter in signature.by_keyword.items()))
    unnamed = t.Each(t.Not(t.Values(tuple(signature.by_keyword))), term(others) if others else t.FALSE)
    return t.all_of(_payload(args, t.all_of(named, unnamed)), *_binding(signature), *_converted(signature))


def seen_calls(signature: Signature) -> t.Term:
    return t.any_of(*(one_call(call, signature) for call in signature.calls))


def one_call(call: SeenCall, signature: Signature) -> t.Term:
    def value(argument: int | str, known: Json) -> t.Term:
        if known != {} and signature.binding == "javascript":
            # There a type is what the handler reads, and a call may well send more.
            return schema_of(known).sends
        parameter = signature.taking(argument)
        if parameter and isinstance(parameter.type, dict):
            parameter = replace(parameter, type=Outline.of(parameter.type).as_in([Outline.of(known)]).schema)
        declared = sent_as(parameter)
        both = t.all_of(declared, schema_of(known).declared)
        # Python does not hold a caller to an annotation, and such a call is made all the same.
        try:
            return both if known != {} and Solver().exists(both) else declared
        except Undecided:
            return declared

    count = t.Size("array", len(call.positional), upper=False)
    args = t.Items(tuple(value(*entry) for entry in enumerate(call.positional)), t.FALSE)
    named = t.Props(tuple((name, value(name, known)) for name, known in call.named.items()))
    kwargs = t.all_of(named, t.no_fields_but(call.named), *map(t.Required, call.named))
    return _payload(t.all_of(count, args), kwargs)


def _in_kwargs(term: t.Term) -> t.Term:
    return t.Props((("kwargs", term),))


def _by_position(signature: Signature, parameter: Parameter) -> t.Term:
    is_positional = parameter in signature.positional
    return t.at(("args", signature.positional.index(parameter))) if is_positional else t.FALSE


def _binding(signature: Signature) -> Iterator[t.Term]:
    """Each parameter gets one argument, or none where it has a default."""
    for parameter in signature.parameters:
        placed, name = _by_position(signature, parameter), parameter.name
        named = t.at(("kwargs", name)) if name in signature.by_keyword else t.FALSE
        if t.FALSE not in (placed, named):
            twice = t.Refusal("parameters", Form.GIVEN_BY_POSITION(), Form.PASS_BY_NAME_TOO(), name)
            yield t.If(t.all_of(placed, named), _in_kwargs(twice), t.TRUE)
        if parameter.default is UNSET and not parameter.is_variadic:
            missing = t.Refusal("parameters", Form.REQUIRED_PARAMETER(), Form.DO_NOT_PASS(), name)
            yield t.If(t.any_of(placed, named), t.TRUE, _in_kwargs(missing))


def taken(writer: Signature, reader: Signature) -> t.Term:
    term = t.all_of(_bound(writer, reader), *_converted(reader))
    for count in _counts_before_keywords(writer):
        if parameter := reader.gathering(count):
            some = (
                t.Not(t.no_fields_but(reader.ignored)) if reader.ignored else t.Size("object", 1, upper=False)
            )
            is_such = t.Props((("args", _so_many(count)), ("kwargs", some)))
            term = t.If(is_such, _gathered(writer, reader, count, parameter), term)
    return term


def _so_many(count: int) -> t.Term:
    return t.all_of(t.Size("array", count, upper=False), t.Size("array", count, upper=True))


def _counts_before_keywords(writer: Signature) -> list[int]:
    counts = {len(call.positional) for call in writer.calls if call.kwargs}
    if writer.by_keyword or writer.variadic("var-keyword"):
        counts.update(range(len(writer.positional) + 1))
    return sorted(counts)


def _gathered(writer: Signature, reader: Signature, count: int, parameter: Parameter) -> t.Term:
    """The keywords are one more argument, so that parameter takes them as `**kwargs` would."""
    later = (replace(each, kind="keyword-only") for each in reader.positional[count + 1 :])
    before = (*reader.positional[:count], *([parameter] if parameter.is_variadic else []))
    view = replace(reader, parameters=(*before, *later, Parameter(f"{parameter.name}_", "var-keyword")))
    uses = Outline.of(parameter.uses)
    read = uses.keys if uses.keys and not uses.is_handed_on else writer.by_keyword
    notes: list[t.Term] = [t.Props(tuple((name, t.TRUE) for name in read))]
    if writer.gathering(count):
        notes += (note for note in _landing(count, writer, reader) if isinstance(note, t.Misread))
    elif not _is_a_hash(parameter, count, reader):
        notes.append(t.Misread("moved", Form.KEYWORDS(), Form.HASH_IN(parameter.name), t.TRUE))
    return t.all_of(_bound(writer, view), _in_kwargs(t.all_of(*notes)))


def _is_a_hash(parameter: Parameter, index: int, signature: Signature) -> bool:
    def gives_one(call: SeenCall) -> bool:
        given = call.positional[index : index + 1]
        return bool(Outline.of(given[0]).keys if given else call.kwargs and len(call.positional) == index)

    is_declared = parameter.is_variadic or isinstance(parameter.default, dict)
    return is_declared or bool(Outline.of(parameter.uses).keys) or any(map(gives_one, signature.calls))


def _converted(reader: Signature) -> Iterator[t.Term]:
    refusal = t.Refusal("converted", Form.CONVERTED_WITH_ALL(), Form.PASS_ANOTHER_COUNT())
    if reader.converted:
        items = t.Items(tuple(refusal if p.name in reader.converted else t.TRUE for p in reader.positional))
        yield t.Props((("args", t.If(_so_many(len(reader.positional)), t.TRUE, items)),))


def _bound(writer: Signature, reader: Signature) -> t.Term:
    def typed(argument: int | str) -> t.Term:
        return schema_of(demanded(reader.taking(argument), writer.taking(argument))).declared

    count = max(len(writer.positional), len(reader.positional))
    prefix = tuple(t.all_of(typed(index), *_landing(index, writer, reader)) for index in range(count))
    args: t.Term = t.Items(prefix, typed(count))
    if not reader.variadic("var-positional"):
        most = len(reader.positional)
        needs = Form.AT_MOST_ONE_ARGUMENT() if most == 1 else Form.AT_MOST_ARGUMENTS(most)
        too_many = t.Refusal("parameters", needs, Form.PASS_MORE())
        args = t.all_of(args, t.If(t.Size("array", most, upper=True), t.TRUE, too_many))
    named = t.Props(tuple((name, typed(name)) for name in reader.by_keyword))
    others = [t.no_fields_but([*reader.by_keyword, *reader.ignored])]
    if reader.variadic("var-keyword"):
        unknown = [name for name in writer.by_keyword if name not in reader.by_keyword]
        others = [t.Each(t.Values((name,)), typed(name)) for name in unknown]
        others.append(t.Each(t.Not(t.Values(tuple(reader.by_keyword | writer.by_keyword))), typed("")))
    parts = t.Props((("args", args), ("kwargs", t.all_of(named, *others))))
    return t.all_of(parts, *_binding(reader), *_defaults(writer, reader))


def is_renamed(written: Parameter, read: Parameter, writer: Signature, reader: Signature) -> bool:
    """A new name in the same place is only a rename, unless either stands elsewhere on the other side."""
    return written.name not in reader.names and read.name not in writer.names


def _landing(index: int, writer: Signature, reader: Signature) -> Iterator[t.Term]:
    written, read = writer.taking(index), reader.taking(index)
    if written and read and not written.is_variadic and written.name != read.name:
        if not is_renamed(written, read, writer, reader):
            target = f"*{read.name}" if read.is_variadic else read.name
            yield t.Misread("moved", Form.NAME(written.name), Form.NAME(target), t.TRUE)
        elif read.is_variadic:
            yield t.Unread()


def _defaults(writer: Signature, reader: Signature) -> Iterator[t.Term]:
    """What is not passed by position has its default where it would be passed by name: the writer's name."""
    for parameter in reader.parameters:
        if parameter.default is UNSET:
            continue
        name = parameter.name
        written = parameter in reader.positional and writer.taking(reader.positional.index(parameter))
        if written and not written.is_variadic and is_renamed(written, parameter, writer, reader):
            name = written.name
        default = t.Props(((name, t.Default(freeze(parameter.default))),))
        passed = t.any_of(_by_position(reader, parameter), t.at(("kwargs", name)))
        yield t.If(t.Not(passed), _in_kwargs(default), t.TRUE)
