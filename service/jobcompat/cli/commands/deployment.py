"""`jobcompat can-i-deploy` and `jobcompat deployment`."""

from collections.abc import Callable
from typing import NoReturn, get_args

import rich_click as click
from click import get_current_context

from jobcompat.checks.history.environment import DEFAULT_POOL, State
from jobcompat.checks.report import Report
from jobcompat.cli import options
from jobcompat.cli.options import F
from jobcompat.cli.output import Result, finish, text
from jobcompat.cli.output.json import encoded
from jobcompat.cli.terminal import escaped, say
from jobcompat.messages import Deployment, DeployRole
from jobcompat.values import Json

_ROLES = {"worker": "the workers of ", "producer": "the producers of ", "both": ""}


def _deployment_options(command: F) -> F:
    environment = options.option("--environment", metavar="NAME", required=True, help="Such as production.")
    release = options.option("--release", metavar="LABEL", help="A registered release. A stop needs none.")
    roles = click.Choice(get_args(DeployRole))
    help = "Whether these processes run jobs, enqueue them, or both."
    role = options.option("--role", type=roles, default="both", show_default=True, help=help)
    help = "The processes that are replaced together."
    pool = options.option("--pool", metavar="NAME", default=DEFAULT_POOL, show_default=True, help=help)
    return environment(release(role(pool(command))))


def _state_option(default: State, help: str) -> Callable[[F], F]:
    # No variable: each step of a pipeline must say its own.
    return click.option("--state", type=click.Choice(get_args(State)), default=default, help=help)


def _described(**given: Json) -> Deployment:
    deployment = options.request(Deployment, **given)
    if deployment.state != "stopped" and not deployment.release:
        raise click.UsageError("Give --release: only --state stopped needs none.")
    return deployment


def _sentence(app: str, deployment: Deployment, verb: str) -> str:
    """Such as "release r1 of shop can start in production"."""
    release = "" if deployment.state == "stopped" else f"release {deployment.release} of "
    pool = "" if deployment.pool == DEFAULT_POOL else f", pool {deployment.pool}"
    return f"{_ROLES[deployment.role]}{release}{app} {verb} in {deployment.environment}{pool}"


def _answer(report: Report, app: str, deployment: Deployment, format: str, outcome: str = "") -> NoReturn:
    """Say yes or no, and exit with 0 or 1."""
    allowed = report.verdict == "compatible"
    verb = f"{'can' if allowed else 'cannot'} {'stop' if deployment.state == 'stopped' else 'start'}"
    said = f"{_sentence(app, deployment, verb)}. {outcome}".rstrip()
    if format != "text":
        finish(Result.of_registry(report, note=f"{'Yes' if allowed else 'No'}: {said}"), format)
    say(text.gate(report, said))
    get_current_context().exit(0 if allowed else 1)


@click.command("can-i-deploy")
@options.registry_options()
@_deployment_options
@_state_option("started", "With stopped, ask whether the pool can stop.")
@options.format_option()
def can_i_deploy(url: str, app: str, token: str | None, format: str, **given: str | None) -> None:
    """Ask whether a release can start, or a pool can stop.

    Ask before each deploy, rollback and stop. It judges one environment as recorded, and stores nothing.
    """
    asked = _described(**given)
    with options.connect(url, app, token) as client:
        checked = client.can_i_deploy(
            asked.environment, asked.release, role=asked.role, pool=asked.pool, state=asked.state
        )
    _answer(checked.report, app, asked, format)


@click.command()
@options.registry_options()
@_deployment_options
@_state_option(
    "finished",
    "started: before any new code runs. finished (the default): no other release is left in the pool. "
    "stopped: the pool is gone.",
)
@options.format_option()
def deployment(url: str, app: str, token: str | None, format: str, **given: str | None) -> None:
    """Record a deployment.

    A start is refused where can-i-deploy would say no. The other two states are facts, and always stored.
    """
    told = _described(**given)
    with options.connect(url, app, token) as client:
        done = client.record_deployment(
            told.environment, told.release, role=told.role, pool=told.pool, state=told.state
        )
    if done.report:
        outcome = "The start is recorded." if done.stored else "Nothing is recorded."
        _answer(done.report, app, told, format, outcome)
    if format == "json":
        say(encoded(done))
    else:
        # Nothing was checked, so there is no report for a CI format to hold.
        say(escaped(f"Recorded: {_sentence(app, told, told.state)}."), err=format != "text")
