"""`dumped` against what the real libraries write."""

import ast
from pathlib import Path

import jsonschema
import pytest

from jobcompat.contracts.sources import Tree
from jobcompat.extract.config import ProjectConfig
from jobcompat.extract.python.analysis.project import Project, Vocabulary
from jobcompat.extract.python.sent.dumps import dumped
from jobcompat.extract.python.texts import Text

CLASSES = """
import dataclasses, msgspec
from pydantic import BaseModel, ConfigDict, Field, computed_field, field_serializer, model_serializer
from pydantic.alias_generators import to_camel
class Line(BaseModel):
    unit_price: int = Field(3, serialization_alias="price")
class Order(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)
    user_id: int
    note: str | None = None
    line: Line = Line()
    secret: str = Field("", exclude=True)
class Sum(BaseModel):
    a: int = 1
    @computed_field
    def twice(self) -> int: return 2
    @field_serializer("a")
    def text(self, a): return str(a)
class Own(BaseModel):
    @model_serializer
    def write(self): return {"b": 1}
class Tree(BaseModel):
    trees: list["Tree"] = []
@dataclasses.dataclass
class Point:
    x: int = 0
class Base(msgspec.Struct):
    base_id: int = 1
class Sack(Base, rename="camel"):
    net_weight: int = 2
    kind: str = msgspec.field(name="type", default="rye")
order, flag = Order(userId=1), bool(input)
"""


def schema(name, call):
    file = Path("shop.py")
    texts = {file: Text((CLASSES + call).encode())}
    project = Project(texts, {file: ["shop"]}, ProjectConfig(), Tree, Vocabulary(), {})
    body = project.modules[0].scope.node.body
    (cls,) = (each for each in body if isinstance(each, ast.ClassDef) and each.name == name)
    return dumped(cls, body[-1].value)


@pytest.mark.parametrize(
    ("name", "call", "keys"),
    [
        ("Order", "order.model_dump()", "line note user_id"),
        ("Order", "order.model_dump(by_alias=True)", "line note userId"),
        ("Order", "order.model_dump(exclude_none=True)", "line note? user_id"),
        ("Order", "order.model_dump(exclude_unset=True)", "line? note? user_id"),
        ("Order", "order.model_dump(include={'user_id'}, by_alias=True)", "userId"),
        ("Order", "order.model_dump(exclude={'note': True, 'line': {'unit_price'}})", "line user_id"),
        ("Sum", "Sum().model_dump()", "a twice"),
        ("Tree", "Tree(trees=[Tree(trees=[Tree()])]).model_dump()", "trees"),
        ("Point", "dataclasses.asdict(Point())", "x"),
        ("Sack", "msgspec.to_builtins(Sack())", "base_id netWeight type"),
        ("Sack", "msgspec.structs.asdict(Sack())", "base_id kind net_weight"),
    ],
)
def test_a_dump_has_the_keys_that_the_library_writes(name, call, keys):
    found, names = schema(name, call), {"__name__": __name__}
    assert [key + ("" if key in found["required"] else "?") for key in found["properties"]] == keys.split()
    exec(CLASSES, names)
    jsonschema.validate(eval(call, names), found)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("Own", "Own().model_dump()"),
        ("Order", "order.model_dump(by_alias=flag)"),
        ("Order", "order.model_dump(exclude=flag)"),
        ("Order", "order.model_dump(**flag)"),
        ("Point", "dataclasses.asdict(Point(), dict_factory=list)"),
        ("Point", "Point().dict()"),
    ],
)
def test_a_dump_that_cannot_be_followed_is_not_known(name, call):
    assert schema(name, call) == {}
