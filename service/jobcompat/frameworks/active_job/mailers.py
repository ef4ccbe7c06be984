"""Action Mailer. A mail that is delivered later is a job for one method of a mailer."""

from collections.abc import Iterator
from typing import Final

from jobcompat.extract.ruby.analysis.builtins import flat
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import Node, call_named_by, is_on_self, option, text_of
from jobcompat.extract.ruby.analysis.values import Class, Hash, Opaque, Passed, Result, Value
from jobcompat.extract.ruby.analysis.variables import occurrences
from jobcompat.extract.ruby.jobs import ANY_ARGUMENTS, Job, Sending

VERBS: Final = ("deliver_later", "deliver_later!", "deliver_all_later", "deliver_all_later!")
_CALLBACKS = ("before_action", "after_action", "around_action", "prepend_before_action", "default")


def is_a_mailer(cls: Namespace) -> bool:
    root = cls.lineage[-1]
    return cls.inherits("ActionMailer::Base") or (not root.bodies and root.name.endswith("Mailer"))


def actions(cls: Namespace) -> Iterator[tuple[str, Method]]:
    names = dict.fromkeys(name for side in cls.sides() for name in (*side.methods, *side.aliases))
    for name in names:
        if (method := cls.method(name)) and method.is_public and name != "initialize":
            yield name, method


def sendings(evaluator: Evaluator, invoked: Result, options: Passed) -> Iterator[Sending]:
    is_bulk = invoked.name.startswith("deliver_all")
    for mail in flat(options.positional.members) if is_bulk else [invoked.receiver]:
        if not isinstance(mail, Result):
            yield Sending(Opaque(), ANY_ARGUMENTS, method="*")
            continue
        mailer, contexts = mail.receiver, list[Value | None]([None])
        if isinstance(mailer, Result) and mailer.name == "with":
            contexts = [each for passed in evaluator.passed_to(mailer) for each in passed.at(0)] or contexts
            mailer = mailer.receiver
        if isinstance(mailer, Class) or evaluator.program.methods.get(mail.name) or "*" in mail.name:
            forms = ((passed, context) for passed in evaluator.passed_to(mail) for context in contexts)
            for passed, context in forms:
                yield Sending(mailer, passed, options.keywords or Hash(), method=mail.name, context=context)
        else:
            yield Sending(Opaque(), ANY_ARGUMENTS, method="*")


def reads_of_params(program: Program, job: Job) -> list[Node]:
    """In the action, its callbacks and templates, and the mailer's methods that those call."""
    callbacks = [each for each in job.cls.declarations(*_CALLBACKS) if _applies(each, job.method_in_id)]
    named = (job.cls.method(text_of(each) or "") for macro in callbacks for each in macro.arguments)
    todo = [
        *callbacks,
        *(method.node for method in (job.method, *named) if method),
        *_templates(program, job),
    ]
    found = []
    for code in todo:
        calls = (
            call_named_by(word) for words in code.names.values() for word in words if not occurrences(word)
        )
        for call in (each for each in calls if each and is_on_self(each)):
            if (method := job.cls.method(call.name)) and method.node not in todo:
                todo.append(method.node)
            elif call.name == "params" and not method:
                found.append(call)
    return found


def _templates(program: Program, job: Job) -> Iterator[Node]:
    """Its own, and the partials beside them that they name."""
    views = [
        file for cls in job.cls.lineage for file in program.views.get(cls.name.lower().replace("_", ""), ())
    ]
    chosen = [file for file in views if file.path.name.partition(".")[0] == job.method_in_id]
    for file in chosen:
        names = {text_of(node) or "" for node in file.root.walk()}
        partials = {f"_{name.rpartition('/')[2]}" for name in names}
        chosen += [
            each for each in views if each.path.name.partition(".")[0] in partials and each not in chosen
        ]
        yield file.root


def _applies(callback: Node, action: str) -> bool:
    only, but = option(callback, "only"), option(callback, "except")
    is_listed = (listed := only or but) is not None and action in map(text_of, listed.walk())
    return is_listed if only else not is_listed
