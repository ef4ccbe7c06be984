"""What jobcompat knows of a job framework."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Final, NamedTuple


class Language(NamedTuple):
    """`name` is that of its folder in `extract/`. No reader is imported for an app without such files."""

    name: str
    suffixes: tuple[str, ...]
    # Findings are written in Python's words. Each pair has a phrase of theirs, and this language's for it.
    phrases: tuple[tuple[str, str], ...] = ()


_IN_TYPESCRIPT = (
    ("with `.get` or `in`", "with `?` in its type and `??` where it is read"),
    ("with `.get`", "with `??`"),
    ("No task has this id", "No handler takes this task"),
    ("Use the id of a task, or keep a task under this one", "Give it a worker, or a branch for its name"),
    (
        "Have every worker of its queue load the task: list it, or import its module from one that they load",
        "Keep its worker",
    ),
    ("If their command line names the module", "If the worker is in code that is not in this folder"),
    ("[tool.jobcompat]", "jobcompat.toml"),
    ("keep the function", "keep its handler"),
    ("the function", "the handler"),
    ("parameter", "key"),
    ("dict", "object"),
)
PYTHON: Final = Language("python", (".py",))
RUBY: Final = Language("ruby", (".rb",))
TYPESCRIPT: Final = Language(
    "typescript", (".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx"), _IN_TYPESCRIPT
)
LANGUAGES: Final = (PYTHON, RUBY, TYPESCRIPT)


@dataclass(frozen=True)
class Framework:
    """`name` is also that of its folder. Its parts are slow to import, so each waits until asked for."""

    name: str
    title: str
    language: Language = PYTHON
    default_queue: str | None = None  # For a scan. A contract has the queue that `source.py` gives it.
    carries_calls: bool = True  # Its payloads are a function's arguments.
    queue_can_be_id: bool = False  # A contract may have its queue's name for an id.
    watch: float = 0  # For how many seconds a scan goes on reading, unless it is told.
    watch_to_retire: float = 0
    has_guard: bool = False  # jobcompat-guard has a module for it.
    on_error: str = ""  # What a worker does with a job whose function raises.
    on_unknown_id: str = ""
    options: tuple[str, ...] = ()  # Those of one job, which a user may give as arguments by mistake.
    giving_options: str = ""  # The call of a `{task}` that takes such an `{option}`.
    binding_option: str = ""  # With it, a function's first parameter gets the task itself.
    pinning: str = (
        ""  # The code that gives a task an `{id}`, or a `{name}` in its module, and where that goes.
    )
    method_pinning: str = ""  # For an id with a `#`, which is that of a method in Ruby.
    can_pin: bool = True  # False where no option gives an id, and `pinning` says what to do in its place.
    has_namespaces: bool = False  # Other code may put one before a task's name, with a colon.
    name_is_positional: bool = False  # A decorator also takes it by position, after any function.
    id_has_module: bool = False  # Even that of a task with a name.
    name_giver: str = ""  # The function that names a task, where no decorator does.
    options_class: str = ""  # In a task that is a class, the inner one that holds its options.
    class_name_option: str = "name"
    class_method: str = ""  # What workers run of such a task.
    step_is_a_chain: bool = False  # One step alone is sent as a chain is.
    replays: bool = False  # Workers run its code again from a history.
    caveat: str = ""  # What a user may take for checked, and is not.

    @property
    def has_patches(self) -> bool:
        """Whether `plan` may edit its jobs. No edit looks at what a replay of history needs."""
        return self.language is PYTHON and not self.replays

    def has(self, module: str) -> bool:
        return find_spec(f"{__package__}.{self.name}.{module}") is not None

    def part(self, module: str, name: str) -> Any:
        """`name` in that module of its folder, or None where the framework has no such part."""
        if not self.has(module):
            return None
        return getattr(import_module(f"{__package__}.{self.name}.{module}"), name)
