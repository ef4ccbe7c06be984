"""What a Python framework tells the reader of source. Each subclasses this in its folder's `source.py`."""

import ast
from collections.abc import Iterable, Sequence
from typing import ClassVar

from jobcompat.extract.config import Slot
from jobcompat.extract.model import Remark, Unknown
from jobcompat.extract.python.analysis.names import Value
from jobcompat.extract.python.analysis.project import Function, Project, Vocabulary
from jobcompat.extract.python.call_log import CallLog
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.results.search import Results
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.texts import Text
from jobcompat.extract.python.usage import Usage
from jobcompat.extract.python.wrappers import Names


class PythonFramework:
    """How tasks are defined. How they are enqueued is the matter of `usage`."""

    name: ClassVar[str]  # As in `framework = "…"` in the settings: that of its folder.
    # It is looked for only where some file has one of these patterns. Those that start with a word are fast.
    marks: ClassVar[tuple[str, ...]]
    vocabulary: ClassVar[Vocabulary]
    usage: ClassVar[type[Usage]]
    decorators: ClassVar[tuple[str, ...]] = ()  # The last word of each.
    senders: ClassVar[tuple[str, ...]] = ()  # Its functions and methods that are given a job, or its id.
    only_named_queues: ClassVar[bool] = False  # No command line can add a queue to those that a worker reads.
    # The option that each argument of a decorator sets. `name`, `queue` and `periodic` are everyone's.
    options: ClassVar[dict[Slot, str]] = {}

    def __init__(self, project: Project, remarks: list[Remark]) -> None:
        self.project, self.remarks = project, remarks
        self.bare = Maker(self.name, self.options)  # Its decorator, before that is given any option.

    @classmethod
    def shows_in(cls, texts: Iterable[Text]) -> bool:
        return any(text.has(mark) for text in texts for mark in cls.marks)

    def decorator_words(self) -> Sequence[str]:
        """With the names of the app's subclasses, where a decorator is a class."""
        return self.decorators

    def maker(self, node: ast.AST, value: Value) -> Maker | None:
        """The framework's decorator, if the expression `node` is one when it has this value."""
        return None

    def likely_maker(self, use: ast.AST, function: Function) -> Maker | Remark | None:
        """A second look at a decorator that no framework knew. A remark counts if none takes it now."""
        return None

    def task(self, function: Function, names: Names, maker: Maker) -> Task | None:
        """The task that its decorator makes. None, with a remark, if no worker could run it."""
        raise NotImplementedError

    def other_tasks(self) -> Iterable[Task]:
        """Those that no decorator makes, such as classes or the entries of a list."""
        return ()

    def aliases(self, tasks: list[Task]) -> Iterable[Task]:
        """The further ids that its workers have for these."""
        return ()

    def sent_tasks(self, tasks: list[Task]) -> Iterable[Task]:
        """Those that are tasks only because something enqueues them. `tasks` are all the others."""
        return ()

    def new_usage(self, log: CallLog) -> Usage:
        return self.usage(log, self.name)

    def other_functions(self, tasks: list[Task]) -> Iterable[Task]:
        """What its workers would run under an id that none of the app's `tasks` has."""
        return ()

    def find_reach(self, tasks: list[Task]) -> None:
        """Set `worker` on those of its tasks where the source shows whether workers load them."""

    def find_labels(self, tasks: list[Task]) -> None:
        """Set `labels` on its tasks, once their calls are known."""

    def results(self, tasks: list[Task]) -> Results:
        """How an app takes the results of their jobs."""
        return Results(self.project, [])

    def is_guarded(self, tasks: list[Task]) -> bool:
        """Whether its workers have jobcompat-guard."""
        return False

    def limit_the_guard(self, tasks: list[Task]) -> None:
        """Set `binds_late` or `can_be_guarded` on those for which a guard would do less, or nothing."""

    def worker_queues(self) -> Iterable[str | Unknown]:
        """The queues that its workers read, whichever tasks use them."""
        return ()

    def may_have(self, id: str) -> bool:
        """Whether its workers may have a task with this id, though none was found."""
        return False


Frameworks = Sequence[type[PythonFramework]]
