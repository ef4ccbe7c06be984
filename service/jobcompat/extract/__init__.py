"""Contracts from the source of Celery and Dramatiq apps, which is read and never imported or run."""

import ast
import os
import re
from dataclasses import dataclass
from pathlib import Path as File

from msgspec.structs import replace

from jobcompat.contracts.sources import DISK, Location, Tree
from jobcompat.errors import InvalidInput
from jobcompat.extract.config import ProjectConfig, nearest
from jobcompat.extract.contracts import contract
from jobcompat.extract.python.analysis.project import Module, Project, location
from jobcompat.extract.python.definitions import find_tasks
from jobcompat.extract.python.enqueue_sites import find_callers
from jobcompat.extract.python.files import module_names, python_files
from jobcompat.extract.python.tasks import Remark, Task
from jobcompat.values import Json, suggestion


@dataclass(frozen=True)
class Extraction:
    """`contracts` are documents, as a file would hold them. `locations` go by job id."""

    contracts: list[dict[str, Json]]
    locations: dict[str, Location]
    remarks: list[Remark]
    settings: ProjectConfig | None


def extract(folder: File, tree: Tree = DISK, otherwise: ProjectConfig | None = None) -> Extraction:
    """Raises InvalidInput. A tree with no settings of its own is read as `otherwise` describes the code."""
    folder = File(os.path.abspath(folder))  # noqa: PTH100 (resolving a link would change the modules' names)
    if not folder.is_dir():
        raise InvalidInput(f"{tree.shown(folder)} is not a folder")
    stated, home = nearest(folder, tree)
    settings = stated or (replace(otherwise, jobs={}) if otherwise else ProjectConfig())
    texts = python_files(folder, settings, home, tree)
    roots = [File(os.path.normpath(home / root)) for root in settings.roots]
    project = Project(texts, module_names(texts, folder, roots, tree), settings, tree)
    remarks: list[Remark] = []
    tasks = find_tasks(project, remarks)
    tasks += _of_other_apps(project, tasks, home / "pyproject.toml")
    find_callers(project, tasks, remarks)
    for module in project.modules:
        module.check()
    return Extraction(
        [contract(task, settings) for task in tasks],
        {task.id: location(task.definition) for task in tasks},
        sorted(set(remarks)),
        stated,
    )


def has_a_framework(folder: File, tree: Tree = DISK) -> bool:
    """Whether there may be tasks below the folder. Other Python need not even parse."""
    folder = File(os.path.abspath(folder))  # noqa: PTH100
    stated, home = nearest(folder, tree)
    texts = python_files(folder, stated or ProjectConfig(), home, tree).values()
    return bool(stated) or any(re.search(r"celery|dramatiq|\.task\b|@actor\b", text) for text in texts)


def _of_other_apps(project: Project, tasks: list[Task], file: File) -> list[Task]:
    """A job that only the settings know takes any call."""
    known, made = {name for task in tasks for name in (task.id, task.path)}, []
    for id, overlay in project.settings.jobs.items():
        if id in known:
            continue
        if not overlay.worker_app:
            hint = suggestion(id, known) or ""
            raise InvalidInput(
                f"{project.tree.shown(file)}: `jobs` has `{id}`, which is the id of no task{hint}"
            )
        body = Module(project, file, "", "def job(*args, **kwargs): ...").scope.bindings["job"]
        function = body[0]
        assert isinstance(function, ast.FunctionDef)
        made.append(Task("celery", function, function, [], id, is_named=True))
    return made
