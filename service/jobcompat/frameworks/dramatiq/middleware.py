"""What the middleware of an app's brokers does with each message."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument, positional
from jobcompat.extract.python.analysis.containers import entries, possible
from jobcompat.extract.python.analysis.names import references, values
from jobcompat.extract.python.analysis.objects import class_names
from jobcompat.extract.python.analysis.project import Function, Project, module_of, parent
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.job_keywords import KeywordHooks, Uses, part_of, uses_of_given
from jobcompat.formats.call.type_hooks import Carried, TypeHook

_DEFAULTS = "default_middleware"
_BROKERS = ("RedisBroker", "RabbitmqBroker")


class Middleware:
    def __init__(self, project: Project) -> None:
        self._project, self._settings = project, AppSettings(project)

    @cached_property
    def keywords(self) -> KeywordHooks:
        sent, received = self.messages("before_enqueue"), self.messages("before_process_message")
        return KeywordHooks.of(part_of(sent, "kwargs"), part_of(received, "kwargs"))

    def messages(self, *methods: str) -> Uses:
        """Where these methods of the app's middleware have the message."""
        hooks = (hook for name in methods for hook in self._project.definitions(name) if _is_in_use(hook))
        return uses_of_given(
            use for hook in hooks for each in positional(hook)[2:3] for use in references(each)
        )

    def stand_in(self, name: str, is_needed: bool) -> str:
        """For one of Dramatiq's own. Without it, workers pass over the jobs that ride in a message."""
        # Beside the defaults, a name is that of one which is left out.
        has_it = any((name in each) != (_DEFAULTS in each) for each in self._listed)
        carried: Carried = "never sent" if not is_needed else "perhaps sent" if has_it else "sent"
        return str(TypeHook(f"the middleware {name}", digest_of(has_it), carried))

    @cached_property
    def _listed(self) -> list[set[str]]:
        """The words for each middleware that a broker gets."""
        if not (holders := list(self._lists())):
            return [{_DEFAULTS}]
        added = (argument(call, 0, "middleware") for call in self._settings.calls("add_middleware"))
        items = (item for holder in holders for item in self._settings.within(holder))
        return [_words_for(item) for item in (*items, *filter(None, added))]

    def _lists(self) -> Iterator[ast.AST]:
        for node in self._project.mentions("middleware"):
            if isinstance(node, ast.keyword) and any(
                each.endswith(_BROKERS) for each in class_names(parent(node))
            ):
                yield node.value
        for setting in self._settings.named("DRAMATIQ_BROKER"):
            yield from (node for key, node in possible(entries(setting)) if key == "MIDDLEWARE")


def _words_for(item: ast.AST) -> set[str]:
    code = ast.unparse(parent(item) if isinstance(parent(item), ast.ListComp) else item)
    classes = (name for value in values(item) for name in class_names(value))
    return set(re.findall(r"\w+", " ".join([code, *classes])))


def _is_in_use(hook: Function) -> bool:
    """Settings may name its class in a text."""
    if not isinstance(cls := parent(hook), ast.ClassDef):
        return False
    home = module_of(cls)
    home.project.footprint.defined.add(cls.name)
    return home.text.count(cls.name) > 1 or home.project.having(cls.name) != [home]
