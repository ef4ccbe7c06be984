import textwrap

import pytest

from jobcompat.checks import offline
from jobcompat.checks.functions import index_in, jobs_in
from jobcompat.contracts.parser import parse_contracts
from jobcompat.loading.release import extraction
from marked_edits import NEW, OLD, side_of

IMPORTS = """\
import dataclasses, datetime, enum, os, uuid
from functools import partial
from typing import *
import celery, dramatiq
from celery import Celery, chain, chord, group, shared_task, signature
from pydantic import BaseModel, ConfigDict, Field
app = Celery()
"""


class App:
    """One release. `tasks` is shop/tasks.py, and the files below shop/ get the usual imports."""

    def __init__(self, folder, tasks, settings, files):
        self.folder = folder
        files = {"shop/__init__.py": None, "shop/tasks.py": tasks} | files
        if settings:
            files["pyproject.toml"] = "[tool.jobcompat]\n" + textwrap.dedent(settings)
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            imports = IMPORTS if text and name.startswith("shop/") else ""
            (folder / name).write_text(imports + textwrap.dedent(text or ""), encoding="utf-8")
        found = extraction(folder)
        self.contracts, self.remarks = parse_contracts(found.contracts), found.remarks
        self.jobs = {contract.id: contract for contract in jobs_in(self.contracts)}
        self.index = index_in(self.contracts)

    def schema(self, name):
        (contract,) = (contract for contract in self.contracts if contract.name == name)
        return (contract.input or contract.reads[0]).schema

    def calls(self, name):
        """Each as its count of positional arguments and its keywords, and `?` where there may be others."""
        schema = self.schema(name)
        counted = ((call["args"], call.get("kwargs", ())) for call in schema.get("calls", ()))
        calls = {
            " ".join([str(args if isinstance(args, int) else len(args)), *names]) for args, names in counted
        }
        return calls | ({"?"} if schema.get("otherCalls") or not calls else set())

    def findings_after(self, previous, rollout="mixed"):
        report = offline.compare(previous.contracts, self.contracts, rollout)
        return [finding for job in report.jobs for finding in job.findings]

    def refused_after(self, previous):
        report = offline.compare(previous.contracts, self.contracts)
        return {job.id for job in report.jobs if any(each.blocks for each in job.findings)}

    def errors_after(self, previous, rollout="mixed"):
        return {each.code for each in self.findings_after(previous, rollout) if each.severity == "error"}


@pytest.fixture
def app(tmp_path_factory):
    return lambda tasks="", settings="", **files: App(tmp_path_factory.mktemp("app"), tasks, settings, files)


@pytest.fixture
def edit_errors(app):
    """The codes that refuse an edit which is marked `«old¦new»`."""

    def errors(source):
        old, new = (app(side_of(source, side)) for side in (OLD, NEW))
        return new.errors_after(old)

    return errors
