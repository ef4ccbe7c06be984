"""What `can-i-deploy` and `deployment` share: the options that name a deployment, and the gate's answer."""

from collections.abc import Callable
from typing import NoReturn, get_args

import rich_click as click
from click import get_current_context

from jobcompat.checks.history.environment import DEFAULT_POOL, State
from jobcompat.checks.report import Report
from jobcompat.cli import options
from jobcompat.cli.options import F
from jobcompat.cli.output import Result, finish, text
from jobcompat.cli.terminal import say
from jobcompat.messages import Deployment, DeployRole
from jobcompat.values import Json

_ROLES = {"worker": "the workers of ", "producer": "the producers of ", "both": ""}


def deployment_options(command: F) -> F:
    environment = options.option("--environment", metavar="NAME", required=True, help="Such as production.")
    release = options.option("--release", metavar="LABEL", help="A registered release. A stop needs none.")
    role = options.option(
        "--role",
        type=click.Choice(get_args(DeployRole)),
        default="both",
        show_default=True,
        help="Whether these processes run jobs, enqueue them, or both.",
    )
    pool = options.option(
        "--pool",
        metavar="NAME",
        default=DEFAULT_POOL,
        show_default=True,
        help="The processes that are replaced together.",
    )
    return environment(release(role(pool(command))))


def state_option(default: State, help: str) -> Callable[[F], F]:
    # No variable: each step of a pipeline must say its own.
    return click.option("--state", type=click.Choice(get_args(State)), default=default, help=help)


def described(**given: Json) -> Deployment:
    deployment = options.request(Deployment, **given)
    if deployment.state != "stopped" and not deployment.release:
        raise click.UsageError("Give --release: only --state stopped needs none.")
    return deployment


def sentence(app: str, deployment: Deployment, verb: str) -> str:
    """Such as "release r1 of shop can start in production"."""
    release = "" if deployment.state == "stopped" else f"release {deployment.release} of "
    pool = "" if deployment.pool == DEFAULT_POOL else f", pool {deployment.pool}"
    return f"{_ROLES[deployment.role]}{release}{app} {verb} in {deployment.environment}{pool}"


def answer(report: Report, app: str, deployment: Deployment, format: str, outcome: str = "") -> NoReturn:
    """Say yes or no, and exit with 0 or 1."""
    allowed = report.verdict == "compatible"
    verb = f"{'can' if allowed else 'cannot'} {'stop' if deployment.state == 'stopped' else 'start'}"
    said = f"{sentence(app, deployment, verb)}. {outcome}".rstrip()
    if format != "text":
        finish(Result.of_registry(report, note=f"{'Yes' if allowed else 'No'}: {said}"), format)
    say(text.gate(report, said))
    get_current_context().exit(0 if allowed else 1)
