"""A problem between two functions, for someone who wrote a task and no contract."""

from dataclasses import replace

from jobcompat.checks.calls.bridge import ADD_A_PARAMETER, AS_A_FIELD, steps_between
from jobcompat.checks.change import Party
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.rules.dict_keys import KEYS_READ_CHANGED, READ_BOTH
from jobcompat.checks.rules.rejections import MEND, PAYLOAD_REJECTED
from jobcompat.formats.call.signature import Signature, parse
from jobcompat.values import MISSING, get, show

_READ_BOTH_IN_RUBY = (
    "Have the task take both forms, with `key?` or a default for `fetch`. Callers can switch a release later."
)
_BY_CODE = {
    "INTENT_CHANGED": ADD_A_PARAMETER,
    "FIELD_REMOVED": "Stop passing it first, and keep it in the task until those jobs have drained.",
    "FIELD_IGNORED": "If a job goes wrong without it, release the task first, and pass it one release later.",
}


def in_their_words(problem: Problem, writer: Party, reader: Party) -> Problem:
    """Its key stays as it is."""
    sent, contract = writer.contract.input, reader.contract
    if not (
        sent and sent.format == "call" and contract.is_from_source and contract.reads[0].format == "call"
    ):
        return problem
    written, read = parse(sent.schema), parse(contract.reads[0].schema)
    if problem.rule == PAYLOAD_REJECTED and (fault := _binding_fault(problem, written, read)):
        older, newer = (written, read) if writer.age < reader.age else (read, written)
        help = MEND if writer.age == reader.age else steps_between(contract.name, older, newer)
        raises = f"`{contract.name}()` raises TypeError"
        if read.binding == "ruby":
            raises = f"`{contract.name}` raises ArgumentError"
        return replace(problem, detail=fault, help=help, refused_by=raises)
    detail = problem.detail.replace(named(problem.path), _place(problem, written, read))
    if written.binding == "javascript":
        detail = detail.replace("`args[0].", "`data.")
    if written.binding == "javascript" and written.calls and problem.keyword in ("type", "enum"):
        # The sentence has the type of the writer's own handler, to which nothing holds its callers.
        sent, (start, may_send, _) = get(problem.witness, problem.path), detail.partition(" may send ")
        detail = f"{start}{may_send}{show(sent)}" if may_send and sent is not MISSING else detail
    return replace(problem, detail=detail, help=_help(problem, writer, reader))


def _binding_fault(problem: Problem, written: Signature, read: Signature) -> str | None:
    match problem.keyword, problem.path:
        case "parameters", ("args",):
            sent = written.positional[: len(problem.witness["args"])]
            extra = [each for each in sent if each.name not in read.names]
            return f"has no parameter `{extra[-1].name}`" if extra else "takes fewer arguments by position"
        case "additionalProperties", ("kwargs", str(name)):
            return f"has no parameter `{name}`"
        case "parameters", ("kwargs", str(name)) if get(problem.witness, problem.path) is MISSING:
            return f"does not get `{name}`"
        case "parameters", ("kwargs", str(name)):
            return f"gets `{name}` both by position and by name"
    return None


def _place(problem: Problem, written: Signature, read: Signature) -> str:
    """By the parameter's name, where both functions agree on that."""
    if len(problem.path) < 2:
        return named(problem.path)
    _, argument, *within = problem.path
    names = {
        each.name for side in (written, read) if (each := side.taking(argument)) and not each.is_variadic
    }
    if isinstance(argument, str) or len(names) == 1:
        return named((argument if isinstance(argument, str) else names.pop(), *within))
    return f"argument {argument + 1}" + (f", at {named(tuple(within))}" if within else "")


def _help(problem: Problem, writer: Party, reader: Party) -> str | None:
    if problem.keyword == "default":
        return "Have every call pass it first. Change the default once the jobs without it have drained."
    if problem.keyword == "converted":
        return AS_A_FIELD
    if callable(problem.help):
        if writer.age == reader.age:
            return MEND
        return (
            "Have the task take both the old and the new values first. Callers can switch one release later."
        )
    is_about_keys = problem.help == READ_BOTH or problem.rule == KEYS_READ_CHANGED
    if is_about_keys and reader.contract.reads[0].schema.get("binding") == "ruby":
        return _READ_BOTH_IN_RUBY
    return problem.help or _BY_CODE.get(problem.rule.code)
