"""The headers that the app's interceptors put in every job, and read in it."""

import ast

from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.key_changes import keys_put_in
from jobcompat.extract.python.analysis.names import assigned, is_read, only
from jobcompat.extract.python.analysis.project import Project, module_of
from jobcompat.extract.python.body.tracer import uses_at
from jobcompat.formats.call.outline import NEEDED_LATER
from jobcompat.formats.call.signature import Labels


def headers_of(project: Project) -> Labels:
    nodes = [each for each in project.mentions("headers") if _is_of_an_input(each)]
    stored = (form for each in nodes if not is_read(each) for form in entries(assigned(each)))
    sent = {key for form in stored for key in form.nodes}
    sent.update(
        key
        for each in nodes
        if isinstance(each, ast.expr)
        for key in keys_put_in(each)
        if isinstance(key, str)
    )
    # One by one, since what a client's interceptor sets does not spare a worker's.
    uses = [uses_at([each]) for each in nodes if is_read(each)]
    read = {key for each in uses for key in each.get("properties", ())}
    needed = {key for each in uses for key in (*each.get("required", ()), *each.get(NEEDED_LATER, ()))}
    return Labels(tuple(sorted(sent)), tuple(sorted(read)), tuple(sorted(needed)))


def _is_of_an_input(node: ast.AST) -> bool:
    """What an interceptor is given, or hands to a helper, is named so."""
    if not isinstance(node, ast.Attribute) or not isinstance(owner := only(node.value), ast.arg):
        return False
    text = module_of(node).text
    return "input" in ast.unparse(owner).lower() and "temporalio" in text and "Interceptor" in text
