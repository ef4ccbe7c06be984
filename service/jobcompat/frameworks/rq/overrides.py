"""Stand-ins for what the app's subclasses of RQ's classes do to the keys and the call of every job."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.calls import call_of
from jobcompat.extract.python.analysis.classes import subclasses
from jobcompat.extract.python.analysis.constants import constant, stand_in
from jobcompat.extract.python.analysis.names import assigned, is_read, last_word, origins
from jobcompat.extract.python.analysis.project import Function, Project, opened, parent
from jobcompat.extract.python.code_digests import digest
from jobcompat.frameworks.rq.forms import OF_QUEUES, QUEUE_OPTIONS
from jobcompat.frameworks.rq.queues import WORKERS, is_one_of

_BASES = ("Queue", "DjangoRQ", "Job", *WORKERS)
_PREFIXES = {"redis_queue_namespace_prefix": "rq:queue:", "redis_job_namespace_prefix": "rq:job:"}
# The attributes of a job, and the parameters of the methods that make one.
_PAYLOAD = {"args", "kwargs", "func", "func_name", "instance", "f"}
_MAKING = (*OF_QUEUES, "create", "parse_args")
_CHANGING = ("update", "setdefault", "append", "insert", "extend", "pop")
_OPTIONS = {*QUEUE_OPTIONS, "timeout", "status", "id", "origin", "connection", "serializer"}


def stand_ins_of(project: Project) -> tuple[str, ...]:
    found = (cls for word in _BASES for cls in subclasses(project, word, lambda c: is_one_of(c, *_BASES)))
    classes = list(dict.fromkeys(found))
    project.footprint.defined.update(cls.name for cls in classes)
    return tuple(sorted({text for cls in classes for text in (*_prefixes(cls), *_edits(cls))}))


def _prefixes(cls: ast.ClassDef) -> Iterator[str]:
    """Under another prefix in Redis, every queue is another one."""
    for name, usual in _PREFIXES.items():
        for value in filter(None, map(assigned, opened(cls).bindings.get(name, ()))):
            if (prefix := stand_in(value)) != usual:
                yield f"{name} #{prefix}"


def _edits(cls: ast.ClassDef) -> Iterator[str]:
    for method in (each for each in cls.body if isinstance(each, Function)):
        if edits := [edit for node in ast.walk(method) if (edit := _edit_at(node, method))]:
            yield f"RQ's {method.name} #{digest(*edits)}"


def _edit_at(node: ast.AST, method: Function) -> ast.AST | None:
    match node:
        case ast.Call(ast.Attribute(ast.Call(ast.Name("super")), name)) if name in _MAKING:
            return None if _passes_on(node, method) else node
        case ast.Call(ast.Attribute(_, "func"), args, keywords):
            is_usual = [last_word(getattr(each, "value", each)) for each in (*args, *keywords)]
            return None if is_usual == ["args", "kwargs"] else node
        case ast.Attribute(_, name) if name.lstrip("_") in _PAYLOAD:
            return _change_of(node, is_of_the_job=True)
        case ast.Name() if method.name in _MAKING and method.args.kwarg in origins(node):
            # Only `enqueue` and its like have the job's keywords among their own.
            form = OF_QUEUES.get(method.name)
            return _change_of(node, is_of_the_job=bool(form and form.options))
        case ast.Name(name) if method.name in _MAKING and (
            name in _PAYLOAD or method.args.vararg in origins(node)
        ):
            return _change_of(node, is_of_the_job=True)
    return None


def _change_of(node: ast.expr, is_of_the_job: bool) -> ast.AST | None:
    """The code that changes it. Of other keywords than the job's, only `args` and `kwargs` count."""
    change: ast.AST | None
    match above := parent(node):
        case ast.Subscript(base, key, context) if base is node:
            if isinstance(context, ast.Load):
                return _change_of(above, is_of_the_job=True) if constant(key) in ("args", "kwargs") else None
            change, keys = parent(above), [constant(key)]
        case ast.Attribute(_, name) if name in _CHANGING and (call := call_of(above)):
            change, keys = call, [*map(constant, call.args[:1]), *(each.arg for each in call.keywords)]
        case _:
            return None if is_read(node) else above
    names = set(map(str, keys))
    return change if (names - _OPTIONS if is_of_the_job else names & _PAYLOAD) else None


def _passes_on(call: ast.Call, method: Function) -> bool:
    """Whether the call of `super()` has only the method's own parameters, and options."""
    given = [*call.args, *(each.value for each in call.keywords if each.arg not in _OPTIONS)]
    own = {each.arg for each in ast.iter_child_nodes(method.args) if isinstance(each, ast.arg)}
    plain = (each.value if isinstance(each, ast.Starred) else each for each in given)
    return all(isinstance(each, ast.Name) and each.id in own for each in plain)
