"""`jobcompat explain`."""

import rich_click as click

from jobcompat.checks.catalogue import catalogue
from jobcompat.cli.output.text import heading
from jobcompat.cli.terminal import paragraph, say
from jobcompat.errors import NotFound
from jobcompat.values import suggestion


@click.command()
@click.argument("code", required=False)
def explain(code: str | None) -> None:
    """Explain the finding CODE, or list them all."""
    if code is None:
        for name, listed in catalogue().items():
            say(f"{heading(listed.severity, name)}\n{paragraph(listed.when)}")
        return
    name = code.upper().replace("-", "_")
    if not (rule := catalogue().get(name)):
        hint = suggestion(name, catalogue()) or "; `jobcompat explain` lists them all"
        raise NotFound(f"no finding has the code `{code}`{hint}")
    say(heading(rule.severity, name) + (f" ({rule.exceptions})" if rule.exceptions else ""))
    for label, text in (("when", rule.when), ("why", rule.why), ("help", rule.help)):
        say(paragraph(text, label))
