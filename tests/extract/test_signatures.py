"""Parameters, their types and their defaults."""

import textwrap

import pytest

from scenarios import INT, TEXT, obj

NULL = {"type": "null"}


def task(parameters, before=""):
    return f"{textwrap.dedent(before)}\n@shared_task\ndef job({parameters}): ...\njob.delay(x)"


def test_every_kind_of_parameter(app):
    found = app("@shared_task(bind=True)\ndef job(self, a, /, b=1, *rest: int, c, d=(), **more): ...")
    assert found.schema("job")["parameters"] == [
        {"name": "a", "kind": "positional-only"},
        {"name": "b", "default": 1},
        {"name": "rest", "kind": "var-positional", "type": INT},
        {"name": "c", "kind": "keyword-only"},
        {"name": "d", "kind": "keyword-only", "default": []},
        {"name": "more", "kind": "var-keyword"},
    ]


@pytest.mark.parametrize(
    ("before", "annotation", "schema"),
    [
        ("", "Any", None),
        ("", "int | Unknown", None),
        ("", "list[Unknown]", {"type": "array"}),
        (
            "",
            "'dict[str, list[int]]'",
            {"type": "object", "additionalProperties": {"type": "array", "items": INT}},
        ),
        ("", "tuple[int, Any]", {"type": "array", "prefixItems": [INT, {}], "minItems": 2, "maxItems": 2}),
        ("", "uuid.UUID", TEXT | {"format": "uuid", "x-stand-in": "uuid.UUID"}),
        ("", "Literal['b', 'a', None]", {"anyOf": [{"enum": ["a", "b"]}, NULL]}),
        ("", "Annotated[int, Field(ge=1)]", INT | {"minimum": 1}),
        ("Id = NewType('Id', int)", "Id", INT),
        ("type Ids[T] = list[int]", "Ids[str]", {"type": "array", "items": INT}),
        (
            "class K(enum.IntEnum):\n  A = 5\n  B = enum.auto()",
            "K",
            {"enum": [5, 6], "x-names": {"A": 5, "B": 6}},
        ),
        (
            "from django.db import models\nclass K(models.TextChoices):\n  A = 'a', 'First'",
            "K",
            {"enum": ["a"], "x-names": {"A": "a"}},
        ),
        ("class D(TypedDict, total=False):\n  a: Required[int]\n  b: str", "D", obj("a", a=INT, b=TEXT)),
        ("D = TypedDict('D', {'a-b': int})", "D", obj("a-b", **{"a-b": INT})),
        (
            "@dataclasses.dataclass\nclass D:\n  a: int\n  n: ClassVar[int] = 1\n"
            "  b: list = dataclasses.field(default_factory=list)",
            "D",
            obj("a", a=INT, b={"type": "array", "default": []}),
        ),
        (
            "class B(BaseModel):\n  model_config = ConfigDict(extra='forbid')\n"
            "  a: int = Field(..., alias='A', lt=9)\nclass M(B):\n  b: str = 'x'",
            "M",
            obj("A", A=INT | {"exclusiveMaximum": 9}, b=TEXT | {"default": "x"})
            | {"additionalProperties": False},
        ),
        ("class Box[T: Any](BaseModel):\n  item: T", "Box[int]", obj("item", item=INT)),
        (
            "class P(NamedTuple):\n  x: int",
            "P",
            {"type": "array", "prefixItems": [INT], "minItems": 1, "maxItems": 1, "x-names": {"x": 0}},
        ),
    ],
)
def test_an_annotation_becomes_a_schema(app, before, annotation, schema):
    assert app(task(f"a: {annotation}", before)).schema("job")["parameters"][0].get("type") == schema


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (task("a: Optional[Union[str, int]]"), task("a: int | None | str")),
        (task("a: List[int]"), task("a: Sequence[int]")),
        (task("a, b: int = None"), task("a, b: int | None = None")),
        (task("a, b=3600"), task("a, b=HOUR", "HOUR = 60 * 60")),
        (task("a, b='low'"), task("a, b=Level.LOW.value", "class Level(enum.Enum): LOW = 'low'")),
        (
            task("a, b=datetime.timedelta(hours=24)"),
            task("a, b=span(1)", "from datetime import timedelta as span"),
        ),
        (task("a, b=os.getenv('B')"), task("a, b=B", 'B = os.environ.get("B")')),
    ],
)
def test_a_respelling_changes_nothing(app, old, new):
    assert app(old).contracts == app(new).contracts


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("B = 1", "B = 2"),
        ("B = datetime.timedelta(days=1)", "B = datetime.timedelta(days=2)"),
        ("N = 1\nB = Decimal(N)", "N = 2\nB = Decimal(N)"),
        ("B = f() + 1", "B = f() - 1"),
        ("B = float('inf')", "B = float('-inf')"),
        ("class K(enum.Enum): A = 1\nB = K.A", "class K(enum.Enum): A = 2\nB = K.A"),
        ("class S(BaseSettings): n: int = 1\nB = S().n", "class S(BaseSettings): n: int = 2\nB = S().n"),
    ],
)
def test_a_changed_default_is_seen_behind_its_name(app, old, new):
    assert app(task("a, b=B", new)).errors_after(app(task("a, b=B", old))) == {"INTENT_CHANGED"}


def test_a_default_from_djangos_settings(app):
    found = app(
        task("a=settings.SIZE", "from django.conf import settings"), **{"shop/settings.py": "SIZE = 7"}
    )
    assert found.schema("job")["parameters"][0]["default"] == 7


def test_a_recursive_model_is_compared_at_every_depth(app):
    def tree(leaf):
        return app(task("a: Node", f"class Node(BaseModel):\n  size: {leaf}\n  below: list['Node']"))

    assert [*tree("int").schema("job")["parameters"][0]["type"]["$defs"]] == ["Node"]
    assert tree("int").errors_after(app(task("a: dict"))) == set()
    assert tree("str").errors_after(tree("int")) == {"PAYLOAD_REJECTED"}


def test_a_field_that_is_renamed_behind_an_alias_is_safe_only_while_producers_must_use_it(app):
    def model(body):
        return app(task("a: M", f"class M(BaseModel):\n  {body}"))

    old, renamed = model("n: int"), "count: int = Field(alias='n')"
    assert model(renamed).errors_after(old) == set()
    assert "PAYLOAD_REJECTED" in model(
        f"{renamed}\n  model_config = {{'populate_by_name': True}}"
    ).errors_after(old)


def test_dramatiq_delivers_a_uuid_as_the_text_that_it_was(app):
    old, new = (
        app(f"@dramatiq.actor\ndef job(a: {kind}): ...\njob.send(x)") for kind in ("str", "uuid.UUID")
    )
    assert new.errors_after(old) == set()


@pytest.mark.parametrize(
    "before", ["A = B\nB = A", "type A = A | None", "class A(A): ...", "A = [A]", "A = f(A)"]
)
def test_a_circular_definition_ends(app, before):
    found = app(task("a: A = A", before))
    assert found.errors_after(found) == set()


def test_the_keys_of_unpacked_kwargs_are_parameters(app):
    def release(key):
        keys = f"class Scope(TypedDict, total=False):\n  {key}: int"
        return app(task("**scope: Unpack[Scope]", keys).replace("delay(x)", f"delay({key}=x)"))

    assert [p["name"] for p in release("order").schema("job")["parameters"]] == ["order", "scope"]
    assert "FIELD_REMOVED" in release("order_id").errors_after(release("order"))


def test_only_its_own_entry_of_django_environs_scheme_is_in_a_default(app):
    def release(scheme):
        return app(f"import environ\nenv = environ.Env({scheme})\n@shared_task\ndef job(n=env('N')): ...")

    old = release("N=(int, 1)")
    assert not release("N=(int, 1), OTHER=(str, '')").errors_after(old)
    assert release("N=(int, 2)").errors_after(old) == {"INTENT_CHANGED"}
