"""The objects that keep what `new` is passed: Structs, Active Model's, and those with a reader."""

from typing import TYPE_CHECKING

from jobcompat.extract.ruby.analysis.fields import Fields
from jobcompat.extract.ruby.analysis.invocation import entered
from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.syntax import (
    Node,
    option,
    text_of,
)
from jobcompat.extract.ruby.analysis.values import Class, Frame, Instance, Result, Symbol, pattern_of
from jobcompat.extract.ruby.body.views import View

if TYPE_CHECKING:
    from jobcompat.extract.ruby.body.tracer import Tracer


def into_a_struct(
    tracer: "Tracer", invoked: Result, fields: Fields, view: View, place: int | str | None
) -> None:
    """With `keyword_init`, a lone hash of either kind of key serves as keywords."""
    call, cls = invoked.call, pattern_of(invoked.receiver)
    is_a_hash = place == 0 and len(call.arguments) == 1 and fields.takes_a_hash
    if not (place is None or is_a_hash):
        view.reads.is_handed_on = True
        if name := dict(enumerate(fields.nodes)).get(place) if isinstance(place, int) else place:
            tracer.aside(call, view.held_in(name)._replace(fields=(name,)))
        return
    tracer.evaluator.program.footprint.called.add(cls.rpartition("::")[2])
    view = view._replace(keys="any", fields=tuple(fields.nodes))
    stated = {text_of(each["key"]) for each in call.arguments if each.kind == "pair"}
    for name in fields.nodes:
        inner = view.at(Symbol(name))
        if fields.are_required and name not in stated and not view.held:
            inner.fails_without(call)
    view.reads.closing = max(view.reads.closing, view.certainty_at(call))
    tracer.follow(call, view)


def reader_of(method: Method, place: int | str | None) -> str | None:
    """The attribute under which a new object gives this argument back as it is."""
    positional = [each.name for each in method.parameters if each.is_positional]
    name = dict(enumerate(positional)).get(place) if isinstance(place, int) else place
    is_read = method.name == "initialize" and any(name in side.readers for side in method.owner.sides())
    is_kept = any(each.text.split() == [f"@{name}", "=", name] for each in method.node.statements)
    return name if name and is_read and is_kept and not method.owner.method(name) else None


def form_made_by(invoked: Result) -> Namespace | None:
    """Where the call is the `new` of Active Model."""
    if invoked.name != "new" or not isinstance(invoked.receiver, Class) or entered(invoked):
        return None
    cls = invoked.receiver.namespace
    return cls if cls.inherits("ActiveModel::Model", "ActiveModel::API") else None


def into_a_form(tracer: "Tracer", call: Node, cls: Namespace, view: View) -> None:
    """It raises on a key for which it has no writer."""
    names = {name for side in cls.sides() for name in side.writers}
    names |= {name[:-1] for name, _ in cls.methods() if name.endswith("=")}
    macros = {
        text_of(name) or "": macro for macro in cls.declarations("attribute") for name in macro.arguments[:1]
    }
    names |= macros.keys()
    with_defaults = {name for name, macro in macros.items() if option(macro, "default")}
    tracer.evaluator.program.footprint.called.add(cls.short_name)
    fields = (name for name in sorted(names) if not cls.method(name) and name not in with_defaults)
    view = view._replace(keys="any", fields=tuple(fields))
    for name in sorted(names):
        inner = view.at(Symbol(name))._replace(frame=Frame([Instance(cls)]), caller=None)
        if not cls.method(f"{name}="):
            tracer.attribute(cls, name, inner)
    view.reads.closing = max(view.reads.closing, view.certainty_at(call))
    tracer.follow(call, view)
