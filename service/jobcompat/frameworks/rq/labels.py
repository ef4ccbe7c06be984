"""What a call puts in a job for other readers than its parameters: `meta`, `args`, `kwargs` and a dependency.

Each is a label, spelt as it is read: `meta['shop']`, `args[0]`.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence

from jobcompat.extract.python.analysis.calls import uses_of_result
from jobcompat.extract.python.analysis.constants import constant, constants
from jobcompat.extract.python.analysis.key_changes import keys_put_in
from jobcompat.extract.python.analysis.names import Value, last_word, outside
from jobcompat.extract.python.analysis.project import parent
from jobcompat.extract.python.analysis.reaching import reaching
from jobcompat.extract.python.arguments import Forms, option
from jobcompat.extract.python.sent.values import known
from jobcompat.extract.shapes import is_closed
from jobcompat.values import MISSING, Json

# After the start of a label: there may be any that starts so.
OTHERS = "..."
Sent = frozenset[str]
ANY: Sent = frozenset([OTHERS])
DEPENDENCY = "dependency"
# No code reads this one: the job may wait for its time.
DELAYED = "delayed"


def in_meta(call: ast.Call) -> Sent:
    """Those that this call surely gives its job, at once or in the lines after it."""
    forms = [
        _within("meta", known(each) if isinstance(each, ast.AST) else {}) if each else ()
        for each in option(call, "meta")
    ]
    metas = (each for each in map(parent, uses_of_result(call)) if last_word(each) == "meta")
    return common([frozenset(each) for each in forms]) | put_in(metas)


def in_options(call: ast.Call) -> Sent:
    """Those that come of `depends_on`, `retry` and `repeat`."""
    given = option(call, "depends_on")
    depends = all(isinstance(each, ast.AST) and None not in constants(each) for each in given)
    policies = [*option(call, "retry"), *option(call, "repeat")]
    is_delayed = any(any(map(waits, reaching(each))) for each in policies if isinstance(each, ast.AST))
    return frozenset(label for label, has_it in ((DEPENDENCY, depends), (DELAYED, is_delayed)) if has_it)


def waits(policy: Value) -> bool:
    """Whether it is a `Retry` or a `Repeat` with time between its runs."""
    if not isinstance(policy, ast.Call) or outside(policy.func) not in ("rq.Retry", "rq.Repeat"):
        return False
    return any(each is MISSING or (each and constant(each) != 0) for each in option(policy, 1, "interval"))


def put_in(metas: Iterable[ast.AST]) -> Sent:
    keys = (key for each in metas if isinstance(each, ast.expr) for key in keys_put_in(each))
    return frozenset(label for key in keys for label in _entry("meta", key, {}))


def in_arguments(forms: Forms) -> Sent:
    found = []
    for form in forms:
        entries = [("args", *each) for each in enumerate(form.args)]
        labels = {label for each in entries for label in _entry(*each)}
        labels.update(label for each in form.kwargs.items() for label in _entry("kwargs", *each))
        labels.update([f"args{OTHERS}", f"len(args){OTHERS}"] if form.more_args else [count(len(form.args))])
        found.append(frozenset(labels | ({f"kwargs{OTHERS}"} if form.more_kwargs else set())))
    return common(found)


def count(arguments: int) -> str:
    return f"len(args) == {arguments}"


def _entry(owner: str, key: object, value: Json) -> list[str]:
    label = f"{owner}[{key!r}]"
    return [label, *_within(label, value)]


def _within(owner: str, schema: Json) -> Iterator[str]:
    for key in schema.get("required", ()):
        yield from _entry(owner, key, schema["properties"][key])
    if not is_closed(schema) and "const" not in schema:
        yield owner + OTHERS


def common(calls: Sequence[Sent]) -> Sent:
    """Those that one of the calls has, and that all may have."""
    return frozenset(label for each in calls for label in each if all(may_have(one, label) for one in calls))


def may_have(sent: Sent, label: str) -> bool:
    return label in sent or any(
        each.endswith(OTHERS) and label.startswith(each[: -len(OTHERS)]) for each in sent
    )
