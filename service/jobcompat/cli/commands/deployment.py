"""`jobcompat deployment`."""

import rich_click as click

from jobcompat.cli import gate, options
from jobcompat.cli.output.json import encoded
from jobcompat.cli.terminal import escaped, say


@click.command()
@options.registry_options()
@gate.deployment_options
@gate.state_option(
    "finished",
    "started: before any new code runs. finished (the default): no other release is left in the pool. "
    "stopped: the pool is gone.",
)
@options.format_option()
def deployment(url: str, app: str, token: str | None, format: str, **given: str | None) -> None:
    """Record a deployment.

    A start is refused where can-i-deploy would say no. The other two states are facts, and always stored.
    """
    told = gate.described(**given)
    with options.connect(url, app, token) as client:
        done = client.record_deployment(
            told.environment, told.release, role=told.role, pool=told.pool, state=told.state
        )
    if done.report:
        outcome = "The start is recorded." if done.stored else "Nothing is recorded."
        gate.answer(done.report, app, told, format, outcome)
    if format == "json":
        say(encoded(done))
    else:
        # Nothing was checked, so there is no report for a CI format to hold.
        say(escaped(f"Recorded: {gate.sentence(app, told, told.state)}."), err=format != "text")
