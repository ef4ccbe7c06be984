"""The methods of the app's that a call may run, where its receiver or its name is not plain to see."""

from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase

from jobcompat.extract.ruby.analysis.invocation import entered
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.records import objects_like
from jobcompat.extract.ruby.analysis.values import (
    Class,
    Given,
    Instance,
    Opaque,
    Result,
    SomeClass,
    Value,
    root_of,
)
from jobcompat.extract.ruby.callers import is_distinct


def callees_of(invoked: Result, program: Program, texts: Collection[str] = ()) -> dict[Method, Value]:
    """Each with its `self`. Where nothing is known of the name, it is taken to be among `texts`."""
    if invoked.name != "*":
        return dict([target]) if (target := entered(invoked)) else _guessed(invoked, program)
    named = (replace(invoked, name=each) for each in sorted(texts) if each in program.methods)
    return {method: owner for each in named for method, owner in callees_of(each, program).items()}


def _guessed(invoked: Result, program: Program) -> dict[Method, Value]:
    receiver, name = invoked.receiver, invoked.name
    if isinstance(receiver, Class | Instance):
        own = (
            receiver.namespace.methods(isinstance(receiver, Class)) if "*" in name and name.strip("*") else []
        )
        return {method: receiver for each, method in own if fnmatchcase(each, name)}
    if name != "new" and name not in program.methods:
        return {}
    receivers = objects_like(receiver, program) or _by_its_pattern(receiver, program)
    if not receivers and isinstance(receiver, Result | Given | Opaque) and is_distinct(program, name):
        (method,) = program.methods[name]
        is_a_gems = isinstance(root := root_of(receiver), Class) and not root.namespace.bodies
        receivers = [] if is_a_gems else [Instance(method.owner)]
    return dict(filter(None, (entered(replace(invoked, receiver=each)) for each in receivers)))


def _by_its_pattern(value: Value, program: Program) -> list[Value]:
    """The classes that `"Hooks::#{kind}".constantize` may be, or their objects."""
    is_made = isinstance(value, Result) and value.name == "new"
    cls = value.receiver if isinstance(value, Result) and is_made else value
    if not isinstance(cls, SomeClass) or not cls.pattern.strip("*"):
        return []
    matching = (each for each in program.classes if fnmatchcase(each.name, cls.pattern))
    return [Instance(each) if is_made else Class(each) for each in matching]
