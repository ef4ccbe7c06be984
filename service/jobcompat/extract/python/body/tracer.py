"""Following a parameter through a task's body, and into the app's own functions."""

import ast

from jobcompat.extract.python.analysis.calls import (
    call_around,
    call_of,
    defaults,
    passed,
    positional,
)
from jobcompat.extract.python.analysis.constants import constant, constants
from jobcompat.extract.python.analysis.containers import LOGGING
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.names import (
    assigned,
    is_read,
    last_word,
    origins,
    outside,
    references,
)
from jobcompat.extract.python.analysis.project import Function, enclosing, parent
from jobcompat.extract.python.body.conditions import always_runs, ends_in_failure
from jobcompat.extract.python.body.dispatch import told_apart
from jobcompat.extract.python.body.parsers import looked_up_by, member_names, parser_of, parses_text
from jobcompat.extract.python.body.reads import Reads, Way
from jobcompat.formats.call.outline import HANDED_ON
from jobcompat.values import MISSING, Json

_LOOKING = {f"builtins.{name}" for name in ("len", "isinstance", "print", "repr", "str", "bool", "type")}
_COPYING = {"builtins.dict", "builtins.list", "builtins.sorted", "copy.copy", "copy.deepcopy", "typing.cast"}
_CONVERTING = ("fromisoformat", "fromtimestamp", "strptime", "parse_datetime", "isoparse", "UUID", "Decimal")
_LOOKS = (ast.Expr, ast.If, ast.While, ast.Assert, ast.UnaryOp, ast.FormattedValue, ast.Delete)
_MOST_FUNCTIONS = 6
_MOST_STEPS = 2000


def uses_of(parameter: ast.arg, parsed_as: Json = None) -> Json:
    """What the function reads of the parameter, as a JSON Schema. `parsed_as` is asked of it first."""
    tracer, reads = _Tracer(), Reads(parsers=[(parsed_as, ())] if parsed_as else [])
    tracer.variable(parameter, reads, ())
    schema = reads.schema(tracer.is_always)
    # Keywords that nothing looks at are harmless, so for them it matters even where no key is known.
    is_keywords = getattr(parent(parameter), "kwarg", None) is parameter
    return schema | {HANDED_ON: True} if is_keywords and reads.is_handed_on else schema


class _Tracer:
    """A `way` has the calls that led into the current function. A None in it: the value may be another."""

    def __init__(self) -> None:
        self.payload: set[ast.AST] = set()
        self._seen: set[tuple[ast.AST, int]] = set()

    def is_always(self, way: Way, past_returns: bool = False) -> bool:
        return all(node and always_runs(node, self.payload, past_returns) for node in way)

    def variable(self, binding: ast.Name | ast.arg, reads: Reads, way: Way) -> None:
        for use in references(binding):
            others = [each for each in origins(use) if each is not binding]
            others = [each for each in others if not (_keeps(each, binding) or _keeps(binding, each))]
            if others and use.lineno > min(getattr(each, "lineno", 0) for each in others):
                self.follow(use, reads, (*way, None))
            else:
                self.follow(use, reads, way)

    def follow(self, node: ast.AST, reads: Reads, way: Way) -> None:
        if (node, id(reads)) in self._seen:
            return
        self._seen.add((node, id(reads)))
        reads.cases.update(told_apart(node))
        if len(self._seen) > _MOST_STEPS or not (self._use(node, reads, way) or _is_logged(node)):
            reads.is_handed_on = True

    def _part(self, node: ast.AST, reads: Reads, way: Way) -> None:
        self.payload.add(node)
        self.follow(node, reads, way)

    def _use(self, node: ast.AST, reads: Reads, way: Way) -> bool:
        """False where the value goes to code that is not understood."""
        follow = self._part if node in self.payload else self.follow
        match above := parent(node):
            case ast.Subscript(base, key, context) if base is node:
                return self._subscript(above, key, context, reads, way)
            case ast.Subscript(base) if members := member_names(base):
                reads.parsers.append((members, (*way, above)))
            case ast.Attribute(_, name) if call := call_of(above):
                return self._method(name, call, reads, way)
            case ast.Compare(key, [ast.NotIn()]) if key is not node and _insists(above):
                names = self._keys(key, reads, is_guard=False)
                reads.needs += ((name, (*way, above)) for name in names or ())
            case ast.Compare(key, [ast.In() | ast.NotIn()]) if key is not node:
                self.payload.add(node)
                return self._keys(key, reads, is_guard=True) is not None
            case ast.Assign([ast.Name() as variable]) | ast.AnnAssign(ast.Name() as variable):
                if node in self.payload:
                    self.payload.update(references(variable))
                self.variable(variable, reads, way)
            case ast.Assign([ast.Attribute(ast.Name("self"), name)]):
                return self._attribute(name, above, reads, way)
            case ast.Assign([ast.Tuple() as parts]):
                self._unpacked(parts, reads, (*way, above))
                return False
            case ast.Dict(keys, items) if node in items and keys[items.index(node)] is None:
                reads.guarded.update(str(constant(key)) for key in keys if key)
                self.follow(above, reads, way if keys.count(None) == 1 else (*way, None))
            case ast.NamedExpr(variable):
                self.variable(variable, reads, way)
                follow(above, reads, way)
            case ast.For(target, source) | ast.comprehension(target, source) if source is node:
                self._items(node, target, reads, way)
                return False  # A loop over a dict sees all its keys.
            case ast.BoolOp() | ast.Await():
                follow(above, reads, way)
            case ast.IfExp(test) if node is not test:
                follow(above, reads, way)
            case ast.Call() | ast.keyword() if call := call_around(node):
                return self._passed(call, node, reads, way)
            case _:
                return isinstance(above, (*_LOOKS, ast.Compare, ast.IfExp, ast.comprehension))
        return True

    def _items(self, source: ast.AST, target: ast.AST, reads: Reads, way: Way) -> None:
        self.payload.add(source)
        reads.conversions.add("for")
        reads.items = reads.items or Reads()
        if isinstance(target, ast.Name):
            self.variable(target, reads.items, way)
        elif isinstance(target, ast.Tuple):
            self._unpacked(target, reads.items, (*way, source))

    def _unpacked(self, parts: ast.Tuple, reads: Reads, way: Way) -> None:
        if not any(isinstance(part, ast.Starred) for part in parts.elts):
            reads.parsers.append(({"minItems": len(parts.elts), "maxItems": len(parts.elts)}, way))

    def _attribute(self, name: str, store: ast.AST, reads: Reads, way: Way) -> bool:
        """`self.name = value`. The class's other methods are taken to run."""
        cls = next((outer for outer in enclosing(store) if isinstance(outer, ast.ClassDef)), None)
        for node in ast.walk(cls) if cls else ():
            if isinstance(node, ast.Attribute) and node.attr == name and is_read(node):
                self.follow(node, reads, (*way, store))
        return False  # Whoever has the object may read it too.

    def _keys(self, key: ast.expr, reads: Reads, is_guard: bool) -> list[str] | None:
        """The texts that a key may be, or None where they are not known."""
        names = constants(key)
        if not all(isinstance(name, str) for name in names):
            return None
        for name in names:
            reads.key(name)
        reads.guarded.update(names if is_guard else ())
        return names

    def _subscript(self, node: ast.AST, key: ast.expr, context: ast.AST, reads: Reads, way: Way) -> bool:
        if isinstance(context, ast.Store):
            reads.guarded.update(name for name in constants(key) if isinstance(name, str))
            return True
        if isinstance(constant(key), int):
            reads.items = reads.items or Reads()
            self._part(node, reads.items, (*way, None))
            return True
        names = self._keys(key, reads, is_guard=False)
        for name in names or ():
            reads.needs.append((name, (*way, node)))
            self._part(node, reads.key(name), way)
        return names is not None

    def _method(self, name: str, call: ast.Call, reads: Reads, way: Way) -> bool:
        if name == "copy":
            self.follow(call, reads, way)
            return True
        if name == "update":
            added = (key for arg in call.args if isinstance(arg, ast.Dict) for key in arg.keys if key)
            reads.guarded.update(map(str, (*map(constant, added), *(each.arg for each in call.keywords))))
            return True
        if name not in ("get", "pop", "setdefault") or not call.args:
            return False
        is_needed = name == "pop" and len(call.args) == 1
        names = self._keys(call.args[0], reads, is_guard=name == "setdefault")
        reads.tried.update(() if is_needed else names or ())
        for key in names or ():
            if is_needed:
                reads.needs.append((key, (*way, call)))
            elif len(call.args) > 1 and (default := constant(call.args[1])) is not MISSING:
                reads.key(key).defaults.append(default)
            self._part(call, reads.key(key), way)
        return names is not None

    def _passed(self, call: ast.Call, node: ast.AST, reads: Reads, way: Way) -> bool:
        name = outside(call.func)
        if name in _LOOKING:
            self.payload.update([node] if name == "builtins.isinstance" else ())
        elif name in _COPYING and not call.keywords:
            self.follow(call, reads, way)
        elif name == "builtins.enumerate":
            match parent(call):
                case ast.For(ast.Tuple([_, item])) | ast.comprehension(ast.Tuple([_, item])):
                    self._items(call, item, reads, way)
            return False
        elif last_word(call.func) in _CONVERTING:
            reads.conversions.add(last_word(call.func))
        elif keys := looked_up_by(call):
            reads.needs += ((key, (*way, call)) for key in keys)
            reads.keys |= {key: reads.key(key) for key in keys}
        elif name in ("json.loads", "orjson.loads"):
            reads.decoded = reads.decoded or Reads()
            self.follow(call, reads.decoded, way)
        elif schema := parser_of(call, node):
            if parses_text(call):
                reads.decoded = reads = reads.decoded or Reads()
            reads.parsers.append((schema, (*way, call)))
        elif len(way) < _MOST_FUNCTIONS and (found := callee(call)):
            return self._enter(*found, node, reads, (*way, call))
        else:
            return False
        return True

    def _enter(self, function: Function, call: ast.Call, node: ast.AST, reads: Reads, way: Way) -> bool:
        if isinstance(keyword := parent(node), ast.keyword) and keyword.arg is None:
            return self._spread(function, call, reads, way)
        takers = [
            p for p, value in passed(function, call).items() if value is node and isinstance(p, ast.arg)
        ]
        for parameter in takers:
            self.variable(parameter, reads, way)
        return bool(takers)

    def _spread(self, function: Function, call: ast.Call, reads: Reads, way: Way) -> bool:
        """`function(**value)`: its keys are the parameters that the call leaves free."""
        spec, given = function.args, {keyword.arg for keyword in call.keywords}
        is_alone = len(given) == len(call.keywords) and not any(isinstance(a, ast.Starred) for a in call.args)
        free = [p for p in (*positional(function)[len(call.args) :], *spec.kwonlyargs) if p.arg not in given]
        for parameter in free:
            if parameter not in defaults(function) and is_alone:
                reads.needs.append((parameter.arg, way))
            self.variable(parameter, reads.key(parameter.arg), way)
        if spec.kwarg:
            self.variable(spec.kwarg, reads, way)
        else:
            reads.parsers.append(({"additionalProperties": False}, way))
        return True


def _insists(test: ast.Compare) -> bool:
    """`if "key" not in value: raise`."""
    return isinstance(statement := parent(test), ast.If) and ends_in_failure(statement.body)


def _keeps(other: object, binding: object) -> bool:
    """`options = options or {}`, or a copy: another binding of the name, to the same keys."""
    match assigned(other) if isinstance(other, ast.Name) else None:
        case ast.BoolOp(ast.Or(), [ast.Name() as same, _]) | ast.Call(
            ast.Attribute(ast.Name() as same, "copy")
        ):
            return binding in origins(same)
        case ast.Call(function, [ast.Name() as same], []) if outside(function) in _COPYING:
            return binding in origins(same)
    return False


def _is_logged(node: ast.AST) -> bool:
    """Whether it is somewhere within the arguments of a logger's method, and not within another call's."""
    while isinstance(node := parent(node), ast.expr | ast.keyword):
        if isinstance(node, ast.Call):
            return isinstance(node.func, ast.Attribute) and node.func.attr in LOGGING
    return False
