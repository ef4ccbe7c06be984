"""What decides how an argument is written or read, beyond the keywords of its schema."""

import pytest

from marked_edits import NEW, OLD, side_of

HEAD = """
import attrs, collections, decimal, logging, msgspec, pydantic, money
from pydantic import AfterValidator, AliasGenerator, HttpUrl, field_validator, model_validator
from pydantic.alias_generators import to_camel
from huey import RedisHuey
huey = RedisHuey()
"""
TASKS = {
    "parsed": "@shared_task(pydantic=True)\ndef job(a: A): ...\njob.delay(x)",
    "json": "@shared_task\ndef job(a: A): ...\njob.delay(x)",
    "text": "@dramatiq.actor\ndef job(a: A): ...\njob.send(x)",
    "pickle": "@huey.task()\ndef job(a: A): ...\njob(x)",
}
MODEL = "class A(BaseModel):\n  n: int\n"
RECORD = "@dataclasses.dataclass\nclass A:\n  n: int\n"
STRUCT = "class A(msgspec.Struct«¦, OPTION»):\n  user_id: int\n"
CHECK = "  @field_validator('n')\n  def check(cls, v):\n    "
FIELD = "class A(BaseModel):\n  f: "


def errors(app, codec, edit):
    old, new = (app(f"{HEAD}{side_of(edit, side)}\n{TASKS[codec]}") for side in (OLD, NEW))
    return new.errors_after(old)


@pytest.mark.parametrize(
    ("codec", "edit"),
    [
        ("json", "A = «bytes¦str»"),
        ("json", "A = list[Optional[«bytes¦str»]]"),
        ("json", RECORD + "  def __post_init__(self): assert self.n != «1¦2»"),
        ("json", STRUCT.replace("OPTION", "tag=True")),
        ("json", STRUCT.replace("OPTION", "rename=str.title")),
        ("json", "@attrs.define\nclass A:\n  n: int = attrs.field(«¦converter=abs»)"),
        ("parsed", FIELD + "«str¦HttpUrl»"),
        ("parsed", FIELD + "Optional[money.«Euros¦Cents»]"),
        ("parsed", FIELD + "dict[«str¦int», int]"),
        ("parsed", FIELD + "pydantic.conlist(«int¦str»)"),
        ("parsed", FIELD + "decimal.Decimal = Field(max_digits=«9¦5»)"),
        ("parsed", FIELD + "«Any¦Annotated[Any, AfterValidator(int)]»"),
        ("parsed", FIELD + "int = Field(0«¦, exclude=True»)"),
        ("parsed", FIELD + "Optional['A'] = None\n«¦  @field_validator('f')\n  def check(cls, v): 1 / 0»"),
        ("parsed", MODEL + "  model_config = ConfigDict(«¦str_max_length=3»)"),
        ("parsed", MODEL + "  model_config = ConfigDict(alias_generator=lambda name: name + '«a¦b»')"),
        ("parsed", "MOST = «5¦3»\n" + MODEL + CHECK + "return min(v, MOST)"),
        ("parsed", "def fit(v): return v % «5¦3»\n" + MODEL + CHECK + "return fit(v)"),
        ("parsed", MODEL + CHECK + "return cls.fit(v)\n  @classmethod\n  def fit(cls, v): return «v¦-v»"),
        ("parsed", MODEL.replace("A(", "B(") + CHECK + "return «v¦-v»\nclass A(B): ..."),
        ("pickle", RECORD + "«¦  tags: list = dataclasses.field(default_factory=list)»"),
        ("pickle", "A = «list[int]¦tuple[int, ...]»"),
        ("pickle", "@dataclasses.dataclass(«¦slots=True»)\nclass A:\n  n: int"),
        ("pickle", "A = dict[«str¦int», str]"),
        ("parsed", "class B(BaseModel):\n  n: «int¦str»\n" + FIELD + "Union[B, money.Euros]"),
        ("pickle", MODEL + "«¦  more: int = 0»"),
        ("pickle", "class A:\n  def __init__(self): self.«a¦b» = 1"),
        ("pickle", "class A:\n  def __setstate__(self, state): self.a = state[«0¦1»]"),
        ("pickle", "class «B¦C»(enum.Enum):\n  X = 1\nA = list[«B¦C»]"),
    ],
)
def test_what_is_not_modelled_is_unproven_when_it_changes(app, codec, edit):
    assert "UNPROVEN" in errors(app, codec, edit)


@pytest.mark.parametrize(
    "edit",
    [
        "class A(NamedTuple):\n  «x¦y»: int\n  «y¦x»: int",
        "A = collections.namedtuple('A', '«x y¦y x»')",
        "class B(enum.IntFlag):\n  «X¦Y» = enum.auto()\n  «Y¦X» = enum.auto()\nA = Optional[B]",
        "class B(enum.IntEnum):\n  «X¦Y» = enum.auto()\n  «Y¦X» = enum.auto()\nA = Union[B, Literal[9]]",
        "class A(msgspec.Struct, array_like=True):\n  «x¦y»: int\n  «y¦x»: int",
    ],
)
def test_names_that_change_places_change_the_intent(app, edit):
    assert "INTENT_CHANGED" in errors(app, "json", edit)


@pytest.mark.parametrize(
    "edit",
    [
        STRUCT.replace("OPTION", "rename='kebab'"),
        "class A(msgspec.Struct, forbid_unknown_fields=True):\n  n: int\n«¦  m: int = 0»",
        "@pydantic.dataclasses.dataclass(config={'extra': 'forbid'})\nclass A:\n  n: int\n«¦  m: int = 0»",
        FIELD + "int\n  model_config = ConfigDict(alias_generator=AliasGenerator(«¦pydantic.to_pascal»))",
    ],
)
def test_the_options_of_a_class_are_in_its_schema(app, edit):
    assert "PAYLOAD_REJECTED" in errors(app, "json", edit)


@pytest.mark.parametrize(
    ("codec", "edit"),
    [
        ("text", "A = «uuid.UUID¦str»"),
        ("json", "A = «Any¦bytes»"),
        ("json", "A = «int¦Annotated[int, AfterValidator(abs)]»"),
        ("json", "A = money.«Euros¦Cents»"),
        ("json", "class A(enum.IntEnum):\n  «OLD¦NEW» = 1"),
        ("json", "class A(enum.StrEnum):\n  «X¦Y» = enum.auto()\n  «Y¦X» = enum.auto()"),
        ("parsed", MODEL + "«¦  link: Optional[HttpUrl] = None»"),
        ("parsed", MODEL + "«¦  m: int = 0\n  @field_validator('m')\n  def check(cls, v): return v»"),
        ("parsed", MODEL + "«¦  m: int = Field(0, serialization_alias='M')»"),
        ("parsed", MODEL + "  model_config = ConfigDict(«¦frozen=True, title='An order', strict=False»)"),
        ("parsed", FIELD + "«int¦Annotated[int, 'Grams', Field(description='Net')]»"),
        ("parsed", FIELD + "«Optional[money.Euros]¦Union[None, money.Euros]»"),
        ("parsed", MODEL + CHECK + "«w¦kept»«¦: int» = v«¦  # Why.»\n    return «w¦(kept)»"),
        ("parsed", MODEL + CHECK + "«¦'Why.'\n    logging.info(v)\n    »raise ValueError('«no¦No.»')"),
        ("parsed", "class «B¦C»(BaseModel):\n  n: int\n" + CHECK + "return «B¦C» and v\nA = «B¦C»"),
        ("pickle", "A = «dict¦dict[int, str]»"),
        ("pickle", RECORD + "«¦  m: int = 0»"),
        ("pickle", MODEL + CHECK + "return «v¦-v»"),
        ("pickle", "class «B¦C»(TypedDict):\n  n: int\nA = «B¦C»"),
        ("pickle", "class A:\n  «¦b = 0»\n  def __init__(self): self.a = «1¦self.b = 2»"),
    ],
)
def test_an_edit_that_no_job_notices_passes(app, codec, edit):
    assert errors(app, codec, edit) == set()


def test_a_digest_is_the_same_on_every_python(app):
    """Stored contracts have these, so a change here makes every validator unproven."""
    body = (
        "def inner(*, k=b'x'): return f'{v!r:>{k}} é' 'z' f'{v=}'\n"
        "    try: return [w for w in inner() if w in {1: ...}]\n"
        "    except KeyError as e: raise ValueError from e"
    )
    typed = app(f"{HEAD}{MODEL}{CHECK}{body}\n{TASKS['parsed']}").schema("job")["parameters"][0]["type"]
    assert typed["properties"]["n"]["x-stand-in"] == "check #440689ab"


TWO_MODELS = """
from pydantic import field_validator
class Other(BaseModel):
    n: int
class Order(BaseModel):
    name: str
    @field_validator("name")
    def known(cls, name): return name.lower()
@shared_task(pydantic=True)
def job(order: Union[Order, Other]): ...
"""


def test_a_validator_in_a_union_counts_by_its_code_and_not_by_its_name(app):
    assert app(TWO_MODELS.replace("lower", "upper")).errors_after(app(TWO_MODELS)) == {"UNPROVEN"}
    assert not app(TWO_MODELS.replace("known", "tidy")).errors_after(app(TWO_MODELS))
