"""SARIF 2.1.0, with the properties that GitHub's code scanning requires."""

import json
import os
from importlib.metadata import version
from urllib.parse import quote

from jobcompat.checks.catalogue import catalogue
from jobcompat.checks.rule import Rule
from jobcompat.cli.output import Result
from jobcompat.cli.output.details import Item, items, reason, summary, unread
from jobcompat.cli.terminal import escaped
from jobcompat.values import Json

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# Some consumers pass over suppressions, and an acknowledged finding must not fail their check.
_LEVELS = {"error": "error", "warning": "warning", "info": "note", "acknowledged": "note"}


def render(result: Result) -> str:
    rules = [_rule(code, rule) for code, rule in catalogue().items()]
    said = {"level": "note", "message": _message(escaped(f"{result.report.verdict}: {summary(result)}"))}
    notes = [said, *({"level": "warning", "message": _message(escaped(text))} for text in unread(result))]
    run = {
        "tool": {"driver": {"name": "jobcompat", "version": version("jobcompat"), "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_result(item) for item in items(result)],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(code: str, rule: Rule) -> Json:
    return {
        "id": code,
        "name": code.title().replace("_", ""),
        "shortDescription": _message(rule.when),
        "fullDescription": _message(f"{rule.when} {rule.why}"),
        "help": _message(f"{rule.why} Each result says what to do."),
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(item: Item) -> Json:
    finding = item.finding
    suppression = {"kind": "external", "status": "accepted", "justification": escaped(reason(finding))}
    return {
        "ruleId": finding.code,
        "level": _LEVELS[item.standing],
        "message": _message(item.plain()),
        "locations": [{"physicalLocation": _place(item), "logicalLocations": [{"name": item.job}]}],
        "fingerprints": {"key/v1": finding.key},
        # The only fingerprint that GitHub reads.
        "partialFingerprints": {"primaryLocationLineHash": finding.key},
        "suppressions": [suppression] if finding.acknowledged else [],
    }


def _place(item: Item) -> Json:
    """GitHub wants a file for every result, so one that has none stands at the top of the repository."""
    if not item.location:
        return {"artifactLocation": {"uri": "."}}
    file, line, _ = item.location
    uri = file.as_uri() if file.is_absolute() else quote(os.fsencode(file.as_posix()))
    return {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}


def _message(text: str) -> Json:
    """In SARIF a single brace starts a placeholder, and `[text](target)` is a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
