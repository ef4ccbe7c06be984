"""Whether an expression is what a parameter was given, and what was done to that on the way."""

import ast
from dataclasses import dataclass, replace

from jobcompat.extract.python.analysis.calls import call_of, passed, plain_function, results
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import Seen, assigned, is_read, last_word, outside, references
from jobcompat.extract.python.analysis.project import parent, scope_of
from jobcompat.extract.python.body.conditions import always_runs, branch_of

_COPYING = ("builtins.dict", "builtins.list", "builtins.tuple", "copy.copy", "copy.deepcopy")
_READING = ("get", "keys", "values", "items", "copy", "index", "count")
_DEEPEST = 40
# Stands for a variable within a value that is assigned to it.
_ITSELF = ast.arg("itself")


@dataclass(frozen=True)
class Passing:
    """The value of `parameter`. Of a dict, some keys may have been `added`, and some `taken` out."""

    parameter: ast.arg
    added: frozenset[str] = frozenset()
    taken: frozenset[str] = frozenset()

    def after(self, other: "Passing") -> "Passing":
        """With the changes that were made to it elsewhere."""
        return replace(self, added=self.added | other.added, taken=self.taken | other.taken)


class _Unclear(Exception):
    pass


def passing(node: ast.AST | None, is_collection: bool = True) -> Passing | None:
    """None where it may be anything else. Only a collection can be changed through its methods."""
    try:
        return _Tracer(is_collection).of(node, frozenset()) if node else None
    except _Unclear:
        return None


@dataclass(frozen=True)
class _Tracer:
    is_collection: bool

    def of(self, node: ast.AST, seen: Seen) -> Passing | None:
        """None for an empty collection."""
        if len(seen) > _DEEPEST:
            raise _Unclear
        match node:
            case ast.Name():
                return self._variable(node, seen)
            case ast.Constant(None) | ast.Dict([]) | ast.List([]) | ast.Tuple([]):
                return None
            case ast.IfExp(_, first, second):
                return _joined([self.of(first, seen), self.of(second, seen)])
            case ast.BoolOp(ast.Or(), options):
                return _joined([self.of(option, seen) for option in options])
            case ast.List([ast.Starred(inner)]) | ast.Tuple([ast.Starred(inner)]):
                return self.of(inner, seen)
            case ast.Dict(keys, items):
                spreads = [self.of(item, seen) for key, item in zip(keys, items, strict=True) if not key]
                return _with(_joined(spreads), {_key(key) for key in keys if key})
            case ast.Call(function, [_, inner]) if outside(function) == "typing.cast":
                return self.of(inner, seen)
            case ast.Call(ast.Attribute(inner, "copy"), [], []):
                return self.of(inner, seen)
            case ast.Call(function, args, keywords) if outside(function) in _COPYING:
                spreads = [self.of(each, seen) for each in (*args, *(k.value for k in keywords if not k.arg))]
                return _with(_joined(spreads), {keyword.arg for keyword in keywords if keyword.arg})
            case ast.Call():
                return self._result(node, seen)
        raise _Unclear

    def _variable(self, name: ast.Name, seen: Seen) -> Passing | None:
        bindings = scope_of(name).lookup(name.id)
        if not bindings:
            raise _Unclear
        if bindings[0] in seen:
            return Passing(_ITSELF)
        found: list[Passing | None] = []
        for binding in bindings:
            if isinstance(binding, ast.arg):
                found.append(Passing(binding))
            elif isinstance(binding, ast.Name) and (value := assigned(binding)):
                found.append(self.of(value, seen | {bindings[0]}))
            else:
                raise _Unclear
        whole = _joined(found)
        if not whole:
            raise _Unclear
        for use in references(bindings[0]) if self.is_collection else ():
            whole = _changed(whole, use)
        return whole

    def _result(self, call: ast.Call, seen: Seen) -> Passing | None:
        """A function of the app that gives one of its arguments back."""
        function = plain_function(call.func)
        if not function or function.decorator_list or function in seen or None in results(function):
            raise _Unclear
        inner = _joined([self.of(each, seen | {function}) for each in results(function) if each])
        if not inner or not (given := passed(function, call).get(inner.parameter)):
            raise _Unclear
        outer = self.of(given, seen)
        return outer and outer.after(inner)


def _joined(options: list[Passing | None]) -> Passing | None:
    known = [each for each in options if each]
    parameters = {each.parameter for each in known} - {_ITSELF}
    if len(parameters) > 1:
        raise _Unclear
    whole = Passing(next(iter(parameters), _ITSELF))
    for each in known:
        whole = whole.after(each)
    return whole if known else None


def _with(found: Passing | None, keys: set[str]) -> Passing | None:
    if keys and not found:
        raise _Unclear
    return found and replace(found, added=found.added | keys)


def _changed(found: Passing, use: ast.expr) -> Passing:
    """With what this use of its variable does to it."""
    match above := parent(use):
        case ast.Subscript(base, key, ast.Store()) if base is use:
            return replace(found, added=found.added | {_key(key)})
        case ast.Subscript(base, key, ast.Del()) if base is use:
            return _without(found, _key(key), use)
        case ast.Attribute() if is_read(above) and last_word(above) not in _READING:
            match last_word(above), call_of(above):
                case "pop", ast.Call(_, [key, *_]):
                    return _without(found, _key(key), use)
                case "setdefault", ast.Call(_, [key, *_]):
                    return replace(found, added=found.added | {_key(key)})
                case "update", ast.Call(_, [], keywords) if all(each.arg for each in keywords):
                    return replace(found, added=found.added | {str(each.arg) for each in keywords})
            raise _Unclear
    return found


def _without(found: Passing, key: str, use: ast.expr) -> Passing:
    """A key that is taken out only at times may still be one of the job's."""
    match branch_of(use):
        case (ast.Compare(ast.Constant(tested), [ast.In()]), False) if tested == key:
            pass
        case _ if not always_runs(use, (), ()):
            raise _Unclear
    return replace(found, taken=found.taken | {key})


def _key(node: ast.AST) -> str:
    if not isinstance(key := constant(node), str):
        raise _Unclear
    return key
