"""Changes to an RQ app: its module before and after, and what a scan says of the job that is left queued."""

HEADER = """
import collections, dataclasses, datetime, decimal, enum, pathlib, typing, uuid
import pydantic
from rq import Callback
from shop.queues import json_queue, queue
"""


def module(parameters, arguments, body="pass", before="", queue="queue"):
    """`send` is all that is run of the old release."""
    sender = f"def send(): {queue}.enqueue(job, {arguments})"
    return f"{before}\ndef job({parameters}): {body}\n{sender}\n"


def order(*fields, decorator="@dataclasses.dataclass", name="Order", base=""):
    return f"{decorator}\nclass {name}({base}):\n" + "".join(f"    {field}\n" for field in fields)


def model(*fields):
    return order(*fields, decorator="", base="pydantic.BaseModel")


def row(*fields):
    return order(*fields, decorator="", base="typing.NamedTuple")


def colours(*members):
    return order(*members, decorator="", name="Colour", base="enum.Enum")


def method(parameters, arguments, decorator="", owner="Mailer()", name="Mailer"):
    definition = order(decorator, f"def run({parameters}): pass", decorator="", name=name)
    return f"{definition}def send(): queue.enqueue({owner}.run, {arguments})\n"


def with_callback(parameters, option="on_success", name="done"):
    return module("", f"{option}=Callback({name})", before=f"def {name}({parameters}): pass")


def unchanged(*arguments, **more):
    return module(*arguments, **more), module(*arguments, **more), None


ORDER, PAID = order("id: int"), order("id: int", "total: int")
PLAIN = order("def __init__(self, id): self.id = id", decorator="")
TIMES = "datetime.datetime.now(datetime.UTC), datetime.date.today(), datetime.time(1), datetime.timedelta(1)"
CHANGES = {
    # Calls.
    "optional_parameter": (module("a", "1"), module("a, b=0", "1"), None),
    "required_parameter": (module("a", "1"), module("a, b", "1, 2"), "rejected"),
    "renamed_keyword": (module("a", "a=1"), module("b", "b=1"), "rejected"),
    "renamed_position": (module("a", "1"), module("b", "1"), None),
    "swapped": (module("a, b", "1, 2"), module("b, a", "2, 1"), "misread"),
    "other_type": (module("a: int", "1"), module("a: str", "'1'", "a.upper()"), "rejected"),
    "other_default": (module("a=1", ""), module("a=2", ""), "misread"),
    "options": (module("a", "1, job_timeout=5, meta={'b': 1}"), module("a", "1"), None),
    "packed": (module("a, b", "args=(1,), kwargs={'b': 2}"), module("a", "1"), "rejected"),
    "key_needed": (module("a", "{'x': 1}", "a['x']"), module("a", "{'y': 1}", "a['y']"), "rejected"),
    "key_there": (
        module("a", "{'x': 1, 'y': 2}", "a['x']"),
        module("a", "{'x': 1, 'y': 2}", "a['x'], a['y']"),
        None,
    ),
    # Functions that are no jobs any more.
    "no_caller": (module("a", "1"), "def job(a): pass", None),
    "no_caller_and_changed": (module("a", "1"), "def job(a, b): pass", "rejected"),
    "removed": (module("a", "1"), "", "unknown"),
    # Methods.
    "method": (method("self, a", "1"), method("self, a, b=0", "1"), None),
    "method_changed": (method("self, a", "1"), method("self, a, b", "1, 2"), "rejected"),
    "method_of_a_lost_class": (
        method("self", ""),
        method("self", "", owner="Post()", name="Post"),
        "unknown",
    ),
    "class_method": (*[method("cls, a", "1", "@classmethod", "Mailer")] * 2, None),
    "static_method": (
        method("a", "1", "@staticmethod", "Mailer"),
        method("", "", "@staticmethod", "Mailer"),
        "rejected",
    ),
    # Callbacks.
    "callback": (*[with_callback("job, connection, result")] * 2, None),
    "callback_changed": (with_callback("job, connection, result"), with_callback("job"), "rejected"),
    "callback_renamed": (with_callback("*args"), with_callback("*args", name="ended"), "unknown"),
    # Values that JSON has not.
    "times": unchanged(
        "a: datetime.datetime, b: datetime.date, c: datetime.time, d: datetime.timedelta", TIMES
    ),
    "texts": unchanged(
        "a: uuid.UUID, b: decimal.Decimal, c: pathlib.Path, d: bytes",
        "uuid.uuid4(), decimal.Decimal('1E+3'), pathlib.Path('/a'), b'\\xff'",
    ),
    "containers": unchanged("a: set[int], b: tuple[int, str], c: dict[int, str]", "{1}, (1, 'a'), {1: 'a'}"),
    "odd_numbers": unchanged("a: float, b: float, c: int", "float('nan'), float('inf'), 2**70"),
    "text_for_a_date": (
        module("a: datetime.date", "datetime.date.today()"),
        module("a: str", "'1'", "a.upper()"),
        "unchecked",
    ),
    "date_for_a_text": (
        module("a: str", "'2026-01-01'"),
        module("a: datetime.date", "datetime.date.today()", "a.year"),
        "unchecked",
    ),
    # Objects.
    "dataclass": unchanged("a: Order", "Order(1)", "a.id", ORDER),
    "dataclasses_in_a_list": unchanged("a: list[Order] | None", "[Order(1), Order(2)]", before=ORDER),
    "slots": unchanged(
        "a: Order",
        "Order(1)",
        "a.id",
        order("id: int", decorator="@dataclasses.dataclass(slots=True, frozen=True)"),
    ),
    "plain_class": unchanged("a", "Order(1)", "a.id", PLAIN),
    "model": unchanged("a: Order", "Order(id=1)", "a.id", model("id: int")),
    "named_tuple": unchanged("a: Order", "Order(1, 2)", "a.id", row("id: int", "total: int")),
    "short_named_tuple": unchanged("a: Order", "Order(1)", "a.id", row("id: int")),
    "enum": unchanged("a: Colour", "Colour.RED", before=colours("RED = 1")),
    "field_added": (
        module("a: Order", "Order(1)", before=ORDER),
        module("a: Order", "Order(1, 2)", "a.total", PAID),
        "unchecked",
    ),
    "field_with_a_default": (
        module("a: Order", "Order(1)", before=ORDER),
        module("a: Order", "Order(1)", "a.total", order("id: int", "total: int = 0")),
        None,
    ),
    "field_with_a_factory": (
        module("a: Order", "Order(1)", before=ORDER),
        module(
            "a: Order",
            "Order(1)",
            "a.tags",
            order("id: int", "tags: list = dataclasses.field(default_factory=list)"),
        ),
        "unchecked",
    ),
    "default_of_a_model": (
        module("a: Order", "Order(id=1)", before=model("id: int")),
        module("a: Order", "Order(id=1)", "a.total", model("id: int", "total: int = 0")),
        "unchecked",
    ),
    "longer_named_tuple": (
        module("a: Order", "Order(1, 2)", before=row("id: int", "b: int")),
        module("a: Order", "Order(1, 2, 3)", before=row("id: int", "b: int", "c: int")),
        "rejected",
    ),
    "member_removed": (
        module("a: Colour", "Colour.RED", before=colours("RED = 1", "BLUE = 2")),
        module("a: Colour", "Colour.BLUE", before=colours("BLUE = 2")),
        "rejected",
    ),
    "class_renamed": (
        module("a: Order", "Order(1)", before=ORDER),
        module("a: Sale", "Sale(1)", before=order("id: int", name="Sale")),
        "rejected",
    ),
    "untyped_class_renamed": (
        module("a", "Order(1)", before=ORDER),
        module("a", "Sale(1)", before=order("id: int", name="Sale")),
        "rejected",
    ),
    "class_removed": (module("a: Order", "Order(1)", before=ORDER), module("a", "1"), "rejected"),
    "untyped_class_removed": (module("a", "Order(1)", before=PLAIN), module("a", "1"), "rejected"),
    "class_in_a_list_removed": (
        module("a: list[Order]", "[Order(1)]", before=ORDER),
        module("a: list", "[1]"),
        "rejected",
    ),
    "class_in_a_dict_removed": (
        module("a", "{'x': Order(1)}", before=ORDER),
        module("a", "{'x': 1}"),
        "rejected",
    ),
    "class_as_a_key_removed": (
        module("a", "{Colour.RED: 1}", before=colours("RED = 1")),
        module("a", "{}"),
        "rejected",
    ),
    "class_out_of_sight_removed": (
        module("a", "eval('Order(1)')", before=ORDER),
        module("a", "eval('1')"),
        "rejected",
    ),
    "class_moved_and_imported": (
        module("a", "eval('Order(1)')", before=ORDER),
        module("a", "eval('1')", before="from shop.dataclass import Order"),
        None,
    ),
    "class_imported_for_types": (
        module("a", "eval('Order(1)')", before=ORDER),
        module("a", "eval('1')", before="if typing.TYPE_CHECKING: from shop.dataclass import Order"),
        "rejected",
    ),
    "dict_for_an_object": (
        module("a: Order", "Order(1)", before=ORDER),
        module("a: dict", "{'id': 1}", "a['id']", ORDER),
        "unchecked",
    ),
    "object_for_a_dict": (
        module("a: dict", "{'id': 1}"),
        module("a: Order", "Order(1)", "a.id", ORDER),
        "unchecked",
    ),
    # Serializers.
    "json": (module("a", "[1]", queue="json_queue"), module("a, b=0", "[1]", queue="json_queue"), None),
    "json_changed": (
        module("a", "1", queue="json_queue"),
        module("a, b", "1, 2", queue="json_queue"),
        "rejected",
    ),
}
