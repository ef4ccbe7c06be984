"""What the middleware of an app's brokers does with each message."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument, positional
from jobcompat.extract.python.analysis.classes import is_app
from jobcompat.extract.python.analysis.containers import entries, possible
from jobcompat.extract.python.analysis.names import assigned, is_read, last_word, references, values
from jobcompat.extract.python.analysis.objects import class_names
from jobcompat.extract.python.analysis.project import Function, Project, module_of, parent
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.job_keywords import KeywordHooks, Uses, part_of, uses_of_given
from jobcompat.extract.python.rewrites import edits_of, replacements_of
from jobcompat.formats.call.type_hooks import Carried, TypeHook

_DEFAULTS = "default_middleware"
OF_GROUPS = "GroupCallbacks"  # It is not among the defaults.
_BROKERS = ("RedisBroker", "RabbitmqBroker")


class Middleware:
    def __init__(self, project: Project) -> None:
        self._project, self._settings = project, AppSettings(project)

    @cached_property
    def keywords(self) -> KeywordHooks:
        sent, received = self.messages("before_enqueue"), self.messages("before_process_message")
        rewrites = (
            *edits_of(part_of(sent, "args", "kwargs"), may_take_keywords=False),
            *edits_of(part_of(received, "args", "kwargs")),
            *replacements_of(sent | received, "args", "kwargs", "actor_name", "_message"),
        )
        return KeywordHooks.of(part_of(sent, "kwargs"), part_of(received, "kwargs"), rewrites)

    def messages(self, *methods: str) -> Uses:
        """Where these methods of the app's middleware have the message."""
        hooks = (hook for name in methods for hook in self._project.definitions(name) if _is_in_use(hook))
        return uses_of_given(
            use for hook in hooks for each in positional(hook)[2:3] for use in references(each)
        )

    def stand_in(self, name: str, is_needed: bool) -> str:
        """For one of Dramatiq's own. Without it, workers pass over the jobs that ride in a message."""
        has_it = name not in self._taken_out and any(_lists_it(each, name) for each in self._listed)
        carried: Carried = "never sent" if not is_needed else "perhaps sent" if has_it else "sent"
        return str(TypeHook(f"the middleware {name}", digest_of(has_it), carried))

    @cached_property
    def _listed(self) -> list[set[str]]:
        """The words for each middleware that a broker gets."""
        holders = list(self._lists())
        added = (argument(call, 0, "middleware") for call in self._settings.calls("add_middleware"))
        items = (item for holder in holders for item in self._settings.within(holder))
        listed = [_words_for(item) for item in (*items, *filter(None, added))]
        return listed if holders else [{_DEFAULTS}, *listed]

    @cached_property
    def _taken_out(self) -> set[str]:
        """The words in the code that removes middleware from a broker, or from the defaults."""
        removals = [value for value in self._given_later if _is_made_from_its_own(value)]
        for node in (*self._of_brokers, *self._settings.mentions(_DEFAULTS)):
            is_deleted = isinstance(getattr(parent(node), "ctx", None), ast.Del)
            if is_deleted or last_word(parent(node)) in ("remove", "pop"):
                removals.append(_outermost(node))
        return {word for each in removals for word in _words_for(each)}

    @cached_property
    def _of_brokers(self) -> list[ast.Attribute]:
        found = (node for node in self._settings.mentions("middleware") if isinstance(node, ast.Attribute))
        return [node for node in found if is_app(node.value, "broker") or "broker" in ast.unparse(node)]

    @property
    def _given_later(self) -> list[ast.AST]:
        """What is assigned to a broker's `middleware`."""
        targets = (
            parent(each) if isinstance(parent(each), ast.Subscript) else each for each in self._of_brokers
        )
        return list(filter(None, (assigned(each) for each in targets if not is_read(each))))

    def _lists(self) -> Iterator[ast.AST]:
        for node in self._project.mentions("middleware"):
            if isinstance(node, ast.keyword) and any(
                each.endswith(_BROKERS) for each in class_names(parent(node))
            ):
                yield node.value
        yield from (value for value in self._given_later if not _is_made_from_its_own(value))
        for setting in self._settings.named("DRAMATIQ_BROKER"):
            yield from (node for key, node in possible(entries(setting)) if key == "MIDDLEWARE")


def _lists_it(words: set[str], name: str) -> bool:
    """Beside the defaults, a name is that of one which is left out."""
    return (name in words) != (_DEFAULTS in words and name != OF_GROUPS)


def _is_made_from_its_own(value: ast.AST) -> bool:
    made = (each for each in values(value) if isinstance(each, ast.AST))
    return any(last_word(part) == "middleware" for each in made for part in ast.walk(each))


def _outermost(node: ast.AST) -> ast.AST:
    """The statement that it is in, with the loops and the tests around that."""
    while not isinstance(parent(node), Function | ast.Module):
        node = parent(node)
    return node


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
