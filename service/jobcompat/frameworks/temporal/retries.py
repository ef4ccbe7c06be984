"""Whether the server offers a job again for as long as a rollout takes."""

import ast
import re

from jobcompat.extract.python.analysis.constants import configured, evaluated
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import Value, last_word, outside
from jobcompat.extract.python.arguments import option
from jobcompat.frameworks.temporal.choices import choices
from jobcompat.values import MISSING

# With the default backoff, the one lasts about as long as the other.
_MANY_ATTEMPTS = 16
_LONG_SECONDS = 15 * 60


def keeps_trying(call: ast.Call) -> bool:
    """For an activity. False too where the options cannot be read."""
    policies, limits = _stated(call, "retry_policy"), _stated(call, "schedule_to_close_timeout")
    if policies is None or limits is None:
        return False
    return all(map(_is_patient, policies)) and all(_seconds(each) >= _LONG_SECONDS for each in limits)


def ends_soon(call: ast.Call) -> bool:
    """Whether the workflow that it starts is known to time out before that."""
    limits = (each for name in ("execution_timeout", "run_timeout") for each in _stated(call, name) or ())
    return any(0 < _seconds(each) < _LONG_SECONDS for each in limits)


def _stated(call: ast.Call, *slots: int | str) -> list[Value] | None:
    nodes = option(call, *slots)
    if MISSING in nodes:
        return None
    return [value for node in nodes if node for value in choices(node) if configured(value) is not None]


def _is_patient(policy: Value) -> bool:
    if not isinstance(policy, ast.Call) or outside(policy.func) != "temporalio.RetryPolicy":
        return False
    counts, fatal = _stated(policy, 3, "maximum_attempts"), _stated(policy, 4, "non_retryable_error_types")
    if counts is None or fatal is None or any(map(_may_have_not_found, fatal)):
        return False
    return all(isinstance(n, int) and not 0 < n < _MANY_ATTEMPTS for n in map(configured, counts))


def _may_have_not_found(errors: Value) -> bool:
    """A worker fails an activity that it does not know with that error."""
    if not isinstance(errors, ast.AST):
        return True
    return any(error_name(each) in ("NotFoundError", MISSING) for each in listed(errors))


def error_name(node: ast.AST) -> object:
    if isinstance(node, ast.Attribute) and node.attr == "__name__":
        return last_word(node.value) or MISSING
    return configured(node)


def _seconds(span: Value) -> float:
    """0 where it is not known."""
    seconds = re.fullmatch(r"<datetime\.timedelta\(seconds=([\d.e+]+)\)>", str(evaluated(span)))
    return float(seconds[1]) if seconds else 0
