"""Following a parameter through a task's body, and into the app's own functions."""

import ast
from collections.abc import Iterable

from jobcompat.extract.python.analysis.calls import (
    argument,
    call_around,
    call_of,
    defaults,
    passed,
    plain_function,
    positional,
    running,
)
from jobcompat.extract.python.analysis.constants import constant, constants
from jobcompat.extract.python.analysis.instances import callee, with_self
from jobcompat.extract.python.analysis.methods import methods_at
from jobcompat.extract.python.analysis.names import (
    is_read,
    last_word,
    outside,
    references,
)
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, parent, placed
from jobcompat.extract.python.analysis.reaching import family
from jobcompat.extract.python.body.bindings import COPYING, keeps, may_keep, merged_with, reaching
from jobcompat.extract.python.body.conditions import always_runs, depends_on_the_job, is_tried
from jobcompat.extract.python.body.demands import insists
from jobcompat.extract.python.body.destructuring import matched, spread_by_position, unpacked
from jobcompat.extract.python.body.dispatch import classes_by_key, dispatched, told_apart
from jobcompat.extract.python.body.fallbacks import in_place_of_none
from jobcompat.extract.python.body.models import stored_by
from jobcompat.extract.python.body.parsers import (
    filled_by_position,
    formatted_by,
    is_model,
    is_open,
    looked_up_by,
    member_names,
    parser_of,
    parses_text,
)
from jobcompat.extract.python.body.reads import BY_KIND, Reads, Way
from jobcompat.extract.python.body.treatments import (
    attribute_of_an_object,
    conversion_by,
    is_asked_its_type,
    logger_of,
    note_a_none,
    note_the_form,
)
from jobcompat.extract.python.body.words import words_around
from jobcompat.extract.python.encodings import codec_digest
from jobcompat.extract.python.plain_values import sorts_for
from jobcompat.formats.call.outline import HANDED_ON, NAMED
from jobcompat.values import MISSING, Json

_LOOKING = {f"builtins.{name}" for name in ("len", "isinstance", "print", "repr", "str", "bool", "type")}
_LOOKS = (ast.Expr, ast.If, ast.While, ast.Assert, ast.UnaryOp, ast.FormattedValue, ast.Delete)
_ORDERING = {f"builtins.{name}" for name in ("sorted", "min", "max")} | {"itertools.groupby"}
_HOOKS = ("object_hook", "object_pairs_hook", "cls", "parse_float", "parse_int")
_MOST_FUNCTIONS = 6
_MOST_STEPS = 4000
_DEEPEST = 40
_OWN = ("self", "cls", "ctx")


def uses_of(
    parameter: ast.arg,
    parsed_as: Json = None,
    twins: Iterable[ast.arg] = (),
    model: Json = None,
    is_plain: bool = False,
    is_as_sent: bool = False,
    has_keys: bool = False,
) -> Json:
    """What the function reads of the parameter, as a JSON Schema. `parsed_as` is asked of it first.

    `twins` are parameters of other functions that get the same value. `model` is its type, where it
    arrives as an object. One that `is_plain` is sure to arrive as no object of the app's. Nothing has
    converted one that `is_as_sent`. One that `has_keys` is seen to be sent as a dict, or with one in it.
    """
    siblings = (each for each in ast.iter_child_nodes(parent(parameter)) if isinstance(each, ast.arg))
    others = {
        use for each in siblings if each is not parameter and each.arg not in _OWN for use in references(each)
    }
    tracer, reads = (
        _Tracer({*others}, is_plain, is_as_sent),
        Reads(parsers=[(parsed_as, ())] if parsed_as else []),
    )
    for each in (parameter, *twins):
        tracer.variable(each, reads, ())
        if is_model(model):
            tracer.variable(each, Reads(keys=reads.keys, model=model), ())
    reads.defaults += in_place_of_none(parameter)
    schema = reads.schema(tracer)
    if has_keys and (words := {word for use in tracer.unfollowed for word in words_around(use)}):
        schema[NAMED] = sorted(words)
    # Keywords that nothing looks at are harmless, so for them it matters even where no key is known.
    is_keywords = getattr(parent(parameter), "kwarg", None) is parameter
    return schema | {HANDED_ON: True} if is_keywords and reads.is_handed_on else schema


def uses_at(expressions: Iterable[ast.AST], is_as_sent: bool = False) -> Json:
    """What is read of the value that each of these gives."""
    tracer, reads = _Tracer(set(), is_as_sent=is_as_sent), Reads()
    for expression in expressions:
        tracer.follow(expression, reads, ())
    return reads.schema(tracer)


class _Tracer:
    """A `way` has the calls that led into the current function. A None in it: the value may be another."""

    def __init__(self, others: set[ast.AST], is_plain: bool = False, is_as_sent: bool = False) -> None:
        """`others` are the uses of the task's other parameters."""
        self.payload: set[ast.AST] = set()
        self.unfollowed: set[ast.AST] = set()
        self._uses: set[ast.AST] = set()
        self._others, self._is_plain, self._is_as_sent = others, is_plain, is_as_sent
        self._seen: set[tuple[ast.AST, int, bool, object]] = set()
        self._guesses: list[Reads] = []  # Kept, since `_seen` knows them by their address.
        self._depth = 0

    def is_always(self, way: Way, past_returns: bool = False) -> bool:
        deciding = () if past_returns else self.payload | self._others
        steps = (node for node in way if not (node is BY_KIND and past_returns))
        return all(
            node and node is not BY_KIND and always_runs(node, self.payload, deciding) for node in steps
        )

    def is_for_any_job(self, way: Way) -> bool:
        return all(
            node and node is not BY_KIND and not depends_on_the_job(node, self._uses, self._others)
            for node in way
        )

    def variable(self, binding: ast.Name | ast.arg, reads: Reads, way: Way) -> None:
        for use in references(binding):
            if binding in (sources := reaching(use)):
                is_sure = all(
                    each is binding or keeps(each, binding) or keeps(binding, each) for each in sources
                )
                self.follow(use, reads, way if is_sure else (*way, None))
            elif any(may_keep(each, binding) for each in sources):
                self.follow(use, reads, (*way, None))

    def follow(self, node: ast.AST, reads: Reads, way: Way) -> None:
        visit = (
            node,
            id(reads.keys),
            bool(reads.model),
            next((step for step in reversed(way) if isinstance(step, ast.Call)), None),
        )
        if visit in self._seen:
            return
        self._seen.add(visit)
        self._uses.add(node)
        note_the_form(node, reads, way)
        if self._is_plain and (attribute := attribute_of_an_object(node)):
            reads.attributes.append((attribute, (*way, node)))
        if self._is_as_sent and (sorts := sorts_for(node)):
            reads.sorts.append((sorts, (*way, node)))
        self._depth += 1
        is_lost = len(self._seen) > _MOST_STEPS or self._depth > _DEEPEST
        if is_lost or not (self._use(node, reads, way) or logger_of(node)):
            reads.is_handed_on = True
            self.unfollowed.add(node)
        self._depth -= 1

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
            case ast.Attribute(_, name) if reads.model and name in reads.model["properties"]:
                self._field(name, above, reads, way)
            case ast.Starred() if (call := call_around(above)) and (found := callee(call)):
                return spread_by_position(*found, above, reads, (*way, call))
            case ast.Starred() if (call := call_around(above)) and (schema := filled_by_position(call)):
                reads.parsers.append((schema, (*way, call)))
            case ast.Attribute(_, name) if call := call_of(above):
                return self._method(name, call, reads, way)
            case ast.Compare(key, [ast.In() | ast.NotIn()]) if key is not node and insists(above):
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
                unpacked(parts, reads, (*way, above))
                return False
            case ast.Dict() | ast.BinOp(op=ast.BitOr()) if others := merged_with(node):
                reads.guarded.update(others.nodes)
                self.follow(above, reads, (*way, None) if others.is_open else way)
            case ast.NamedExpr(variable):
                self.variable(variable, reads, way)
                follow(above, reads, way)
            case ast.For(target, source) | ast.comprehension(target, source) if source is node:
                self._items(node, target, reads, way)
                return False  # A loop over a dict sees all its keys.
            case ast.Match(subject, cases) if subject is node:
                return matched([case.pattern for case in cases], reads, (*way, above, BY_KIND))
            case ast.BinOp(template, ast.Mod()) if fields := formatted_by(template):
                reads.need(fields, (*way, above))
            case ast.BoolOp() | ast.Await():
                follow(above, reads, way)
            case ast.IfExp(test) if node is not test:
                follow(above, reads, way)
            case ast.Call() | ast.keyword() if call := call_around(node):
                return self._passed(call, node, reads, way)
            case _:
                return isinstance(above, (*_LOOKS, ast.Compare, ast.IfExp, ast.comprehension))
        return True

    def _made_from(self, made: ast.Call, reads: Reads, way: Way) -> None:
        """It has the value's keys and items, and is of the kind that the body made it."""
        kinds, sorts = list(reads.kinds), list(reads.sorts)
        self.follow(made, reads, way)
        reads.kinds, reads.sorts = kinds, sorts

    def _items(self, source: ast.AST, target: ast.AST, reads: Reads, way: Way) -> None:
        self.payload.add(source)
        reads.conversions.add("for")
        reads.items = reads.items or Reads()
        if isinstance(target, ast.Name | ast.arg):
            self.variable(target, reads.items, way)
        elif isinstance(target, ast.Tuple):
            unpacked(target, reads.items, (*way, source))

    def _field(self, name: str, node: ast.AST, reads: Reads, way: Way) -> None:
        """The model has checked the field, unless that may be any dict."""
        typed = reads.model["properties"][name]
        if "anyOf" in typed and typed.get("default", MISSING) is None:
            reads.key(name).defaults.append(None)
            note_a_none(node, reads.key(name), way)
        if is_model(typed):
            self.follow(node, Reads(keys=reads.key(name).keys, model=typed), way)
        elif is_open(typed):
            self._part(node, reads.key(name), way)
            reads.key(name).is_handed_on = True  # With the object, wherever that goes.
        elif cases := set(told_apart(node)):
            reads.key(name).cases |= cases

    def _order(self, key: ast.expr, reads: Reads, way: Way) -> None:
        """`key=lambda row: row["k"]`, or `key=itemgetter("k")`."""
        reads.items = reads.items or Reads()
        reads.items.need(looked_up_by(placed(ast.Call(key, [], []), key)), way)
        if isinstance(key, ast.Lambda) and key.args.args:
            self.variable(key.args.args[0], reads.items, way)

    def _attribute(self, name: str, store: ast.AST, reads: Reads, way: Way) -> bool:
        """`self.name = value`. The class's other methods are taken to run, and a subclass's may."""
        cls = next((outer for outer in enclosing(store) if isinstance(outer, ast.ClassDef)), None)
        for owner in family(cls) if cls else ():
            for node in module_of(owner).mentions(name):
                if isinstance(node, ast.Attribute) and is_read(node) and owner in enclosing(node):
                    self.follow(node, reads, (*way, store) if owner is cls else (*way, store, BY_KIND))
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
        if isinstance(index := constant(key), int):
            reads.indexes.append((index, (*way, node)))
            if isinstance(above := parent(node), ast.Assign) and isinstance(above.targets[0], ast.Name):
                reads.names[above.targets[0].id] = index
            reads.items = reads.items or Reads()
            self._part(node, reads.items, (*way, None))
            return True
        names = self._keys(key, reads, is_guard=False)
        for name in names or ():
            reads.needs.append((name, (*way, node)))
            reads.tried.update([name] if is_tried(node) else ())
            self._part(node, reads.key(name), way)
        return names is not None

    def _method(self, name: str, call: ast.Call, reads: Reads, way: Way) -> bool:
        if name == "copy":
            self.follow(call, reads, way)
            return True
        if name in ("lower", "strip") and not call.args:
            reads.cases.update(told_apart(call))
        match name, parent(call):
            case ("values", ast.For(value) | ast.comprehension(value)) | (
                "items",
                ast.For(ast.Tuple([_, value])) | ast.comprehension(ast.Tuple([_, value])),
            ):
                self._items(call, value, reads, way)
        if name == "update":
            added = (key for arg in call.args if isinstance(arg, ast.Dict) for key in arg.keys if key)
            reads.guarded.update(map(str, (*map(constant, added), *(each.arg for each in call.keywords))))
            return True
        if name not in ("get", "pop", "setdefault") or not call.args:
            return False
        is_needed = name != "setdefault" and len(call.args) == 1 and (name == "pop" or _is_used_at_once(call))
        names = self._keys(call.args[0], reads, is_guard=name == "setdefault")
        reads.tried.update(() if is_needed else names or ())
        for key in names or ():
            reads.key(key).has_a_default.add(len(call.args) > 1 or bool(call.keywords))
            if is_needed:
                reads.needs.append((key, (*way, call)))
            elif len(call.args) > 1 and (default := constant(call.args[1])) is not MISSING:
                reads.key(key).defaults.append(default)
            self._part(call, reads.key(key), way)
        return names is not None

    def _passed(self, call: ast.Call, node: ast.AST, reads: Reads, way: Way) -> bool:
        name = outside(call.func)
        if name in _ORDERING and (key := argument(call, "key")):
            self._order(key, reads, (*way, call))
        if name in _LOOKING:
            self.payload.update([node] if name in ("builtins.isinstance", "builtins.len") else ())
        elif name in COPYING and (not call.keywords or name == "builtins.sorted"):
            self._made_from(call, reads, way)
        elif name == "builtins.enumerate":
            match parent(call):
                case ast.For(ast.Tuple([_, item])) | ast.comprehension(ast.Tuple([_, item])):
                    self._items(call, item, reads, way)
            return False
        elif conversion := conversion_by(call):
            reads.conversions.add(conversion)
        elif keys := looked_up_by(call, node):
            reads.need(keys, (*way, call))
        elif name in ("json.loads", "orjson.loads"):
            if call.keywords:
                self._is_plain = self._is_as_sent = False
            # Under a condition, the value need not be text.
            if always_runs(call, (), ()):
                reads.decoded = reads = reads.decoded or Reads()
                reads.hooks.update(
                    f"{each.arg} #{codec_digest(each.value)}" for each in call.keywords if each.arg in _HOOKS
                )
                self.follow(call, reads, way)
            else:
                self._made_from(call, reads, way)
        elif schema := stored_by(call, node):
            reads.parsers.append((schema, (*way, call)))
            return False
        elif schema := parser_of(call, node):
            if parses_text(call) and not is_asked_its_type(node):
                reads.decoded = reads = reads.decoded or Reads()
            reads.parsers.append((schema, (*way, call)))
            if is_model(schema):
                self.follow(call, Reads(keys=reads.keys, model=schema), way)
        elif len(way) < _MOST_FUNCTIONS and (found := callee(call)):
            is_followed = self._enter(*found, node, reads, (*way, call))
            self._other_methods(call, node, reads, way, entered=found[0])
            return is_followed
        elif models := [each for cls in classes_by_key(call) if (each := parser_of(cls, node))]:
            reads.parsers += ((each, (*way, call, BY_KIND)) for each in models)
        elif len(way) < _MOST_FUNCTIONS and (called := dispatched(call)):
            entered = [self._enter(*each, node, reads, (*way, call, BY_KIND)) for each in called]
            return all(entered)
        elif (
            last_word(call.func) == "map" and node in call.args[1:] and (own := plain_function(call.args[0]))
        ):
            for parameter in positional(own)[call.args.index(node) - 1 :][:1]:
                self._items(node, parameter, reads, (*way, call))
            return False
        else:
            self._other_methods(call, node, reads, way)
            return False
        return True

    def _other_methods(
        self, call: ast.Call, node: ast.AST, reads: Reads, way: Way, entered: Function | None = None
    ) -> None:
        """Those that the call may run. Of one that only has the name, just the keys that it needs count."""
        if not isinstance(call.func, ast.Attribute) or len(way) >= _MOST_FUNCTIONS:
            return
        functions, is_sure = methods_at(call.func, is_called=True, is_choosy=BY_KIND in way)
        for function in (each for each in functions if each is not entered and (is_sure or not entered)):
            found = reads if is_sure else Reads()
            onward = (*way, call) if is_sure and len(functions) == 1 else (*way, call, BY_KIND)
            if not self._enter(*with_self(function, call), node, found, onward):
                reads.is_handed_on = True
            if not is_sure:
                reads.needs += (need for need in found.needs if need[0] not in found.guarded | found.tried)
            self._guesses.append(found)

    def _enter(self, function: Function, call: ast.Call, node: ast.AST, reads: Reads, way: Way) -> bool:
        given = passed(function, call)
        takers = [p for p, value in given.items() if value is node and isinstance(p, ast.arg)]
        # So `self`, `cls` and a function that is passed along are known there.
        with running(function, {p: value for p, value in given.items() if p not in takers}):
            if isinstance(keyword := parent(node), ast.keyword) and keyword.arg is None:
                return self._spread(function, call, reads, way)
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


def _is_used_at_once(call: ast.Call) -> bool:
    """`p.get("k").lower()` fails without the key, as `p["k"]` does."""
    return isinstance(above := parent(call), ast.Attribute | ast.Subscript) and above.value is call
