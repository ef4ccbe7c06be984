"""The texts that Rails knows where a value names something: an enum's member, a template or a class."""

import re

from jobcompat.extract.ruby.analysis.constants import underscored
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.invocation import SENDING, invocations
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.records import model_of
from jobcompat.extract.ruby.analysis.syntax import Node, call_around, is_on_self, option, text_of
from jobcompat.extract.ruby.analysis.values import Frame, Hash, Instance, Values, members, pattern_of, texts
from jobcompat.formats.call.outline import ANY_CASE

_WRITING = ("update", "update_column", "update_columns", "assign_attributes", "create", "new", "build")
_QUERYING = ("where", "find_by", "find_or_create_by", "update_all")


def members_taken_by(evaluator: Evaluator, call: Node, argument: Node, frame: Frame) -> set[str]:
    """As by `order.update!(status: value)`."""
    is_a_models = argument.kind == "pair" and call.name.removesuffix("!") in (*_WRITING, *_QUERYING)
    return members_of(evaluator, call, text_of(argument["key"]) or "", frame) if is_a_models else set()


def members_of(evaluator: Evaluator, call: Node, attribute: str, frame: Frame) -> set[str]:
    """Of the enum of this name, in the model that gets the call."""
    models = (model_of(each.receiver, evaluator.program) for each in invocations(evaluator, call, frame))
    listed = (value for model in filter(None, models) for value in _listed(evaluator, model, attribute))
    named = ([*each.entries] if isinstance(each, Hash) else members([each]) for each in listed)
    return {name for each in named for name in texts([*each]) or ()}


def _listed(evaluator: Evaluator, model: Namespace, attribute: str) -> Values:
    """By `enum status: …`, `enum :status, …` or `enum :status, open: 0`."""
    for macro in model.declarations("enum"):
        match macro.arguments:
            case [name, first, *_] if text_of(name) == attribute and first.kind != "pair":
                return evaluator.at(first)
            case [name, *pairs] if text_of(name) == attribute:
                return [*evaluator.hashes(pairs, evaluator.frame_at(macro))]
            case _ if listed := option(macro, attribute):
                return evaluator.at(listed)
    return []


def templates_named_by(evaluator: Evaluator, call: Node, argument: Node, frame: Frame) -> set[str]:
    """Those of the mailer, where the argument names one."""
    key = text_of(argument["key"]) if argument.kind == "pair" else None
    is_a_name = (
        call.name == "render" and key in (None, "template", "action") and argument is call.arguments[0]
    )
    if not is_on_self(call) or not (is_a_name or (call.name, key) == ("mail", "template_name")):
        return set()
    mailers = (cls for each in frame.selves if isinstance(each, Instance) for cls in each.namespace.lineage)
    folders = {underscored(each.name) for each in mailers}
    if stated := option(call, "template_path"):
        folders = set(texts(members(evaluator.values(stated, frame))) or ())
    paths = (path for path in evaluator.program.views if path.rpartition("/")[0] in folders)
    return {path if key == "template" else path.rpartition("/")[2] for path in paths} or {ANY_CASE}


def names_put_into(evaluator: Evaluator, text: Node, frame: Frame) -> set[str]:
    """Those with which it names something, as `csv` does in `"Exports::#{kind.camelize}".constantize`."""
    patterns = (pattern_of(each).removeprefix("::").split("*") for each in evaluator.values(text, frame))
    gaps = ["(.+)".join(map(re.escape, each)) for each in patterns if len(each) == 2 and any(each)]
    names = _names_for(evaluator, text, frame) if gaps else []
    found = {match[1] for gap in gaps for name in names if (match := re.fullmatch(gap, name))}
    return found | set(map(underscored, found))


def _names_for(evaluator: Evaluator, text: Node, frame: Frame) -> list[str]:
    """All that the call which gets the text may find by it."""
    program = evaluator.program
    if text.role == "receiver" and text.parent.name.endswith("constantize"):
        return [name for name, each in program.constants.namespaces.items() if each.bodies]
    call = call_around(text.parent if text.parent.kind == "pair" else text)
    if call and call.name in ("render", "mail"):
        paths = [path.replace("/_", "/") for path in program.views]
        return [*paths, *(path.rpartition("/")[2] for path in paths)]
    if call and call.name in SENDING:
        models = filter(
            None, (model_of(each.receiver, program) for each in invocations(evaluator, call, frame))
        )
        firsts = (
            first for model in models for macro in model.declarations("enum") for first in macro.arguments[:1]
        )
        attributes = {text_of(each["key"] or each) or "" for each in firsts}
        return [
            name + end
            for each in attributes
            for name in members_of(evaluator, call, each, frame)
            for end in "!?"
        ]
    return []
