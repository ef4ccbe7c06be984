"""`jobcompat config`."""

from collections.abc import Sequence
from typing import get_args

import rich_click as click

from jobcompat.cli import options
from jobcompat.cli.output.json import encoded
from jobcompat.cli.terminal import paragraph, say
from jobcompat.contracts.model import Rollout
from jobcompat.messages import Configure
from jobcompat.values import Json


# The settings have no variables: one that is there for `check` must not change the registry.
@click.command()
@click.argument("job", required=False)
@options.registry_options()
@click.option(
    "--rollout",
    type=click.Choice(get_args(Rollout)),
    help="With workers-first, new jobs on old workers only warn.",
)
@click.option("--retention", metavar="30d", help="The longest that a job can wait: 90s, 12h, 30d or forever.")
@click.option("--environments", metavar="A,B", multiple=True, help="Those that a registration looks at.")
@click.option(
    "--reset",
    type=click.Choice(Configure.__struct_encode_fields__),
    multiple=True,
    help="Take a setting back to its default, which for a task is the app's.",
)
@options.format_option(["text", "json"])
def config(
    job: str | None,
    url: str,
    app: str,
    token: str | None,
    rollout: Rollout | None,
    retention: str | None,
    environments: Sequence[str],
    reset: Sequence[str],
    format: str,
) -> None:
    """Show or change the settings of an app, or of one task. JOB is the task's id."""
    given = {"rollout": rollout, "retention": retention, "environments": options.listed(environments) or None}
    changes: dict[str, Json] = {name: value for name, value in given.items() if value is not None}
    if name := next((name for name in reset if name in changes), None):
        raise click.UsageError(f"Give --{name} or --reset {name}, not both.")
    request = options.request(Configure, **changes, **dict.fromkeys(reset))
    with options.connect(url, app, token) as client:
        settings = client.configure(request, job) if changes or reset else client.settings(job)
    if format == "json":
        say(encoded(settings))
        return
    say(paragraph(settings.rollout, "rollout", indent=0))
    say(paragraph(settings.retention, "retention", indent=0))
    say(paragraph(", ".join(settings.environments), "environments", indent=0))
