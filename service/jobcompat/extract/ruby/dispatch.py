"""The methods to which a job sends its arguments, by a name that may be among them."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from jobcompat.extract.ruby.analysis.binding import bound, takes_keywords
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.invocation import SENDING, invocations
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.records import objects_like
from jobcompat.extract.ruby.analysis.syntax import Node, call_named_by, text_of
from jobcompat.extract.ruby.analysis.values import (
    Array,
    Class,
    Frame,
    Given,
    Hash,
    Instance,
    Passed,
    Result,
    Value,
    root_of,
)
from jobcompat.extract.ruby.analysis.variables import occurrences
from jobcompat.extract.ruby.body.callees import callees_of
from jobcompat.extract.ruby.body.handovers import relays_in
from jobcompat.extract.ruby.jobs import Job
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.values import digest

_SPREADS = ("splat_argument", "hash_splat_argument", "forward_argument")
_RESOLVING = ("constantize", "safe_constantize", "const_get")
_DEEPEST = 5
_MOST_FRAMES = 200


class Dispatch(NamedTuple):
    """A call such as `send(action, *args)`, in a method that the job has led to."""

    call: Node
    frame: Frame


def dispatched_signatures(job: Job) -> Iterator[str]:
    """As hooks, so that only the methods count that some call may name."""
    evaluator = job.framework.evaluator
    if job.method is None:
        return
    dispatches = list(_dispatches(evaluator, Frame([job.receiver], job.method), job.method))
    if not dispatches:
        return
    calls = {each.call for each in dispatches}
    reached = (each for frame in _frames_sent(job, job.method) for each in _dispatches(evaluator, frame))
    sent = [each for call, frame in reached if call in calls for each in invocations(evaluator, call, frame)]
    for invoked in (each for call, frame in dispatches for each in invocations(evaluator, call, frame)):
        named = {each.name for each in sent if each.call is invoked.call} or {invoked.name}
        for name, method in _candidates(job, invoked) if "*" in invoked.name else ():
            if not (_spreads(invoked.call) or _is_run_by(invoked, method, evaluator)):
                continue
            is_possible = any(fnmatchcase(name, each) for each in named)
            carried: Carried = "sent" if name in named else "perhaps sent" if is_possible else "never sent"
            yield _signature(job, name, method, carried, _spreads(invoked.call))
    for invoked in (each for each in sent if _spreads(each.call)):
        methods = [method for _, method in _candidates(job, invoked)]
        if _is_on_a_named_class(invoked.call.receiver):
            methods = methods or list(callees_of(invoked, evaluator.program))
            yield from (_signature(job, each.title, each, "perhaps sent") for each in methods)
            relayed = (
                m
                for each in callees_of(invoked, evaluator.program).items()
                for m in _relayed(evaluator, *each)
            )
            yield from (_signature(job, each.title, each, "perhaps sent") for each in relayed)
        for passed in evaluator.passed_to(invoked) if methods else ():
            if not any(_fits(each, passed) for each in methods):
                count = len(passed.gathered.items)
                yield f"a call that does not fit {invoked.name} #{count}"


def _signature(job: Job, name: str, method: Method, carried: Carried, is_spread: bool = True) -> str:
    """A call that lists its arguments changes with the method, so that only the name is in the job."""
    job.framework.program.note(method)
    parameters = method.parameters if is_spread else []
    outline = [[each.kind, each.name, each.default and each.default.text] for each in parameters]
    return str(TypeHook(f"the signature of {name}", digest(outline)[:8], carried))


def _relayed(evaluator: Evaluator, method: Method, owner: Value) -> list[Method]:
    """Those that get its arguments, as by `def self.call(...) = new(...).call`."""
    found = {method: owner}
    todo = [method]
    for current in todo:
        frame = Frame([found[current]], current)
        for invoked in (each for call in relays_in(current) for each in invocations(evaluator, call, frame)):
            callees = callees_of(invoked, evaluator.program) if "*" not in invoked.name else {}
            todo += [each for each in callees if each not in found]
            found = callees | found
    return todo[1:]


def _dispatches(evaluator: Evaluator, start: Frame, source: Method | None = None) -> Iterator[Dispatch]:
    """With `source`, only those that get some of that method's parameters."""
    leading = _names_leading_to_one(evaluator.program)
    todo = [(start, [start.method])]
    for frame, way in todo:
        for call in _calls_in(frame.method, leading) if frame.method else ():
            if _is_a_dispatch(call):
                if source is None or _gets_parameters(evaluator, Dispatch(call, frame), source):
                    yield Dispatch(call, frame)
            elif len(way) <= _DEEPEST and len(todo) < _MOST_FRAMES:
                inner = (each for each in _frames_of(evaluator, call, frame) if each.method not in way)
                todo += [(each, [*way, each.method]) for each in inner]


def _calls_in(method: Method, names: set[str]) -> Iterator[Node]:
    words = (word for name, words in method.node.names.items() if name in names for word in words)
    return filter(None, (call_named_by(word) for word in words if not occurrences(word)))


@lru_cache(maxsize=1)
def _names_leading_to_one(program: Program) -> set[str]:
    """Those of the methods that may get to a dispatch. Most apps have few, so few calls are followed."""
    names: set[str] = set()
    starts = (call for verb in (*SENDING, *_RESOLVING) for call in program.calls_of(verb))
    methods = dict.fromkeys(filter(None, map(program.method_around, starts)))
    calls: Iterable[Node] = [
        each for method in methods for each in method.node.walk() if _is_a_dispatch(each)
    ]
    own = {"super", *(each.name for each in calls)}
    for _ in range(_DEEPEST):
        around = filter(None, map(program.method_around, calls))
        added = {"new" if each.name == "initialize" else each.name for each in around} - names
        names |= added
        calls = (call for name in added - {"perform"} for call in program.calls_of(name))
    return names | own if names else names


def _is_a_dispatch(call: Node) -> bool:
    if _spreads(call):
        return call.name in SENDING or _is_on_a_named_class(call.receiver)
    return call.name in SENDING and any(text_of(each) is None for each in call.arguments[:1])


def _spreads(call: Node) -> bool:
    return any(each.kind in _SPREADS for each in call.arguments)


def _is_run_by(invoked: Result, method: Method, evaluator: Evaluator) -> bool:
    is_in_reach = method.is_public or invoked.call.name in ("send", "__send__")
    return is_in_reach and any(_fits(method, each) for each in evaluator.passed_to(invoked))


def _is_on_a_named_class(receiver: Node | None) -> bool:
    """As in `name.constantize.new.call(*args)`, also by way of variables."""
    while receiver and receiver.name not in _RESOLVING:
        steps = [each.parent for each in occurrences(receiver) if each.is_assigned]
        earlier = [each.parts[-1] for each in steps if each.end <= receiver.start]
        receiver = earlier[-1] if earlier else receiver.receiver
    return receiver is not None


def _frames_of(evaluator: Evaluator, call: Node, frame: Frame) -> Iterator[Frame]:
    for invoked in invocations(evaluator, call, frame):
        for method, owner in callees_of(invoked, evaluator.program).items():
            evaluator.program.note(method)
            yield from (Frame([owner], method, bound(method, each)) for each in evaluator.passed_to(invoked))


def _gets_parameters(evaluator: Evaluator, dispatch: Dispatch, source: Method) -> bool:
    def is_given(value: Value | None) -> bool:
        root = value and root_of(value)
        if isinstance(root, Array):
            return any(map(is_given, (root.source, *root.members)))
        if isinstance(root, Hash):
            return is_given(root.others)
        return isinstance(root, Given) and root.method is source

    if dispatch.frame.method is source and _spreads(dispatch.call):
        return True
    name, *others = dispatch.call.arguments
    parts = [name, *(each for each in name.walk() if each.kind == "interpolation")]
    values = [value for each in parts for value in evaluator.values(each, dispatch.frame)]
    for passed in evaluator.arguments([name, *others], dispatch.frame) if _spreads(dispatch.call) else ():
        values += [passed.positional.source or Array(), passed.keywords or Hash()]
    return any(map(is_given, values))


def _frames_sent(job: Job, method: Method) -> Iterator[Frame]:
    """One for each call of the job."""
    for site in job.sites:
        yield Frame([job.receiver], method, bound(method, site.sending.passed))
    if job.has_other_callers or not job.sites:
        yield Frame([job.receiver], method)


def _candidates(job: Job, invoked: Result) -> Iterator[tuple[str, Method]]:
    for receiver in objects_like(invoked.receiver, job.framework.program) or [invoked.receiver]:
        if isinstance(receiver, Class | Instance):
            cls = receiver.namespace
            # A mailer's class hands its actions to a new object, and `new` its arguments to `initialize`.
            is_its_own = (
                isinstance(receiver, Class)
                and invoked.name != "new"
                and not cls.inherits("ActionMailer::Base")
            )
            pattern = "initialize" if invoked.name == "new" else invoked.name
            for name, method in cls.methods(is_its_own):
                if fnmatchcase(name, pattern) and method is not job.method:
                    yield name, method


def _fits(method: Method, passed: Passed) -> bool:
    parameters, keywords = method.parameters, passed.keywords or Hash()
    given = {key.value for key in keywords.entries}
    needed = {each.name for each in parameters if each.kind == "keyword" and not each.default}
    is_closed = takes_keywords(parameters) and all(each.kind != "keywords" for each in parameters)
    if is_closed and given - {each.name for each in parameters if each.kind == "keyword"}:
        return False
    is_open = keywords.others or passed.positional.rest
    return bound(method, passed) is not None and bool(is_open or needed <= given)
