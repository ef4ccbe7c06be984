"""A pickled call as a payload: each object has the form that a contract's schema gives its class."""

import math
import sys
from datetime import date, time
from decimal import Decimal
from typing import Any, Final
from uuid import UUID

from jobcompat.scan.job import MALFORMED, PENDING, Instance, Queued, Undecodable, call
from jobcompat.scan.pickles.machine import Global, Record, path_of
from jobcompat.values import MISSING, Json, Path, put_all

# A short pickle can name one part over and over, so these limit what it stands for.
MOST_VALUES: Final = 200_000
DEEPEST: Final = 64
_CHARACTERS_A_VALUE: Final = 100
_PARTS_A_VALUE: Final = 10  # Of those that are looked through, and not read.
_MOST_BITS: Final = 4096
_LISTS: Final = ("builtins.list", "builtins.set", "builtins.frozenset", "collections.deque")
_DICTS: Final = ("builtins.dict", "collections.OrderedDict", "collections.defaultdict", "collections.Counter")
_BYTES: Final = ("_codecs.encode", "builtins.bytes", "builtins.bytearray")
_DJANGO: Final = "django.db.models.base.model_unpickle"


def fill_in(job: Queued, args: Any, kwargs: Any) -> None:
    """Gives the job its forms and its objects, from the records of its arguments. Raises Undecodable."""
    reading = _Reading()
    form = call(reading.value(args, ("args",)), reading.value(kwargs, ("kwargs",)))
    job.objects = {path: each for path, each in reading.objects.items() if len(path) > 1 and path[0] in form}
    loose = {path[:2]: PENDING for path, each in job.objects.items() if not each.is_exact}
    job.forms = (form, put_all(form, loose.items())) if loose else (form,)


def class_of(node: Any) -> str:
    """Of an object, or the class itself. A Django model is pickled with no module."""
    match node:
        case Record(maker, ((_, str(name)), *_)) if maker == _DJANGO:
            return _text(name[:255])
        case Record(maker) if not path_of(node):
            return maker
    return path_of(node)


class _Reading:
    def __init__(self) -> None:
        self.objects: dict[Path, Instance] = {}
        self._room = MOST_VALUES
        self._open: set[int] = set()

    def value(self, node: Any, path: Path) -> Json:
        is_text = isinstance(node, str | bytes | bytearray)
        self._room -= 1 + (len(node) // _CHARACTERS_A_VALUE if is_text else 0)
        is_huge = type(node) is int and node.bit_length() > _MOST_BITS
        if self._room < 0 or max(len(path), len(self._open)) > DEEPEST or is_huge:
            raise Undecodable("its arguments are too deep or too large to read")
        match node:
            case str() | bytes() | bytearray():
                return _text(node)
            case float() if not math.isfinite(node):
                return math.copysign(sys.float_info.max, node)  # JSON has none that is nearer.
            case tuple():
                return [self.value(item, (*path, index)) for index, item in enumerate(node)]
            case Global(name):
                self.objects[path] = Instance("builtins.type", is_exact=False)
                return name
            case Record() if id(node) in self._open:
                self.objects[path] = Instance(class_of(node), is_exact=False)
                return None
            case Record():
                self._open.add(id(node))
                value = self._record(node, path)
                self._open.remove(id(node))
                return value
        return node

    def _record(self, node: Record, path: Path) -> Json:
        self._room -= len(node.args) // _PARTS_A_VALUE
        # Older protocols, and some classes, have the content as an argument.
        content = next((arg for arg in node.args[:1] if isinstance(arg, Record)), node)
        if node.maker in _LISTS:
            return self.value(tuple(content.items), path)
        if node.maker in _DICTS:
            return self._mapping(node.pairs or content.pairs, path)
        if node.maker in _BYTES:
            return self.value(node.args[0] if node.args else "", path)
        if (text := _as_text(node)) is not MISSING:
            self.objects[path] = Instance("pathlib.Path" if node.maker.startswith("pathlib.") else node.maker)
            return self.value(text, path)
        value, instance = self._object(node, path)
        self.objects[path] = instance
        return value

    def _object(self, node: Record, path: Path) -> tuple[Json, Instance]:
        cls, attributes = class_of(node), _attributes(node.state)
        self._room -= len(attributes or ()) // _PARTS_A_VALUE
        if node.maker == "builtins.getattr" and len(node.args) == 2:
            # A member of an enum, by its name, or a method.
            return self.value(node.args[1], path), Instance(class_of(node.args[0]), is_exact=False)
        if node.pairs or node.items:
            content = self._mapping(node.pairs, path) if node.pairs else self.value(tuple(node.items), path)
            return content, Instance(cls, is_exact=False)
        if attributes is not None and (node.state is not None or not node.args):
            # pydantic nests its fields, and a schema may know them by their aliases.
            fields = next((_attributes(inner) for name, inner in attributes if name == "__dict__"), None)
            value = self._mapping(attributes if fields is None else fields, path)
            is_exact = fields is None and not node.args
            return value, Instance(cls, frozenset(value) if is_exact else None, is_exact)
        # An enum's value, the fields of a named tuple, or a state that only the class can make sense of.
        parts = node.args if node.state is None else (node.state,)
        return self.value(parts[0] if len(parts) == 1 else parts, path), Instance(cls, is_exact=False)

    def _mapping(self, pairs: list[tuple[Any, Any]], path: Path) -> Json:
        mapping = {}
        for key, item in pairs:
            name = key if type(key) is str else str(self.value(key, ("key",)))
            name = self.value(name, ())
            mapping[name] = self.value(item, (*path, name))
        return mapping


def _attributes(state: Any) -> list[tuple[Any, Any]] | None:
    """Of an object's state, in its dict and in its slots."""
    match state:
        case None:
            return []
        case Record("builtins.dict"):
            return state.pairs
        case (None | Record("builtins.dict") as own, Record("builtins.dict") as slots):
            return (own.pairs if own else []) + slots.pairs
    return None


def _as_text(node: Record) -> Json:
    """Those of the standard library's values that a schema knows as text. No schema asks for the zone."""
    try:
        match node.maker, node.args:
            case "datetime.datetime", (packed, *_):
                return f"{_date(_bytes(packed))}T{_time(_bytes(packed)[4:])}"
            case "datetime.date", (packed,):
                return _date(_bytes(packed))
            case "datetime.time", (packed, *_):
                return _time(_bytes(packed))
            case "datetime.timedelta", (int(days), int(seconds), _):
                return f"P{abs(days)}DT{seconds}S"
            case "decimal.Decimal", (str(digits),) if len(digits) < _MOST_BITS:
                return str(Decimal(digits))
            case "uuid.UUID", _:
                return str(UUID(int=next(v for name, v in node.state.pairs[:2] if name == "int")))
            case maker, parts if maker.startswith("pathlib.") and sum(map(len, parts[:_MOST_BITS])) < 2**16:
                return "/".join(parts[:_MOST_BITS]).replace("//", "/", 1)
    except (*MALFORMED, ArithmeticError, StopIteration):
        pass
    return MISSING


def _bytes(node: Any) -> bytes:
    packed = node.args[0] if isinstance(node, Record) else node
    return packed[:10].encode("latin-1") if isinstance(packed, str) else bytes(packed[:10])


def _date(packed: bytes) -> str:
    # The highest bit of the month, or of a time's hour, is its `fold`.
    return date(int.from_bytes(packed[:2]), packed[2] & 0x7F, packed[3]).isoformat()


def _time(packed: bytes) -> str:
    return time(packed[0] & 0x7F, packed[1], packed[2], int.from_bytes(packed[3:6])).isoformat() + "Z"


def _text(node: str | bytes | bytearray) -> str:
    if not isinstance(node, str):
        return node.decode("latin-1")
    return node if node.isascii() else node.encode(errors="replace").decode()
