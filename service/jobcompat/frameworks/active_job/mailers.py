"""Action Mailer. A mail that is delivered later is a job for one method of a mailer."""

from collections.abc import Iterator
from typing import Final

from jobcompat.extract.ruby.analysis.builtins import flat
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.values import Class, Hash, Opaque, Passed, Result, Value
from jobcompat.extract.ruby.jobs import ANY_ARGUMENTS, Sending

VERBS: Final = ("deliver_later", "deliver_later!", "deliver_all_later", "deliver_all_later!")


def is_a_mailer(cls: Namespace) -> bool:
    root = cls.lineage[-1]
    return cls.inherits("ActionMailer::Base") or (not root.bodies and root.name.endswith("Mailer"))


def actions(cls: Namespace) -> Iterator[tuple[str, Method]]:
    return ((name, each) for name, each in cls.methods() if each.is_public and name != "initialize")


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
