"""The calls on config and mode, of one subject or of all."""

from typing import Any, get_args

from msgspec import Struct

from jobcompat.confluent.model import Code, Fault, Level, Mode
from jobcompat.confluent.routes.request import ProtocolRequest
from jobcompat.confluent.store import config
from jobcompat.values import Json, show


class NewConfig(Struct, rename="camel"):
    """The second name is how a config is read, so one that was read can be sent back."""

    compatibility: str | None = None
    compatibility_level: str | None = None
    normalize: bool | None = None


class NewMode(Struct):
    mode: str | None = None


async def get_config(call: ProtocolRequest) -> Json:
    return _config(await config.get_config(call.store, call.subject, call.flag("defaultToGlobal")))


async def set_config(call: ProtocolRequest) -> Json:
    body = await call.body(NewConfig)
    given = body.compatibility_level if body.compatibility is None else body.compatibility
    level = None if given is None else _one_of(Level, given, Code.BAD_LEVEL, "compatibility level")
    await config.set_config(call.store, call.subject, level, body.normalize, call.by)
    echo = {"compatibility": level, "normalize": body.normalize}
    return {key: value for key, value in echo.items() if value is not None}


async def delete_config(call: ProtocolRequest) -> Json:
    return _config(await config.delete_config(call.store, call.subject, call.by))


async def get_mode(call: ProtocolRequest) -> Json:
    return {"mode": await config.get_mode(call.store, call.subject, call.flag("defaultToGlobal"))}


async def set_mode(call: ProtocolRequest) -> Json:
    mode = _one_of(Mode, (await call.body(NewMode)).mode or "", Code.BAD_MODE, "mode")
    await config.set_mode(call.store, call.subject, mode, call.flag("force"), call.by)
    return {"mode": mode}


async def delete_mode(call: ProtocolRequest) -> Json:
    return {"mode": await config.delete_mode(call.store, call.subject, call.by)}


def _config(held: config.SubjectConfig) -> Json:
    return {"compatibilityLevel": held.level} | ({"normalize": True} if held.normalize else {})


def _one_of(literal: Any, given: str, code: Code, what: str) -> Any:
    if given.upper() not in get_args(literal):
        raise Fault(code, f"Invalid {what} {show(given)}: use one of {', '.join(get_args(literal))}.")
    return given.upper()
