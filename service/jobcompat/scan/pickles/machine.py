"""From a pickle's opcodes to a tree of inert records."""

import pickletools
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Final, NamedTuple

from jobcompat.scan.job import MALFORMED, Undecodable

MOST_OPCODES: Final = 500_000
_LONGEST_NAME: Final = 1000
_MOST_IMPORTS: Final = 1000
_MODULES: Final = {"__builtin__": "builtins", "copy_reg": "copyreg", "pathlib._local": "pathlib"}
_CONSTANTS: Final = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERALS: Final = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT"),
    *("STRING", "BINSTRING", "SHORT_BINSTRING", "UNICODE", "SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8"),
    *("BINBYTES", "SHORT_BINBYTES", "BINBYTES8", "BYTEARRAY8"),
}


@dataclass(frozen=True, slots=True)
class Global:
    """A class or a function, by its dotted path."""

    path: str


@dataclass(eq=False, slots=True)
class Record:
    """What would be made by calling `maker`, and then filling it in. Lists, sets and dicts are such too."""

    maker: str
    args: tuple[Any, ...] = ()
    state: Any = None
    items: list[Any] = field(default_factory=list)
    pairs: list[tuple[Any, Any]] = field(default_factory=list)
    path: str = ""  # Where it is a member of a class. Older protocols look up an inner class so.


class Pickle(NamedTuple):
    value: Any  # A `Record`, a `Global`, a tuple or a scalar. It may share its parts, and contain itself.
    imports: tuple[tuple[str, str], ...]  # Each module that loading it would import, with the name there.


def read(data: bytes) -> Pickle:
    machine = _Machine()
    try:
        for opcode, argument, _ in islice(pickletools.genops(data), MOST_OPCODES):
            if opcode.name == "STOP":
                return Pickle(machine.stack.pop(), tuple(machine.imports))
            if len(machine.imports) > _MOST_IMPORTS:
                break
            machine.step(opcode.name, argument)
    except (*MALFORMED, OverflowError):
        raise Undecodable("it is no whole pickle") from None
    raise Undecodable("its pickle is too large to read")


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self.imports: dict[tuple[str, str], Global] = {}
        self._below: list[list[Any]] = []
        self._memo: dict[int, Any] = {}

    def step(self, name: str, argument: Any) -> None:
        match name:
            case "PROTO" | "FRAME" | "READONLY_BUFFER":
                pass
            case "MEMOIZE":
                self._memo[len(self._memo)] = self.stack[-1]
            case "PUT" | "BINPUT" | "LONG_BINPUT":
                self._memo[argument] = self.stack[-1]
            case "MARK":
                self._below.append(self.stack)
                self.stack = []
            case "POP" if self.stack:
                self.stack.pop()
            case "POP" | "POP_MARK":
                self._marked()
            case "APPEND" | "APPENDS" | "ADDITEMS":
                items = self._top(1) if name == "APPEND" else self._marked()
                self.stack[-1].items.extend(items)
            case "SETITEM" | "SETITEMS":
                items = self._top(2) if name == "SETITEM" else self._marked()
                self.stack[-1].pairs.extend(_paired(items))
            case "BUILD":
                state = self.stack.pop()
                self.stack[-1].state = state
            case _:
                # Only now is the stack known, since a mark may have been taken off.
                value = self._value(name, argument)
                self.stack.append(value)

    def _value(self, name: str, argument: Any) -> Any:
        if name in _LITERALS:
            return argument
        match name:
            case "GET" | "BINGET" | "LONG_BINGET":
                return self._memo[argument]
            case "DUP":
                return self.stack[-1]
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                return tuple(self._top(int(name[-1])))
            case "TUPLE":
                return tuple(self._marked())
            case "EMPTY_LIST" | "EMPTY_SET" | "EMPTY_DICT":
                return Record(f"builtins.{name.removeprefix('EMPTY_').lower()}")
            case "LIST" | "FROZENSET":
                return Record(f"builtins.{name.lower()}", items=self._marked())
            case "DICT":
                return Record("builtins.dict", pairs=_paired(self._marked()))
            case "GLOBAL":
                return self._imported(*argument.split(" "))
            case "STACK_GLOBAL":
                return self._imported(*self._top(2))
            case "REDUCE" | "NEWOBJ":
                return _called(*self._top(2))
            case "NEWOBJ_EX":
                return _called(*self._top(3)[:2])
            case "INST":
                return _called(self._imported(*argument.split(" ")), tuple(self._marked()))
            case "OBJ":
                cls, *args = self._marked()
                return _called(cls, tuple(args))
            case "BINPERSID":
                return Record("", tuple(self._top(1)))
            case "EXT1" | "EXT2" | "EXT4" | "PERSID" | "NEXT_BUFFER":
                return Record("")  # Only the worker's own unpickler knows what it stands for.
        return _CONSTANTS[name]

    def _imported(self, module: Any, name: Any) -> Global:
        found = _named(module, name)
        if not f"{module}{name}".isprintable():
            raise ValueError
        return self.imports.setdefault((module, name), found)

    def _top(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def _marked(self) -> list[Any]:
        items, self.stack = self.stack, self._below.pop()
        return items


def _paired(items: list[Any]) -> list[tuple[Any, Any]]:
    return list(zip(items[::2], items[1::2], strict=True))


def _named(owner: Any, name: Any) -> Global:
    if type(owner) is not str or type(name) is not str or len(owner) + len(name) > _LONGEST_NAME:
        raise ValueError
    return Global(f"{_MODULES.get(owner, owner)}.{name}".encode(errors="replace").decode())


def _called(maker: Any, args: Any) -> Record:
    """Older protocols go through helpers for what newer ones have opcodes for."""
    if type(args) is not tuple:
        raise TypeError
    match path_of(maker), args:
        case "copyreg._reconstructor", (cls, Global("builtins.tuple"), tuple(items)):
            return Record(path_of(cls), items)
        case "copyreg._reconstructor", (cls, _, Record("builtins.list" | "builtins.dict") as content):
            return Record(path_of(cls), items=content.items, pairs=content.pairs)
        case "copyreg._reconstructor", (cls, _, content):
            return Record(path_of(cls), () if content is None else (content,))
        case "builtins.getattr", (owner, str(name)) if path_of(owner):
            return Record(path_of(maker), args, path=_named(path_of(owner), name).path)
    return Record(path_of(maker), args)


def path_of(node: Any) -> str:
    """Of a class or a function, or empty for anything else."""
    return node.path if isinstance(node, Global | Record) else ""
