"""What can fail a job before its body starts, beside the parameters of `perform`."""

from collections.abc import Iterator

from jobcompat.extract.model import EnqueueSite
from jobcompat.extract.ruby.analysis.builtins import COPYING
from jobcompat.extract.ruby.analysis.digests import digest_of
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.syntax import Node, text_of
from jobcompat.extract.ruby.analysis.variables import Declared, is_binding, occurrences
from jobcompat.extract.ruby.body.places import takes_off
from jobcompat.extract.ruby.dispatch import dispatched_signatures
from jobcompat.extract.ruby.jobs import Job
from jobcompat.extract.ruby.metaprogramming import evaluated_signatures
from jobcompat.extract.ruby.rewrite_digests import digest_of_rewrites
from jobcompat.extract.ruby.rewrites import Level, Rewrite, Rewrites
from jobcompat.extract.ruby.sent import keys_in
from jobcompat.extract.ruby.signatures import Takers, spreads
from jobcompat.formats.call.type_hooks import TypeHook
from jobcompat.values import digest


def obstacles(job: Job, sites: list[EnqueueSite]) -> Iterator[str]:
    """As stand-ins."""
    evaluated = [] if job.method_in_id else list(evaluated_signatures(job.framework.program, job.cls))
    yield from evaluated
    yield from dispatched_signatures(job)
    yield from _rewritten_on_the_way(job)
    if evaluated or (job.method is None and not _is_a_gems(job)):
        yield from calls_out_of_sight(sites)
    if job.method and not job.method.is_public and job.framework.calls_from_outside:
        yield f"a private `{job.method.name}` #"
    # Workers make the object with no arguments.
    making = job.cls.method("initialize")
    if making and job.framework.makes_the_object and any(map(_is_required, making.parameters)):
        job.framework.program.note(making)
        yield "an `initialize` that needs arguments #"


def _rewritten_on_the_way(job: Job) -> Iterator[str]:
    """In a `*args` that is handed on, by a sender or by a method around `perform`."""
    evaluator, has_records = job.framework.evaluator, job.framework.encoding.keeps_symbols
    for call in dict.fromkeys(call for site in job.sites for call in site.calls):
        for name in _spread_by(evaluator, call):
            finder = Rewrites(evaluator, has_records=has_records)
            yield from rewritten_by_a_sender(evaluator, finder, name, "list", call)
            if copies := _converted_copies(evaluator, name):
                yield f"what converts the arguments of a call #{digest_of(evaluator.program, copies)}"
    for method in job.cls.chain("perform") if not job.method_in_id else ():
        spread = {
            name.text for call in filter(spreads, method.node.walk()) for name in _spread_by(evaluator, call)
        }
        for rest in (each for each in method.parameters if each.kind == "rest" and each.node.text in spread):
            found = Rewrites(evaluator, has_records=has_records).of_variable(rest.node, "list")
            if unseen := list(filter(_moves_members, found)):
                yield f"what rewrites its `*args` #{digest_of_rewrites(evaluator, unseen)}"


def _moves_members(rewrite: Rewrite) -> bool:
    """What the method itself takes off an end becomes a parameter."""
    return rewrite.level == "list" and bool(rewrite.way[1:] or not takes_off(rewrite.change))


def _spread_by(evaluator: Evaluator, call: Node) -> list[Node]:
    if call.kind == "super" and (method := evaluator.program.method_around(call)):
        return [each.node for each in method.parameters if each.kind == "rest"]
    return [part for each in call.arguments if each.kind == "splat_argument" for part in each.parts]


def _converted_copies(evaluator: Evaluator, spread: Node) -> list[Node]:
    """Such as `args.map(&:to_json)`, which a wrapper sends in place of its own `*args`."""
    method = evaluator.program.method_around(spread)
    rests = {each.node for each in method.parameters if each.kind == "rest"} if method else set()
    places = occurrences(spread) if spread.kind == "identifier" else []
    given = [
        each.parent.parts[-1] for each in places if is_binding(each) and each.parent.kind == "assignment"
    ]

    def converts(code: Node) -> bool:
        names: set[str] = set()
        while code.receiver:
            names, code = {*names, code.name}, code.receiver
        is_a_variable = code.kind == "identifier"
        return bool(names - {*COPYING}) and is_a_variable and not rests.isdisjoint(occurrences(code))

    return list(filter(converts, [spread, *given]))


def rewritten_by_a_sender(
    evaluator: Evaluator, finder: Rewrites, name: Node, level: Level, call: Node
) -> Iterator[str]:
    """For the variable that the call sends. What is added to it on the spot shows in the call itself."""
    is_a_variable = name.kind == "identifier" or name.is_shorthand
    bindings = [each for each in occurrences(name) if is_binding(each)] if is_a_variable else []
    found = (rewrite for each in bindings for rewrite in finder.of_variable(each, level))
    earlier = (each for each in found if each.way[0].end <= call.start)
    if unseen := [each for each in earlier if each.way[1:] or not _is_evaluated(each.change, level)]:
        yield f"what rewrites the arguments of a call #{digest_of_rewrites(evaluator, unseen)}"


def _is_evaluated(change: Node, level: Level) -> bool:
    if level == "message":
        return change.kind == "assignment" or change.name in ("merge!", "update")
    return change.operator == "<<" or change.name in ("push", "append", "unshift", "prepend", "concat")


def _is_a_gems(job: Job) -> bool:
    """A method in which the app has no say is the same in both releases, and takes the calls of both."""
    macros = (macro for each in job.cls.ancestors for macro in each.macros)
    is_declared = any(job.name.rstrip("!") in macro.text for macro in macros)
    return bool(job.method_in_id) and not is_declared and not job.cls.method("method_missing")


def calls_out_of_sight(sites: list[EnqueueSite]) -> Iterator[str]:
    calls = [call for site in sites for call in site.calls]
    if forms := sorted({(len(call.args), *sorted(call.kwargs), *sorted(keys_in([call]))) for call in calls}):
        yield f"what is passed to a `perform` that is out of sight #{digest(forms)[:8]}"


def _is_required(parameter: Declared) -> bool:
    return parameter.kind == "required" or (parameter.kind == "keyword" and not parameter.default)


def sorbet_types(takers: Takers, sites: list[EnqueueSite]) -> Iterator[str]:
    """As hooks, since a type that is newly stated is taken to be what callers have always passed."""
    calls = [call for site in sites for call in site.calls]
    for index, (declared, frame) in enumerate(takers.found or ()):
        if (type := _sorbet_type(frame.method, declared.name)) not in (None, "T.untyped"):
            name = declared.name if declared.kind == "keyword" else f"argument {index + 1}"
            is_passed = not calls or any(index < len(call.args) or name in call.kwargs for call in calls)
            is_sent = is_passed or declared.kind == "keywords"
            yield str(
                TypeHook(f"the type of {name}", digest(type)[:8], "perhaps sent" if is_sent else "never sent")
            )


def _sorbet_type(method: Method | None, name: str) -> str | None:
    """What the `sig` above it says of a parameter. Sorbet raises where an argument is of another type."""
    siblings = method.node.parent.parts if method else []
    if not method or method.node not in siblings[1:]:
        return None
    above = siblings[siblings.index(method.node) - 1]
    pairs = (node for node in above.walk() if node.kind == "pair") if above.name == "sig" else ()
    return next(("".join(pair.value.text.split()) for pair in pairs if text_of(pair["key"]) == name), None)
