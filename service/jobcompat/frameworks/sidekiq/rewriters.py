"""The app's code that changes a Sidekiq message on its way."""

from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.ruby.analysis.digests import digest_of
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.syntax import Node, text_of
from jobcompat.extract.ruby.analysis.variables import occurrences
from jobcompat.extract.ruby.analysis.ways import facts_at
from jobcompat.extract.ruby.jobs import Job
from jobcompat.extract.ruby.obstacles import rewritten_by_a_sender
from jobcompat.extract.ruby.rewrite_digests import digest_of_rewrites
from jobcompat.extract.ruby.rewrites import Level, Rewrite, Rewrites
from jobcompat.frameworks.sidekiq.envelope import Envelope
from jobcompat.frameworks.sidekiq.middleware import Middleware
from jobcompat.values import digest

# All jobs go through these, so a module that an app mixes into one is middleware in all but name.
_PATCHED = ("Client", "JobUtil", "Processor", "JobRetry", "Job::Setter", "Worker::Setter")


class Rewriters:
    """Of what a message has under these `keys`."""

    def __init__(self, evaluator: Evaluator, envelope: Envelope, keys: tuple[str, ...]) -> None:
        self._keys = keys
        self._evaluator, self._program, self._envelope = evaluator, evaluator.program, envelope
        self._stand_ins: dict[Namespace, list[str]] = {}

    def stand_ins(self, cls: Namespace) -> list[str]:
        """None where nothing rewrites the jobs of this class."""
        if cls not in self._stand_ins:
            own = {method: self._those_for(cls, each) for method, each in self._by_method.items()}
            digests = [digest_of_rewrites(self._evaluator, each) for each in own.values() if each]
            added = [each for each in self._envelope.middleware if own.get(each.method)]
            self._stand_ins[cls] = [f"Sidekiq's middleware #{each}" for each in digests]
            self._stand_ins[cls] += [f"how middleware is added #{self._how_added(added)}"] if added else []
        return self._stand_ins[cls]

    def _those_for(self, cls: Namespace, rewrites: list[Rewrite]) -> list[Rewrite]:
        is_for_another = self._envelope.is_for_another
        return [
            each for each in rewrites if not any(is_for_another(n, cls) for n in (*each.way, each.change))
        ]

    @cached_property
    def _by_method(self) -> dict[Method, list[Rewrite]]:
        found: dict[Method, list[Rewrite]] = {}
        for method, parameter, level in dict.fromkeys(self._receivers()):
            finder = Rewrites(self._evaluator, self._keys, is_wary=True)
            if rewrites := list(finder.of_variable(parameter, level)):
                self._program.note(method)
                found.setdefault(method, []).extend(rewrites)
        return found

    def _receivers(self) -> Iterator[tuple[Method, Node, Level]]:
        """What looks like middleware counts too, since a gem may add it."""
        yield from ((each.method, each.message, "message") for each in self._envelope.middleware)
        for method in self._program.methods.get("call", ()):
            if len(method.parameters) in (3, 4) and "yield" in method.node.text:
                yield method, method.parameters[1].node, "message"
        patched = (self._program.constants.named(f"Sidekiq::{name}") for name in _PATCHED)
        sides = (side for cls in patched for side in (*cls.sides(), *cls.sides(is_singleton=True)))
        for method in (method for side in sides for method in side.methods.values()):
            for each in method.parameters:
                is_a_list = each.name.endswith("args") and "args" in self._keys
                yield method, each.node, "list" if is_a_list else "message"

    def _how_added(self, added: list[Middleware]) -> str:
        """A digest of the chains, each with the order, the options and the conditions of these members."""
        chains: dict[str, list[object]] = {}
        for each in sorted(added, key=lambda each: each.line.start):
            line, facts = each.line, list(facts_at(each.line))
            options = line.arguments[2 if line.name.startswith("insert") else 1 :]
            code = digest_of(self._program, [*options, *(fact.test for fact in facts)])
            own = digest_of_rewrites(self._evaluator, self._by_method[each.method])
            chain = chains.setdefault(f"{each.process} {each.is_for_sending}", [])
            chain.append([line.name if added[1:] else "", own, code, [fact.holds for fact in facts]])
        return digest(sorted(chains.items()))[:8]

    def at_calls(self, job: Job) -> Iterator[str]:
        """For a message that a wrapper changes before it hands that to the client."""
        pushes = (call for site in job.sites for call in site.calls[-1:] if call.name.endswith("push"))
        for call in dict.fromkeys(pushes):
            messages = [each for each in call.arguments if each.kind == "identifier"]
            steps = [call, *(place.parent for each in messages for place in occurrences(each))]
            pairs = (node for step in steps for node in step.walk() if node.kind == "pair")
            lists = [each.value for each in pairs if text_of(each["key"]) == "args"]
            finder = Rewrites(self._evaluator, self._keys)
            for name in (*messages, *lists):
                level: Level = "message" if name in messages else "list"
                yield from rewritten_by_a_sender(self._evaluator, finder, name, level, call)
