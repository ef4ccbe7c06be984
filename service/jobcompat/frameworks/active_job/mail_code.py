"""The code that makes a mail, and where it reads the `params` that it was given through `with`."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from jobcompat.extract.ruby.analysis.constants import underscored
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.syntax import (
    Node,
    applies_to,
    call_named_by,
    is_on_self,
    option,
    text_of,
)
from jobcompat.extract.ruby.analysis.values import Frame, Literal, Symbol, Text, pattern_of
from jobcompat.extract.ruby.analysis.variables import occurrences
from jobcompat.extract.ruby.body.conditions import Certainty, CodeRun, certainty_of
from jobcompat.extract.ruby.files import TEMPLATES
from jobcompat.extract.ruby.jobs import Job

_CALLBACKS = ("before_action", "after_action", "around_action", "prepend_before_action", "default")


def code_of_mail(evaluator: Evaluator, job: Job) -> CodeRun:
    """The action, its callbacks, templates and layout, and the methods and partials that those name."""
    cls, views = job.cls, _Views(evaluator, job)
    macros = [*cls.declarations(*_CALLBACKS), *cls.declarations("layout")[-1:]]
    macros = [each for each in macros if applies_to(each, job.method_in_id)]
    named = (cls.method(text_of(each) or "") for macro in macros for each in macro.arguments)
    todo = [*macros, *(method.node for method in (job.method, *named) if method), *views.by_default()]
    found = dict.fromkeys(todo, Certainty.ALWAYS)
    for code in todo:
        for call in _own_calls(code):
            certainty = min(found[code], certainty_of(call))
            for reached in (*(each.node for each in _methods(evaluator, job, call)), *views.named_by(call)):
                if certainty > found.get(reached, -1):
                    found[reached] = certainty
                    todo.append(reached)
    return CodeRun(cls, found)


def reads_of_params(run: CodeRun) -> list[Node]:
    calls = (call for code in run.code for call in _own_calls(code) if call.name == "params")
    return [] if run.cls.method("params") else list(calls)


@lru_cache(maxsize=256)
def _own_calls(code: Node) -> list[Node]:
    words = (word for words in code.names.values() for word in words if not occurrences(word))
    return [call for call in map(call_named_by, words) if call and is_on_self(call)]


def _methods(evaluator: Evaluator, job: Job, call: Node) -> list[Method]:
    """The mailer's own, or in a view those of helpers."""
    if call.name == "super" and (method := evaluator.program.method_around(call)):
        return job.cls.chain(method.name)
    alike = evaluator.program.methods.get(call.name, ())
    is_in_a_view = call.file.path.suffix in TEMPLATES or "helpers" in call.file.path.parts
    helpers = [each for each in alike if is_in_a_view and each.owner.name.endswith(("Helper", "Helpers"))]
    return helpers or job.cls.chain(call.name)[:1]


class _Views:
    def __init__(self, evaluator: Evaluator, job: Job) -> None:
        self._evaluator, self._job = evaluator, job
        self._folders = [underscored(cls.name) for cls in job.cls.lineage]
        for macro in job.cls.declarations("default"):
            self._folders += self._names(option(macro, "template_path"))

    def by_default(self) -> Iterator[Node]:
        yield from self._at(self._in_folders([self._job.method_in_id], self._folders))
        if not self._job.cls.declarations("layout"):
            yield from self._at([f"layouts/{folder}" for folder in self._folders])

    def named_by(self, call: Node) -> Iterator[Node]:
        if call.name not in ("render", "render_to_string", "mail", "layout"):
            return
        first = next((each for each in call.arguments[:1] if each.kind != "pair"), None)
        layouts = self._names(first if call.name == "layout" else option(call, "layout"))
        yield from self._at([f"layouts/{name.removeprefix('layouts/')}" for name in layouts])
        folders = self._names(option(call, "template_path")) or self._folders
        if call.name == "mail":
            names = self._names(option(call, "template_name")) or [self._job.method_in_id]
            yield from self._at(self._in_folders(names, folders))
        elif call.name != "layout":
            given = [first, *(option(call, key) for key in ("partial", "template", "action", "layout"))]
            paths = self._in_folders([name for each in given for name in self._names(each)], folders)
            yield from self._at([*paths, *("/_".join(path.rsplit("/", 1)) for path in paths)])

    def _names(self, node: Node | None) -> list[str]:
        """With a `*` for a part that is computed. `layout :name` may be a method's."""
        job = self._job
        frame = Frame([job.receiver], self._evaluator.program.method_around(node) if node else None)
        values = self._evaluator.values(node, frame) if node else []
        for each in [each for each in values if isinstance(each, Symbol)]:
            if node and node.parent.parent.name == "layout" and (method := job.cls.method(each.value)):
                values += self._evaluator.last_of(method.node.statements, Frame([job.receiver], method))
        texts = (pattern_of(each) for each in values if isinstance(each, Literal | Symbol | Text))
        return [text.lstrip("/").partition(".")[0] for text in texts if text.strip("*")]

    def _in_folders(self, names: list[str], folders: list[str]) -> list[str]:
        return [name if "/" in name else f"{folder}/{name}" for name in names for folder in folders]

    def _at(self, paths: list[str]) -> Iterator[Node]:
        views = self._evaluator.program.views
        for path in dict.fromkeys(paths):
            matching = [each for each in views if fnmatchcase(each, path)] if "*" in path else [path]
            yield from (file.root for each in matching for file in views.get(each, ()))
