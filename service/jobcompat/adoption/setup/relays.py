"""The app's functions that take a job and its arguments, and hand both on to be enqueued."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from jobcompat.adoption.setup.passing import Passing, passing
from jobcompat.extract.python.analysis.calls import argument, as_dict, calls_of, passed, positional
from jobcompat.extract.python.analysis.instances import callee, class_of, with_self
from jobcompat.extract.python.analysis.names import last_word, only, outside
from jobcompat.extract.python.analysis.project import Function, enclosing, parent, placed
from jobcompat.extract.python.reader import Reading
from jobcompat.extract.python.usage import ARGS, KWARGS, PLAIN_CALL, EnqueueForm

# The frameworks' calls that take an id, with the position of that. After it come `args` and `kwargs`.
_PACKED_BY_ID = {"send_task": (0, "name"), "signature": (0, "task"), "Message": (1, "actor_name")}
_SPREAD_BY_ID = ("enqueue_job",)
_STORING = ("append", "add", "put", "put_nowait")
_ENQUEUING = re.compile(r"queue|task|job|schedul|dispatch|defer|delay|outbox", re.IGNORECASE)


@dataclass(frozen=True)
class Relay:
    """Which parameters give the job, and its arguments. `through` are the app's functions that they reach."""

    job: ast.arg
    args: Passing | None
    kwargs: Passing | None
    through: frozenset[Function] = frozenset()
    is_stored: bool = False  # They go into a collection, from which other code may send them.


class _Unclear(Exception):
    """The job is enqueued with something else than the function was given."""


class Relays:
    def __init__(self, reading: Reading) -> None:
        self._project = reading.project
        used = {task.framework for task in reading.tasks}
        usages = [framework.usage for framework in reading.frameworks if framework.name in used]
        self._forms = {name: form for usage in usages for name, form in usage.enqueues.items()}
        self._known: dict[Function, Relay | None] = {}
        self._unclear: set[Function] = set()

    def of(self, function: Function) -> Relay | None:
        """None unless all that it enqueues for its caller is enqueued in one and the same way."""
        if function not in self._known:
            self._known[function] = None
            try:
                self._known[function] = self._relay(function)
            except _Unclear:
                self._unclear.add(function)
        return self._known[function]

    def target(self, call: ast.Call) -> tuple[Function, ast.Call] | None:
        """An object of no known class most likely has the app's only method of this name."""
        if found := callee(call):
            return found
        if not isinstance(call.func, ast.Attribute) or outside(call.func) or class_of(call.func.value):
            return None
        named = self._project.definitions(call.func.attr)
        methods = [each for each in named if isinstance(parent(each), ast.ClassDef)]
        return with_self(methods[0], call) if len(methods) == 1 else None

    def _relay(self, function: Function) -> Relay | None:
        if any(last_word(each) not in ("staticmethod", "classmethod") for each in function.decorator_list):
            return None
        found = [relay for node in ast.walk(function) for relay in self._at(node, function)]
        if not found:
            return None
        whole, *others = found
        for other in others:
            if _parameters(other) != _parameters(whole):
                raise _Unclear
            whole = Relay(
                whole.job,
                whole.args,
                whole.kwargs and other.kwargs and whole.kwargs.after(other.kwargs),
                whole.through | other.through,
                whole.is_stored and other.is_stored,
            )
        if any(each and parent(parent(each)) is not function for each in _parameters(whole)):
            raise _Unclear
        return whole

    def _at(self, node: ast.AST, function: Function) -> Iterator[Relay]:
        if isinstance(node, ast.Name | ast.Attribute):
            for call in calls_of(node):
                if relay := self._of_the_task(call, function) or self._handed_on(call, function):
                    yield relay

    def _of_the_task(self, call: ast.Call, function: Function) -> Relay | None:
        """`task.delay(*args, **kwargs)`, and the like."""
        owner, method = call.func, PLAIN_CALL
        if isinstance(call.func, ast.Attribute):
            owner, method = call.func.value, call.func.attr
        form = self._forms.get(method)
        if not form or not (job := _job(owner, function) or _job(_looked_up(owner), function)):
            return None
        # Whoever gets a signature may put more arguments before its own.
        if form.is_partial and not (form.is_immutable or last_word(parent(call)) in self._forms):
            raise _Unclear
        return _packed(job, call, ARGS, KWARGS) if form.is_packed else _spread(job, call, 0, form)

    def _handed_on(self, call: ast.Call, function: Function) -> Relay | None:
        word = last_word(call.func)
        if word in _STORING and (relay := _stored(call, function)):
            return relay
        if not any(_job(each, function) for each in (*call.args, *(k.value for k in call.keywords))):
            return None
        if (target := self.target(call)) and (relay := self._through(*target, function)):
            return relay
        if word in _PACKED_BY_ID and not callee(call):
            place, keyword = _PACKED_BY_ID[word]
            job = _job(argument(call, place, keyword), function)
            return _packed(job, call, (place + 1, "args"), (place + 2, "kwargs")) if job else None
        if word in _SPREAD_BY_ID and not target and (job := _job(argument(call, 0), function)):
            options = tuple(each.arg for each in call.keywords if each.arg and each.arg.startswith("_"))
            return _spread(job, call, 1, EnqueueForm(options=options))
        return None

    def _through(self, inner: Function, call: ast.Call, function: Function) -> Relay | None:
        relay = self.of(inner)
        if inner in self._unclear:
            raise _Unclear
        given = passed(inner, call)
        if not relay or not (job := _job(given.get(relay.job), function)):
            return None

        def outer(passed_on: Passing | None) -> Passing | None:
            node = given.get(passed_on.parameter) if passed_on else None
            if passed_on and node is None:
                raise _Unclear
            found = _collection(node)
            return found.after(passed_on) if found and passed_on else None

        kwargs = outer(relay.kwargs)
        if kwargs and relay.kwargs and relay.kwargs.parameter is inner.args.kwarg:
            # The inner function's own keywords never reach the job.
            own = {each.arg for each in inner.args.kwonlyargs}
            kwargs = replace(kwargs, taken=kwargs.taken | own)
        return Relay(job, outer(relay.args), kwargs, relay.through | {inner}, relay.is_stored)


def _parameters(relay: Relay) -> tuple[ast.arg | None, ...]:
    return relay.job, *(each.parameter if each else None for each in (relay.args, relay.kwargs))


def _job(node: ast.AST | None, function: Function) -> ast.arg | None:
    """The parameter that it is, or whose id it is."""
    if isinstance(node, ast.Attribute) and node.attr in ("name", "actor_name"):
        node = node.value
    found = passing(node, is_collection=False)
    if not found or found.parameter not in (*positional(function), *function.args.kwonlyargs):
        return None
    return None if found.parameter.arg in ("self", "cls") else found.parameter


def _looked_up(task: ast.AST) -> ast.AST | None:
    """The id in `app.tasks[id]` and `broker.get_actor(id)`."""
    match only(task):
        case ast.Subscript(table, key) if last_word(table) in ("tasks", "actors"):
            return key
        case ast.Call(function, [key]) if last_word(function) == "get_actor":
            return key
    return None


def _collection(node: ast.AST | None) -> Passing | None:
    match node:
        case None | ast.Constant(None) | ast.Tuple([]) | ast.List([]) | ast.Dict([]):
            return None
    if not (found := passing(node)):
        raise _Unclear
    return found


def _packed(job: ast.arg, call: ast.Call, args: tuple[int, str], kwargs: tuple[int, str]) -> Relay:
    nodes = argument(call, *args), argument(call, *kwargs)
    is_open = any(isinstance(each, ast.Starred) for each in call.args) or not all(
        k.arg for k in call.keywords
    )
    if is_open and None in nodes:
        raise _Unclear
    return Relay(job, _collection(nodes[0]), _collection(nodes[1]))


def _spread(job: ast.arg, call: ast.Call, skip: int, form: EnqueueForm) -> Relay:
    keywords = [keyword for keyword in call.keywords if keyword.arg not in form.options]
    kwargs = _collection(as_dict(keywords, call))
    kwargs = kwargs and replace(kwargs, taken=kwargs.taken | {*form.options})
    return Relay(job, _collection(placed(ast.Tuple(call.args[skip:]), call)), kwargs)


def _stored(call: ast.Call, function: Function) -> Relay | None:
    """`pending.append((name, args, kwargs))`, in a function that is named for enqueuing."""
    names = (function.name, *(outer.name for outer in enclosing(function)))
    if len(call.args) != 1 or not any(map(_ENQUEUING.search, names)):
        return None
    match only(call.args[0]):
        case ast.Tuple(parts) | ast.Dict(_, parts):
            pass
        case ast.Call(_, args, keywords):
            parts = [*args, *(keyword.value for keyword in keywords)]
        case _:
            return None
    found = {each.parameter: each for each in map(passing, parts) if each}
    spec, job = function.args, next(filter(None, (_job(part, function) for part in parts)), None)
    if not (job and spec.vararg in found and spec.kwarg in found and spec.vararg and spec.kwarg):
        return None
    return Relay(job, found[spec.vararg], found[spec.kwarg], is_stored=True)
