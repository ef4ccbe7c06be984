"""All rules, gathered from the files of `rules/`. `jobcompat explain` and the docs show them."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from math import inf
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from jobcompat.checks import rules
from jobcompat.checks.report import JobReport, Report
from jobcompat.checks.rule import Rule


@cache
def _files() -> list[ModuleType]:
    found = (import_module(f"{rules.__name__}.{file.name}") for file in iter_modules(rules.__path__))
    return sorted(found, key=lambda file: getattr(file, "TURN", inf))


@cache
def catalogue() -> dict[str, Rule]:
    """By code, in the order of a report."""
    found = {value for file in _files() for value in vars(file).values() if isinstance(value, Rule)}
    return {rule.code: rule for rule in sorted(found, key=lambda rule: rule.rank)}


@cache
def hooks(name: str) -> list[Callable[..., Any]]:
    return [getattr(file, name) for file in _files() if hasattr(file, name)]


def is_plannable(report: Report) -> bool:
    """Whether a refusal should point to the plan. Making the plan itself takes many more checks."""
    return any(map(_is_plannable, report.jobs))


def _is_plannable(job: JobReport) -> bool:
    failing = {(pair.writer, pair.reader) for pair in job.pairs if pair.fails}
    if ("next", "next") in failing:
        return False  # No rollout mends a contract that cannot read its own jobs.
    # A newer registry may know more codes.
    blocking = filter(None, (catalogue().get(finding.code) for finding in job.findings if finding.blocks))
    return any(rule.plan_avoids and (failing or not rule.sentence) for rule in blocking)
