"""The values of variables: what was assigned, and what has been done to it since."""

from dataclasses import replace
from typing import TYPE_CHECKING, Final

from jobcompat.extract.ruby.analysis.binding import bound
from jobcompat.extract.ruby.analysis.builtins import of_builtin
from jobcompat.extract.ruby.analysis.presence import Attribute, is_assigned_before
from jobcompat.extract.ruby.analysis.syntax import (
    BLOCKS,
    LOOPS,
    SEQUENCES,
    Node,
    call_around,
    is_logging,
    is_on_self,
)
from jobcompat.extract.ruby.analysis.values import (
    EACH,
    MOST_FORMS,
    Array,
    Class,
    Entry,
    Frame,
    Given,
    Hash,
    Instance,
    Key,
    Literal,
    Opaque,
    Passed,
    Result,
    Symbol,
    Value,
    Values,
    as_array,
    distinct,
    spread_out,
    without_nil,
)
from jobcompat.extract.ruby.analysis.variables import (
    ASSIGNMENTS,
    are_exclusive,
    change_of,
    is_binding,
    is_parameter,
    occurrences,
    parameters_of,
    reads_of,
)

if TYPE_CHECKING:
    from jobcompat.extract.ruby.analysis.evaluation import Evaluator

BATCHING: Final = ("each_slice", "each_cons", "in_groups_of", "in_groups", "find_in_batches")


def opened(value: Value) -> Value:
    """After a change that is not understood."""
    if isinstance(value, Hash):
        return Hash({key: Entry([Opaque()], each.is_sure) for key, each in value.entries.items()}, Opaque())
    return Array(rest=[*value.members, Opaque()]) if isinstance(value, Array) else value


def of_local(evaluator: "Evaluator", use: Node, frame: Frame, name: Node | None = None) -> Values:
    """`name` is any place of the variable, where `use` is none."""
    steps: list[tuple[Node, Node]] = []
    for each in occurrences(name or use):
        step = each.parent if each.parent.kind in ASSIGNMENTS else each
        step = step if is_binding(each) else change_of(each) or _lent(each) or use
        if step.end <= use.start and not are_exclusive(step, use) and evaluator.runs(step) is not False:
            is_fresh = is_binding(each) and step.kind != "operator_assignment"
            if is_fresh and (is_parameter(each) or evaluator.precedes(step, use)):
                steps.clear()
            steps.append((each, step))
    found: Values = []
    bindings = [
        (each.parent.parent if each.parent.kind == "left_assignment_list" else step)
        for each, step in steps
        if is_binding(each)
    ]
    for each, step in steps:
        if not is_binding(each):
            is_sure = evaluator.precedes(step, use)
            found = [
                after for v in found for after in _changed(evaluator, v, each, step, use, frame, is_sure)
            ]
        elif step.kind == "operator_assignment" and step.operator != "||=":
            found = [opened(v) if isinstance(v, Array) else Opaque() for v in found]
        else:
            values = _bound_to(evaluator, each, frame)
            later = [other for other in bindings if other.start > step.start]
            found += without_nil(values) if is_assigned_before(use, each.text, later) else values
        found = distinct(found)
        if sum(isinstance(value, Hash | Array) for value in found) > MOST_FORMS:
            found = [Opaque()]
    is_unset = bool(bindings) and all(each.kind in ASSIGNMENTS for each in bindings)
    if is_unset and not is_assigned_before(use, (name or use).text, bindings):
        found.append(Literal(None))
    return found


def of_tapped(evaluator: "Evaluator", call: Node, frame: Frame) -> Values:
    """What `tap` gives, once its block has changed it. None for any other call."""
    block = call["block"] if call.name == "tap" else None
    if not block or not (declared := parameters_of(block)):
        return []
    found, name = evaluator.values(call.receiver, frame), declared[0].node
    for use in reads_of(name):
        if (step := change_of(use) or _lent(use)) and (runs := evaluator.runs(step)) is not False:
            is_sure = bool(runs) and step.enclosing(*BLOCKS) is block
            found = [v for each in found for v in _changed(evaluator, each, use, step, name, frame, is_sure)]
            found = distinct(found)[:MOST_FORMS]
    return found


def _lent(use: Node) -> Node | None:
    """A call of the object's own whose result is dropped, and which may well fill what it is given."""
    call = call_around(use)
    is_dropped = call and call.parent.kind in SEQUENCES and call is not call.parent.parts[-1]
    return call if call and is_dropped and is_on_self(call) and not is_logging(call) else None


def _changed(
    evaluator: "Evaluator", value: Value, name: Node, change: Node, use: Node, frame: Frame, is_sure: bool
) -> Values:
    target = name.parent
    if target.kind == "argument_list":
        methods = evaluator.program.methods.get(change.name, ())
        names = (each for m in methods for p in m.parameters for each in occurrences(p.node))
        return [opened(value) if any(map(change_of, names)) else value]
    if target.role == "left" and target.parent is change and target.name == "[]":
        keys = evaluator.values(target.parts[-1], frame)
        if not isinstance(value, Array) and len(keys) == 1 and isinstance(keys[0], Key):
            entry = Hash({keys[0]: Entry(evaluator.values(change["right"], frame))})
            return [(value if isinstance(value, Hash) else Hash(others=value)).merged(entry, is_sure)]
    if target is not change or not isinstance(value, Hash | Array):
        return [opened(value)]
    given = change.parts[1:] if change.kind == "binary" else change.arguments
    forms = [of_builtin(value, change.name or "<<", each) for each in evaluator.arguments(given, frame)]
    after = [each for form in forms for each in form or [opened(value)]]
    is_repeated = any(each.kind in BLOCKS and not each.holds(use) for each in change.outwards())
    if is_repeated and isinstance(value, Array):
        return [Array(rest=[member for each in after for member in as_array(each).members])]
    return after if is_sure else [value, *after]


def _bound_to(evaluator: "Evaluator", name: Node, frame: Frame) -> Values:
    above = name.parent
    if above.kind in ASSIGNMENTS:
        return evaluator.values(above["right"], frame)
    is_unpacked = above.kind == "left_assignment_list" and above.parent.kind == "assignment"
    if is_unpacked and not any(each.kind == "rest_assignment" for each in above.parts):
        return _item(evaluator.values(above.parent["right"], frame), above.parts.index(name))
    if not is_parameter(name) or above.kind == "destructured_parameter":
        return [Opaque()]
    owner = (above if name.role != "name" else above.parent).parent
    if frame.method and owner is frame.method.node:
        return of_parameter(evaluator, name.text, frame)
    declared = parameters_of(owner)
    index = next((i for i, each in enumerate(declared) if each.node is name and each.is_positional), None)
    return [Opaque()] if index is None else _yielded(evaluator, owner, index, len(declared), frame)


def _item(values: Values, index: int) -> Values:
    return [item for each in values for item in Passed(as_array(each)).at(index)] or [Opaque()]


def _yielded(evaluator: "Evaluator", block: Node, index: int, count: int, frame: Frame) -> Values:
    call = block.parent
    if call.receiver is None or call.name not in (*LOOPS, *BATCHING, "each_key", "then", "tap"):
        return [Opaque()]
    found: Values = []
    for value in evaluator.values(call.receiver, frame):
        if call.name in ("then", "tap"):
            found.append(value)
        elif isinstance(value, Hash):
            part = "values" if index or call.name == "each_value" else "keys"
            found += (
                each for listed in of_builtin(value, part, Passed()) or () for each in as_array(listed).rest
            )
        elif isinstance(value, Class | Result | Given | Opaque) and count <= 1 and call.name in LOOPS:
            found.append(Result(value, EACH, call, frame))
        elif call.name in BATCHING:
            batch = batch_of(value, call, frame)
            found += batch.members if count > 1 else [batch]
        elif not isinstance(value, Array):
            found.append(Opaque("[]"))
        elif call.name.startswith("each_with"):
            found += [Opaque()] if index else value.members
        else:
            found += _item(value.members, index) if count > 1 else value.members
    return found or [Opaque()]


def batch_of(value: Value, call: Node, frame: Frame) -> Array:
    """Some of its members."""
    return Array(rest=value.members if isinstance(value, Array) else [Result(value, EACH, call, frame)])


def of_implicit(evaluator: "Evaluator", name: Node, frame: Frame) -> Values:
    """Of `it` and `_1`. None for any other name."""
    block = name.enclosing(*BLOCKS) if name.text in ("it", "_1") else None
    return _yielded(evaluator, block, 0, 1, frame) if block and not block["parameters"] else []


def of_parameter(evaluator: "Evaluator", name: str, frame: Frame) -> Values:
    for index, each in enumerate(frame.method.parameters if frame.method else ()):
        if each.name == name and frame.method:
            if frame.given is None:
                evaluator.asked.add(frame)
                defaults = evaluator.values(each.default, frame) if each.default else []
                return [Given(frame.method, index), *(v for v in defaults if isinstance(v, Class))]
            return frame.given[name] if name in frame.given else evaluator.values(each.default, frame)
    return [Opaque()]


def passed_on(evaluator: "Evaluator", call: Node, frame: Frame) -> list[Passed]:
    """By a `super` without arguments."""
    arrays, keywords = [Array()], None
    for each in frame.method.parameters if frame.method else ():
        is_named = each.node.kind == "identifier"
        values = (
            of_local(evaluator, call, frame, each.node)
            if is_named
            else of_parameter(evaluator, each.name, frame)
        )
        if each.kind == "rest":
            arrays = [array + as_array(value) for array in arrays for value in values]
        elif each.is_positional:
            arrays = [array + Array((values,)) for array in arrays]
        else:
            entry = Hash({Symbol(each.name): Entry(values)}) if each.kind == "keyword" else values[0]
            keywords = (keywords or Hash()).merged(
                entry if each.kind == "keyword" or len(values) == 1 else Opaque()
            )
    return [Passed(array, keywords) if keywords else spread_out(array) for array in arrays]


def of_attribute(evaluator: "Evaluator", name: str, frame: Frame, use: Node, at: Frame) -> Values:
    """All that any method of the object assigns to this instance variable. `at` is the frame of `use`."""
    owners = [each for each in frame.selves if isinstance(each, Instance | Class)]
    attributes = [Attribute(each.namespace, name) for each in owners if isinstance(each, Instance)]
    is_set = any(each.is_set_at(use, at.method) for each in attributes)
    sides = {side: each for each in owners[::-1] for side in each.namespace.sides(isinstance(each, Class))}
    has_a_writer = any(name[1:] in side.writers for side in sides)
    found: Values = [Opaque()] if has_a_writer else []
    is_changed = False
    for side, owner in sides.items():
        for method in side.methods.values():
            for place in method.node.names.get(name, ()) if name in method.node.text else ():
                is_changed |= change_of(place) is not None
                if is_binding(place):
                    evaluator.program.note(method)
                    inner = frame if method is frame.method else Frame(frame.selves, method)
                    values = _assigned(evaluator, place, owner, inner)
                    is_a_start = method.name == "initialize" or place.parent.parts[-1].kind == "nil"
                    found += without_nil(values) if is_set and is_a_start and inner is not frame else values
    if (
        found
        and attributes
        and not (is_set or has_a_writer or any(a.may_start_set(at.method) for a in attributes))
    ):
        found.append(Literal(None))
    return [opened(each) if is_changed else each for each in found] or [Opaque(name)]


def _assigned(evaluator: "Evaluator", name: Node, owner: Value, frame: Frame) -> Values:
    if name.parent.kind == "operator_assignment" and name.parent.operator != "||=":
        return [Opaque()]
    frames = [frame]
    if isinstance(owner, Instance) and owner.made_by and frame.method and frame.method.name == "initialize":
        frames = [
            replace(frame, given=bound(frame.method, each)) for each in evaluator.passed_to(owner.made_by)
        ]
    return [value for each in frames for value in _bound_to(evaluator, name, each)]
