"""The keys that a Sidekiq job has beside its arguments, as the labels of its contract."""

from functools import cached_property, partial

from jobcompat.extract.model import Definition
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.syntax import CONSTANTS, Node, text_of
from jobcompat.extract.ruby.analysis.values import Hash, Values, texts
from jobcompat.extract.ruby.analysis.variables import ASSIGNMENTS, change_of, reads_of
from jobcompat.extract.ruby.analysis.ways import comes_after, facts_at, is_on_each_way
from jobcompat.extract.ruby.body.reads import Reads
from jobcompat.extract.ruby.body.tracer import Tracer
from jobcompat.extract.ruby.body.views import View
from jobcompat.extract.ruby.body.work import Work
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.call.signature import Labels
from jobcompat.frameworks.sidekiq.hooks import Hooks, is_its_class
from jobcompat.frameworks.sidekiq.middleware import Middleware, middleware_in

_SIDEKIQS_OWN = (
    *("class", "args", "jid", "queue", "at", "created_at", "enqueued_at", "wrapped", "display_class", "bid"),
    *("retry", "retry_count", "retry_for", "retry_queue", "retried_at", "failed_at", "backtrace", "dead"),
    *("error_class", "error_message", "error_backtrace", "tags", "log_level", "pool", "wait", "wait_until"),
)
_MOST_ARGUMENTS = 10


class Envelope:
    def __init__(self, evaluator: Evaluator, hooks: Hooks) -> None:
        self._evaluator, self._hooks = evaluator, hooks

    @cached_property
    def middleware(self) -> list[Middleware]:
        return list(middleware_in(self._evaluator.program))

    def labels(self, cls: Namespace, definition: Definition, options: set[str]) -> Labels:
        """`options` are the keys that the class, or each of its calls, states."""
        uses = Outline.of(self._reads(cls).schema({}))
        found = options | self._set_by_middleware(definition), {*uses.keys}, uses.required | uses.needed_later
        return Labels(*(tuple(sorted(each.difference(_SIDEKIQS_OWN))) for each in found))

    def _reads(self, cls: Namespace) -> Reads:
        reads = Reads()
        uses = [use for message in self._hooks.messages(cls) for use in self._uses(message, cls)]
        self._follow([*self.uses_by_middleware(cls), *uses], reads)
        return reads

    def _follow(self, uses: list[Node], reads: Reads) -> None:
        evaluator = self._evaluator
        work = Work(evaluator, {each: evaluator.frame_at(each) for each in self.serving})
        for use in uses:
            view = View(reads, Encoding(keeps_symbols=False), evaluator.frame_at(use))
            Tracer(evaluator, set(), None, work).follow(use, view)

    @cached_property
    def serving(self) -> list[Node]:
        """The methods of server middleware."""
        return [each.method.node for each in self.middleware if not each.is_for_sending]

    def uses_by_middleware(self, cls: Namespace) -> list[Node]:
        """Where workers read the message of such a job."""
        messages = dict.fromkeys(each.message for each in self.middleware if not each.is_for_sending)
        return [use for message in messages for use in self._uses(message, cls)]

    def needs_of_arguments(self, cls: Namespace) -> list[list[str]]:
        """The keys that middleware needs of each argument, whatever the job takes."""
        places = [Reads() for _ in range(_MOST_ARGUMENTS)]
        self._follow(self.uses_by_middleware(cls), Reads({("args",): Reads(places=places)}))
        uses = (Outline.of(each.schema({})) for each in places)
        return [sorted(each.required | each.needed_later) for each in uses]

    def keys_read(self, use: Node, path: tuple[str | int, ...]) -> set[str]:
        """Those of the hash to which the path leads from a message."""
        reads = hash = Reads()
        for step in reversed(path):
            if isinstance(step, str):
                reads = Reads({(step,): reads})
            else:
                reads = Reads(places=[*(Reads() for _ in range(step)), reads])
        self._follow([use], reads)
        return {name for names in hash.keys for name in names}

    def _uses(self, message: Node, cls: Namespace) -> list[Node]:
        return [each for each in reads_of(message) if not self.is_for_another(each, cls)]

    def is_for_another(self, use: Node, cls: Namespace) -> bool:
        """Under `job["class"] == "Other"`, or `worker.is_a?(Other)`."""
        constants = self._evaluator.program.constants
        for test, holds in facts_at(use):
            if holds and test.name == "is_a?" and test.arguments and test.arguments[0].kind in CONSTANTS:
                other = constants.namespace_of(test.arguments[0])
                if other.method("perform") and other not in cls.ancestors:
                    return True
            elif test.operator == ("==" if holds else "!=") and is_its_class(test.parts[0]):
                # Active Job's jobs have a wrapper's name there, which is no class of the app's.
                named = constants.namespaces.get(text_of(test.parts[-1]) or "")
                if named and named.bodies and named is not cls:
                    return True
        return False

    def _set_by_middleware(self, definition: Definition) -> set[str]:
        """A job that a worker sends goes through the chain of the server's process."""
        sites = (each for each in definition.sites if not each.is_retry)
        processes = {"server" if each.is_in_a_task or each.is_recurring else "client" for each in sites}
        sending = [each for each in self.middleware if each.is_for_sending]
        by_process = (
            {key for each in sending if each.process in (None, process) for key in self._always_set(each)}
            for process in processes or {"client"}
        )
        return set.intersection(*by_process)

    def _always_set(self, middleware: Middleware) -> set[str]:
        """Before each `yield`, which is what lets the job go."""
        changes = filter(None, map(change_of, reads_of(middleware.message)))
        keys = {change: self._keys_set(change) for change in changes}
        method = middleware.method.node
        yields = [each for each in method.walk() if each.kind == "yield"]

        def sets(key: str, code: Node) -> bool:
            return key in keys.get(code, ())

        def is_sure(key: str) -> bool:
            before = [comes_after(each, partial(sets, key)) for each in yields]
            return all(before) if before else is_on_each_way(method["body"], partial(sets, key))

        return set(filter(is_sure, {key for each in keys.values() for key in each}))

    def _keys_set(self, change: Node) -> set[str]:
        evaluator = self._evaluator
        if change.kind in ASSIGNMENTS:
            target = change.parts[0]
            is_its_own = target.name == "[]" and target.parts[0].kind == "identifier"
            names = texts(evaluator.at(target.parts[-1])) if is_its_own else None
            return set(names) if names and len(names) == 1 else set()
        if change.name not in ("merge!", "update", "reverse_merge!"):
            return set()
        forms = evaluator.arguments(change.arguments, evaluator.frame_at(change))
        return keys_of_all([each for passed in forms for each in passed.at(0)])


def keys_of_all(hashes: Values) -> set[str]:
    """Those that each of them surely has."""
    entries = (Hash().merged(each).entries for each in hashes)
    keys = [{str(key.value) for key, entry in each.items() if entry.is_sure} for each in entries]
    return set.intersection(*keys) if keys else set()
