"""From a folder of Python to its jobs: first the tasks, then the lines that enqueue them."""

import ast
import os
from collections.abc import Sequence
from pathlib import Path as File
from typing import NamedTuple

from jobcompat.errors import InvalidInput
from jobcompat.extract.config import ProjectConfig, settings_file
from jobcompat.extract.language import Folder, Found, Reader
from jobcompat.extract.model import Definition, Footprint, Remark
from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.names import is_named
from jobcompat.extract.python.analysis.project import Project, Vocabulary
from jobcompat.extract.python.arguments import WRITTEN_AS
from jobcompat.extract.python.cache import SourceCache
from jobcompat.extract.python.changes import parts_of, signs_of
from jobcompat.extract.python.choices import with_choices
from jobcompat.extract.python.definitions import find_tasks
from jobcompat.extract.python.enqueue_sites import find_enqueue_sites
from jobcompat.extract.python.files import module_names, python_files
from jobcompat.extract.python.framework import Frameworks, PythonFramework
from jobcompat.extract.python.missing_tasks import is_surely_missing, open_function
from jobcompat.extract.python.pickles.contents import contents_of
from jobcompat.extract.python.pickles.loadable import loadable
from jobcompat.extract.python.pickles.schemas import Held
from jobcompat.extract.python.results.contract import with_result
from jobcompat.extract.python.task_model import definition_of
from jobcompat.extract.python.tasks import Task


class Reading(NamedTuple):
    """The tasks with their calls, still as syntax trees."""

    project: Project
    frameworks: list[PythonFramework]
    tasks: list[Task]
    remarks: list[Remark]

    def definitions(self) -> list[Definition]:
        by_id: dict[str, list[Task]] = {}
        for task in self.tasks:
            by_id.setdefault(task.id, []).append(task)
        jobs = [with_result(alike[0].amended(definition_of(alike)), alike[0]) for alike in by_id.values()]
        return with_choices(jobs, self.project)


class PythonReader(Reader):
    endings = (".py",)

    def __init__(self, frameworks: Frameworks) -> None:
        super().__init__(frameworks)
        self._kept = SourceCache()

    def shows_in(self, folder: Folder) -> bool:
        texts = python_files(folder, self._kept).values()
        is_described = bool(texts and (folder.settings.decorators or folder.settings.wrappers))
        return is_described or any(framework.shows_in(texts) for framework in self.frameworks)

    def read(self, folder: Folder) -> Found:
        reading = read_python(folder, self.frameworks, self._kept)
        functions = (task for each in reading.frameworks for task in _functions(each, reading.tasks))
        jobs, footprint = reading.definitions(), reading.project.footprint
        # What only those functions rest on is no reason to read a commit.
        reading.project.footprint = Footprint()
        others = [definition_of([task]) for task in functions]
        takes_pickles = any("pickle" in name.lower() for job in (*jobs, *others) for name in job.accepts)
        classes = loadable(reading.project, jobs) if takes_pickles else None
        return Found(jobs, reading.remarks, footprint, others, classes)

    def parts(self, name: str, data: bytes) -> dict[str, list[str]] | None:
        return parts_of(data)

    def signs(self, settings: ProjectConfig, jobs: Sequence[Definition]) -> list[str]:
        return signs_of(self.frameworks, settings, jobs)


READER = PythonReader


def read_python(folder: Folder, known: Frameworks, kept: SourceCache) -> Reading:
    settings, tree, texts = folder.settings, folder.tree, python_files(folder, kept)
    roots = [File(os.path.normpath(folder.home / root)) for root in settings.roots]
    stated = _stated_frameworks(settings, known, tree.shown(settings_file(folder.home, tree)))
    used = [each for each in known if each.name in stated or each.shows_in(texts.values())] or known
    vocabulary = Vocabulary.joined([each.vocabulary for each in used])
    project = Project(
        texts, module_names(texts, folder.path, roots, tree), settings, tree, vocabulary, kept.modules
    )
    remarks: list[Remark] = []
    frameworks = [framework(project, remarks) for framework in used]
    tasks = find_tasks(project, frameworks, remarks)
    for task in tasks:
        _note_schedule(task, settings)
    tasks += _of_other_apps(project, tasks, settings_file(folder.home, tree))
    missing = find_enqueue_sites(project, frameworks, tasks, remarks)
    for framework in frameworks:
        _find_workers(framework, [task for task in tasks if task.framework == framework.name])
    _find_what_is_pickled(tasks)
    if not any(remark.hides_tasks for remark in remarks):
        tasks += [task for task in missing if _has_no_worker(task, project, frameworks, tasks)]
    for module in project.modules:
        module.check()
    return Reading(project, frameworks, tasks, remarks)


def _note_schedule(task: Task, settings: ProjectConfig) -> None:
    """A decorator that is followed through the source needs no `framework` beside its `schedule`."""
    for name, setting in settings.decorators.items():
        for use in task.function.decorator_list if setting.schedule and not setting.framework else ():
            if isinstance(use, ast.Call) and is_named(use.func, name):
                given = argument(use, setting.schedule)
                if given and evaluated(given):
                    task.options = task.options | {"periodic": True}


def _find_workers(framework: PythonFramework, tasks: list[Task]) -> None:
    if tasks:
        framework.find_reach(tasks)
        framework.find_labels(tasks)
        framework.results(tasks).find()
        queues = frozenset(framework.worker_queues())
        _find_the_guard(framework, tasks)
        for task in tasks:
            task.worker_queues = queues - {task.queue}
            task.only_named_queues = framework.only_named_queues


def _find_what_is_pickled(tasks: list[Task]) -> None:
    """A function that is a task has a contract of its own."""
    own = {Held(task.function, "function") for task in tasks}
    for task in (each for each in tasks if each.pickles):
        calls = (call for site in task.sites for call in site.calls)
        given = (each.get(WRITTEN_AS) for call in calls for each in (*call.args, *call.kwargs.values()))
        task.pickled = (task.pickled | contents_of(dict.fromkeys(filter(None, given)))) - own


def _functions(framework: PythonFramework, tasks: list[Task]) -> list[Task]:
    if functions := list(framework.other_functions(tasks)):
        _find_the_guard(framework, functions)
    return functions


def _find_the_guard(framework: PythonFramework, tasks: list[Task]) -> None:
    framework.limit_the_guard(tasks)
    is_guarded = framework.is_guarded(tasks)
    for task in tasks:
        task.is_guarded = is_guarded and task.can_be_guarded


def _has_no_worker(
    task: Task, project: Project, frameworks: list[PythonFramework], found: list[Task]
) -> bool:
    # The app's own wrapper may send through any framework that has tasks.
    names = {task.framework} if task.framework else {each.framework for each in found}
    is_unsure = any(framework.may_have(task.id) for framework in frameworks if framework.name in names)
    return not is_unsure and is_surely_missing(task, project, found)


def _stated_frameworks(settings: ProjectConfig, known: Frameworks, file: str) -> set[str]:
    names = [framework.name for framework in known]
    for name, decorator in settings.decorators.items():
        if decorator.framework not in (None, *names):
            raise InvalidInput(
                f'{file}: tool.jobcompat.decorators."{name}".framework: '
                f"`{decorator.framework}` is not one of {', '.join(names)}"
            )
    return {decorator.framework for decorator in settings.decorators.values() if decorator.framework}


def _of_other_apps(project: Project, tasks: list[Task], file: File) -> list[Task]:
    """A job that only the settings know takes any call, through any framework."""
    known = {name for task in tasks for name in (task.id, task.path)}
    return [
        Task(framework=None, function=open_function(project, file), id=id, is_named=True)
        for id, overlay in project.settings.jobs.items()
        if overlay.worker_app and id not in known
    ]
