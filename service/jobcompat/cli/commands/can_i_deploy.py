"""`jobcompat can-i-deploy`."""

import rich_click as click

from jobcompat.cli import gate, options


@click.command("can-i-deploy")
@options.registry_options()
@gate.deployment_options
@gate.state_option("started", "With stopped, ask whether the pool can stop.")
@options.format_option()
def can_i_deploy(url: str, app: str, token: str | None, format: str, **given: str | None) -> None:
    """Ask whether a release can start, or a pool can stop.

    Ask before each deploy, rollback and stop. It judges one environment as recorded, and stores nothing.
    """
    asked = gate.described(**given)
    with options.connect(url, app, token) as client:
        checked = client.can_i_deploy(
            asked.environment, asked.release, role=asked.role, pool=asked.pool, state=asked.state
        )
    gate.answer(checked.report, app, asked, format)
