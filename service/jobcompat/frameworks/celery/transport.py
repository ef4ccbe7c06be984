"""The options of Celery's broker that say where a queue is, and what it is declared with."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.constants import configured, stand_in
from jobcompat.extract.python.analysis.containers import entries, later_entries, possible, stores_at
from jobcompat.extract.python.analysis.deployments import is_deployed
from jobcompat.extract.python.analysis.environment import unless_overridden
from jobcompat.extract.python.analysis.names import values
from jobcompat.extract.python.analysis.project import parent
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.gaps import may_be_unset
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.frameworks.celery.configuration import Configuration
from jobcompat.frameworks.celery.queues import Declared

_OPTIONS = "broker_transport_options"
_PREFIXES = ("global_keyprefix", "queue_name_prefix")
_SERVERS = ("region", "master_name")
_OF_PRIORITIES = ("priority_steps", "sep")
_NO_AMQP = re.compile(r"redis|valkey|sentinel|sqs|pubsub|azure|kafka|mongodb|sqla|filesystem|memory")
# kombu's keywords for a queue, and what RabbitMQ gets for each.
_ARGUMENTS = {
    word: f"x-{word.replace('_', '-')}"
    for word in ("expires", "message_ttl", "max_length", "max_length_bytes", "max_priority")
} | {word: word for word in ("durable", "exclusive", "auto_delete")}
_USUAL = {"durable": "True", "exclusive": "False", "auto_delete": "False", "x-queue-type": "classic"}


class Transport:
    def __init__(self, configuration: Configuration, urls: list[ast.AST]) -> None:
        self._configuration = configuration
        spelled = [str(stand_in(url)).lower() for url in urls] or ["amqp"]
        self._may_be_amqp = any("amqp" in each or not _NO_AMQP.search(each) for each in spelled)

    @cached_property
    def _options(self) -> list[tuple[str, ast.expr]]:
        configuration = self._configuration
        whole = configuration.of_the_broker(_OPTIONS)
        forms = [form for each in whole for form in (*entries(each), *later_entries(each))]
        names = (_OPTIONS, _OPTIONS.upper(), *configuration.other_names(_OPTIONS))
        for node in (each for name in names for each in configuration.mentions(name)):
            forms += stores_at(parent(node) if isinstance(node, ast.Constant) else node)
        return [(word, node) for word, node in possible(forms) if is_deployed(node)]

    @property
    def stand_ins(self) -> list[str]:
        """Under another prefix, region or master, every queue is another one."""
        given, configuration = self._options, self._configuration
        found = {f"{word} #{stand_in(node)}" for word, node in given if word in _PREFIXES}
        found |= {f"{word} #{unless_overridden(node)}" for word, node in given if word in _SERVERS}
        for word in {word for word, _ in given if word in (*_PREFIXES, *_SERVERS)}:
            options = (each for name, node in given if name == word for each in _branches(node))
            stated = [each for each in options if configured(each) not in (None, "")]
            if stated and may_be_unset(stated):
                found.add(f"{word} #unset")
        if steps := sorted(f"{word} {stand_in(node)}" for word, node in given if word in _OF_PRIORITIES):
            # They go into the names of Redis's lists, but for jobs with no priority.
            has_one = any(isinstance(each, ast.keyword) for each in configuration.mentions("priority"))
            has_one = has_one or any(configuration.values_of("task_default_priority"))
            carried: Carried = "sent" if has_one else "never sent"
            found.add(str(TypeHook("the priorities' lists", digest_of(steps), carried)))
        return sorted(found)

    def of_queues(
        self, queues: Iterable[str | Unknown], declared: list[Declared], defaults: set[str | Unknown]
    ) -> Iterator[str]:
        """A stand-in for each that has an address of its own, or more than the usual arguments."""
        for queue in queues:
            forms = {*self._urls(queue)}
            if self._may_be_amqp:
                own = [_arguments(each) for each in declared if each.name == queue]
                is_default = queue in defaults and not declared
                kind = "task_default_queue_type" if is_default else "task_create_missing_queue_type"
                for each in own or [{"x-queue-type": self._stated(kind)}]:
                    given = {"x-max-priority": self._stated("task_queue_max_priority")} | each
                    kept = (f"{k}={v}" for k, v in given.items() if v not in ("", "None", _USUAL.get(k)))
                    forms.add(" ".join(sorted(kept)))
            if forms - {""}:
                yield f"the declaration of the queue {queue} #{digest_of(sorted(forms))}"

    def _stated(self, setting: str) -> str:
        return " or ".join(sorted({_text(each) for each in self._configuration.values_of(setting)}))

    def _urls(self, queue: str | Unknown) -> Iterator[str]:
        """Those of SQS."""
        for table in (node for word, node in self._options if word == "predefined_queues"):
            forms = [
                form for each in values(table) if isinstance(each, ast.AST) for form in later_entries(each)
            ]
            own = [node for name, node in possible(forms) if name == queue]
            urls = [url for node in own for word, url in possible(entries(node)) if word == "url"]
            is_unread = not urls and (own or any(form.is_open for form in forms))
            yield from [str(stand_in(table))] if is_unread else map(_text, urls)


def _arguments(queue: Declared) -> dict[str, str]:
    found = {_ARGUMENTS[word]: _text(node) for word, node in queue.options if word in _ARGUMENTS}
    for given in (node for word, node in queue.options if word == "queue_arguments"):
        forms = entries(given)
        found |= {word: _text(node) for word, node in possible(forms)}
        if len(forms) > 1 or not (forms[0].nodes or configured(given) in (None, {})):
            found["queue_arguments"] = str(stand_in(given))
    return found


def _branches(node: ast.expr) -> list[ast.expr]:
    return [*_branches(node.body), *_branches(node.orelse)] if isinstance(node, ast.IfExp) else [node]


def _text(node: ast.AST) -> str:
    return str(unless_overridden(node))
