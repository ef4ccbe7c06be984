"""The options that several commands share."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path as File
from typing import TYPE_CHECKING, Any, TypeVar, get_args
from urllib.parse import urlsplit

import rich_click as click
from click import ParameterSource, get_current_context

from jobcompat.checks.history.settings import Retention
from jobcompat.cli.output import FORMATS
from jobcompat.contracts.model import Acknowledgement, Rollout
from jobcompat.contracts.parser import parse
from jobcompat.errors import InvalidInput
from jobcompat.values import Json

if TYPE_CHECKING:
    from jobcompat.client import Client
    from jobcompat.client.calls import Administration

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


class ContractsPath(click.Path):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        # An unset variable in a script must not come to mean the working folder.
        if value == "":
            self.fail("the path is empty.", param, ctx)
        return File(value)


def option(flag: str, *names: str, **settings: Any) -> Callable[[F], F]:
    """An option that its JOBCOMPAT_ variable can give too."""
    variable = "JOBCOMPAT_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, show_envvar=True, **settings)


def against_option() -> Callable[[F], F]:
    """Its value is for `previous_release`. It stays text: as a path, `git:REF:./jobs` might lose its dot."""

    def given(ctx: object, param: object, value: str | None) -> str | None:
        if value == "":
            raise click.BadParameter("the path is empty.")
        return value

    help = "The previous release: a path, or git:REF[:PATH] for the merge base with REF."
    return option("--against", metavar="PATH|git:REF", callback=given, help=help)


def policy_options(command: F) -> F:
    """Their values are for `policy_of`."""

    def checked(ctx: object, param: object, value: str | None) -> str | None:
        try:
            return value and parse(value, Retention)
        except InvalidInput:
            raise click.BadParameter("give a time such as 12h or 14d, or forever.") from None

    help = (
        "Offline: with workers-first, new jobs on old workers only warn. Default: [tool.jobcompat], or mixed."
    )
    rollout = option("--rollout", type=click.Choice(get_args(Rollout)), help=help)
    help = "Against git: for how long a commit's jobs may be queued. Default: [tool.jobcompat], or 14d."
    return rollout(option("--retention", metavar="TIME", callback=checked, help=help)(command))


def on_the_command_line(*names: str) -> set[str]:
    """Those of these options that were typed, and do not come from a variable or a default."""
    source = get_current_context().get_parameter_source
    return {name for name in names if source(name) is ParameterSource.COMMANDLINE}


def against_or_url(against: str | None, url: str | None) -> tuple[str | None, str | None]:
    """At most one of the two. The command line wins over the environment."""
    typed = on_the_command_line("against", "url", "rollout", "retention")
    if against and url is not None:
        if ("against" in typed) == ("url" in typed):
            raise click.UsageError("Give --against or --url, not both.")
        against, url = (against, None) if "against" in typed else (None, url)
    for name in sorted(typed & {"rollout", "retention"}) if url is not None else ():
        raise click.UsageError(
            f"With a registry, the {name} is its setting: use `jobcompat config --{name}`."
        )
    return against, url


def server_options(command: F, required: bool = True) -> F:
    url = option("--url", metavar="URL", required=required, help="The registry's address.")
    token = option("--token", metavar="TOKEN", help="The token, where the registry wants one.")
    return url(token(command))


def registry_options(required: bool = True) -> Callable[[F], F]:
    app = option("--app", metavar="APP", required=required, help="The app: what is deployed together.")
    return lambda command: app(server_options(command, required))


def format_option(choices: Sequence[str] = FORMATS) -> Callable[[F], F]:
    return option("--format", type=click.Choice(choices), default="text", help="How to print the answer.")


def acknowledge_options(command: F) -> F:
    help = "Accept a finding as intended. Repeatable."
    keys = click.option("--acknowledge", "keys", metavar="KEY", multiple=True, help=help)
    help = "Why: one for each key, or one for all."
    reasons = click.option("--reason", "reasons", metavar="TEXT", multiple=True, help=help)
    return keys(reasons(command))


def acknowledgements(keys: Sequence[str], reasons: Sequence[str]) -> list[Acknowledgement]:
    if len(reasons) == 1 and keys:
        reasons = [*reasons] * len(keys)
    if len(keys) != len(reasons):
        raise click.UsageError("Give each --acknowledge KEY a --reason TEXT, or give one reason for all.")
    return [request(Acknowledgement, key=key, reason=why) for key, why in zip(keys, reasons, strict=True)]


def request(model: type[T], **options: Json) -> T:
    """A model from the options that are named as its keys are."""
    try:
        return parse(options, model)
    except InvalidInput as error:
        flags = {"key": "acknowledge", "apps": "app", "sendsTo": "sends-to", "expiresIn": "expires-in"}
        flag = flags.get(str(error.place[0]), error.place[0])
        raise InvalidInput(f"--{flag}: {error.cause}") from None


def listed(values: Sequence[str]) -> list[str]:
    """The items of an option that may be repeated, and may have commas."""
    return [item.strip() for value in values for item in value.split(",")]


def without_password(url: str) -> str:
    """For a link that others read, as in a build's log."""
    parts = urlsplit(url.strip().rstrip("/"))
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def connect(url: str, app: str, token: str | None) -> "Client":
    # httpx is slow to import, and an offline check needs none of it.
    from jobcompat.client import Client

    return Client(url, app, token)


def administer(url: str, token: str | None) -> "closing[Administration]":
    from jobcompat.client.calls import Administration

    return closing(Administration(url, token))
