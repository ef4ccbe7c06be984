"""Output formats. Each is a module here, with a function `render(result: Result) -> str`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import NoReturn, Self

import click

from jobcompat.checks.report import Finding, Report
from jobcompat.cli.terminal import complain, say
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.sources import Location
from jobcompat.loading.advice import Excerpt, excerpts

FORMATS = ("text", "json", "github", "markdown", "junit", "sarif")


@dataclass(frozen=True)
class Result:
    """A report, with what the command knows beside it. `changed` and `versions` go by job id.

    A command that reads no files, such as can-i-deploy, has no `new`.
    """

    report: Report
    changed: Collection[str]
    new: Loaded | None = None
    old: Loaded | None = None
    note: str = ""
    versions: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of_registry(
        cls,
        report: Report,
        new: Loaded | None = None,
        note: str = "",
        versions: Mapping[str, int] | None = None,
    ) -> Self:
        """The registry skips unchanged jobs, so it says nothing of them."""
        changed = {job.id for job in report.jobs if job.pairs or job.findings}
        return cls(report, changed, new, note=note, versions=versions or {})

    def locate(self, job: str, finding: Finding) -> Location | None:
        """A removed job is found in the previous files, where there are any."""
        found = self.new and self.new.locate(job, finding.place, finding.path)
        return found or (self.old.locate(job, finding.place) if self.old else None)

    def excerpts(self, job: str, finding: Finding) -> list[Excerpt]:
        """Empty for a job that is not from source."""
        return excerpts(job, finding, self.new, self.old)


def finish(result: Result, format: str, acknowledged: Sequence[str] = ()) -> NoReturn:
    """Print the result, and exit as its verdict says. `acknowledged` are the keys on the command line."""
    say(import_module(f"{__name__}.{format}").render(result))
    keys = {finding.key for job in result.report.jobs for finding in job.findings}
    for key in acknowledged:
        if key not in keys:
            complain("warning", f"no finding has the key `{key}`")
    click.get_current_context().exit(0 if result.report.verdict == "compatible" else 1)
