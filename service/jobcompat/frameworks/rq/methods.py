"""A job's parameters. A method may hand its arguments on to another, which each subclass overrides."""

import ast
from dataclasses import dataclass
from functools import cached_property

from jobcompat.extract.python.analysis.calls import defaults, positional
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.names import dotted, last_word, references
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.analysis.reaching import is_marked, owners_of
from jobcompat.extract.python.class_fields import fields_of
from jobcompat.extract.python.class_notes import pickling
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.forwarding import Kinds
from jobcompat.extract.python.tasks import Task


@dataclass(eq=False, kw_only=True)
class PathTask(Task):
    """Where it has `entries`, workers call that method, and `function` gets what that does not name."""

    takes_positions: bool = True  # The entry hands on its `*args` too.

    @property
    def path(self) -> str:
        return str(self.id)

    @cached_property
    def declared(self) -> Kinds:
        inner: Kinds = Task.declared.func(self)  # type: ignore[attr-defined]
        if not self.entries:
            return inner
        (entry,) = self.entries
        own = dict.fromkeys(positional(entry)[1:], "")
        named = dict.fromkeys(entry.args.kwonlyargs, "keyword-only")
        inner = {
            each: kind for each, kind in inner.items() if each.arg not in {p.arg for p in (*own, *named)}
        }
        if not self.takes_positions or not own.keys().isdisjoint(defaults(entry)):
            inner = {each: "keyword-only" for each, kind in inner.items() if kind != "var-positional"}
        return own | {each: kind.replace("positional-only", "") for each, kind in inner.items()} | named


def handed_to(entry: Function, cls: ast.ClassDef) -> tuple[Function, bool] | None:
    """The one method of the class that gets the entry's `**kwargs`, and whether it gets its `*args` too."""
    found = set()
    for use in references(entry.args.kwarg) if entry.args.kwarg else ():
        match parent(use), parent(parent(use)):
            case ast.keyword(None), ast.Call(ast.Attribute(owner, name), [] | [ast.Starred()] as args, [_]):
                if cls in (each.cls for each in owners_of(owner)) and (function := method(cls, name)):
                    found.add((function, bool(args)))
    return found.pop() if len(found) == 1 else None


def pickled_object(cls: ast.ClassDef) -> str:
    """A stand-in for what a method finds in its object. The job's id has the path of the class."""
    return f"the pickled object #{'; '.join(pickling(cls)).removeprefix(dotted(cls))}"


def made_of_fields(cls: ast.ClassDef) -> str:
    """A stand-in for the parameters of a class without an `__init__`, such as a dataclass."""
    fields = [(each.name, each.statement.value is not None) for each in fields_of(cls)]
    return f"the fields of the class #{digest_of(fields)}"


def is_abstract(function: Function) -> bool:
    *before, last = function.body
    always_ends_so = all(isinstance(each, ast.Expr | ast.Assign) for each in before)
    match last:
        case ast.Raise(ast.Call(error) | (ast.Name() as error)) if always_ends_so:
            return last_word(error) == "NotImplementedError"
    return is_marked(function, "abstractmethod")
