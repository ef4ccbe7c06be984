"""Frameworks that have no reader of source, and how their jobs look. Delete an entry when it gets one."""

import re
from typing import Final, NamedTuple


class Language(NamedTuple):
    """`prose` finds comments and long texts as its first group, and steps over other texts."""

    suffixes: tuple[str, ...]
    prose: str


class UnreadFramework(NamedTuple):
    """It is in use where a file has its `mark`. Each pattern of `jobs` has a group `name`.

    With `classes`, the jobs are also the classes that descend from those which are found.
    """

    title: str
    language: Language
    words: tuple[str, ...]  # A file with the mark has one of these.
    mark: str
    jobs: tuple[str, ...]
    classes: bool = False


_TEXT = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
PYTHON: Final = Language((".py",), rf"""(#.*|"{{3}}(?s:.*?)"{{3}}|'{{3}}(?s:.*?)'{{3}})|{_TEXT}""")
RUBY: Final = Language((".rb",), rf"(#.*|^=begin(?s:.*?)^=end|<<[~-]'?(\w+)(?s:.*?)^[ \t]*\2$)|{_TEXT}")
SCRIPT: Final = Language(
    (".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs"),
    rf"(//.*|/\*(?s:.*?)\*/|`[^`\n]*\n[^`]*`)|`[^`\n]*`|{_TEXT}",
)

# The rest of a class, up to the next one.
CLASS_BODY: Final = r"(?:(?!^[ \t]*class\s)(?s:.))*?"
CLASS: Final = r"^[ \t]*class\s+(?P<name>[\w:]+)"
_QUEUE = r"""\s*(?:<[^()]*?>)?\(\s*(?:\{\s*name:\s*)?["'`]?(?P<name>[\w.:/-]+)"""


def _imports(modules: str) -> str:
    return rf"^[ \t]*(?:from|import)[ \t]+(?:{modules})\b"


def _requires(*packages: str) -> str:
    return rf"""(?:from|require\(|import\()\s*["'](?:{"|".join(map(re.escape, packages))})["']"""


def _decorated(decorator: str) -> str:
    return rf"^[ \t]*@(?:{decorator})(?![\w.])(?s:.*?)^[ \t]*(?:async def|def|class) (?P<name>\w+)"


_RQ_FUNCTION = r"""\s*(?:f\s*=\s*)?["']?(?P<name>[A-Za-z_][\w.]*)["']?\s*[,)]"""
_RQ_JOBS = (
    _decorated(r"(?:django_rq\.|rq\.|decorators\.)?job"),
    rf"\.enqueue(?:_call)?\({_RQ_FUNCTION}",
    rf"\.enqueue_(?:in|at)\((?:[^(),]|\((?:[^()]|\([^()]*\))*\))+,{_RQ_FUNCTION}",
)

UNREAD: Final = (
    UnreadFramework("RQ", PYTHON, (" rq", "_rq"), _imports("rq|django_rq|flask_rq2?"), _RQ_JOBS),
    UnreadFramework("Taskiq", PYTHON, ("taskiq",), _imports(r"taskiq\w*"), (_decorated(r"[\w.]+\.task"),)),
    UnreadFramework(
        "Procrastinate", PYTHON, ("procrastinate",), _imports("procrastinate"), (_decorated(r"[\w.]+\.task"),)
    ),
    UnreadFramework(
        "Django's tasks",
        PYTHON,
        ("django.tasks", "django_tasks"),
        _imports(r"django[._]tasks"),
        (_decorated("task"),),
    ),
    UnreadFramework(
        "Temporal",
        PYTHON,
        ("temporalio",),
        _imports("temporalio"),
        (_decorated(r"(?:activity|workflow)\.defn"),),
    ),
    UnreadFramework(
        "Django Q", PYTHON, ("django_q",), _imports(r"django_q\.tasks"), (rf"\basync_task\({_RQ_FUNCTION}",)
    ),
    UnreadFramework(
        "Sidekiq",
        RUBY,
        ("Sidekiq",),
        r"^[ \t]*include[ (]+(?:::)?Sidekiq::(?:Job|Worker|IterableJob)\b",
        (rf"{CLASS}{CLASS_BODY}^[ \t]*include[ (]+(?:::)?Sidekiq::(?:Job|Worker|IterableJob)\b",),
        classes=True,
    ),
    UnreadFramework(
        "Active Job",
        RUBY,
        ("ActiveJob", "ApplicationJob"),
        r"<\s*(?:::)?(?:ActiveJob::Base|ApplicationJob)\b",
        (rf"{CLASS}\s*<\s*(?:::)?(?:ActiveJob::Base|ApplicationJob)\b",),
        classes=True,
    ),
    UnreadFramework(
        "BullMQ",
        SCRIPT,
        ("bullmq",),
        _requires("bullmq", "@nestjs/bullmq"),
        # A web worker is made from a URL or a path, and not from a queue's name.
        (rf"(?:new (?:Worker|Queue)|@Processor|@InjectQueue)(?!\(\s*(?:new |.?\.?/)){_QUEUE}",),
    ),
    UnreadFramework(
        "pg-boss",
        SCRIPT,
        ("pg-boss",),
        _requires("pg-boss"),
        (rf"(?:\.work|[bB]oss\.(?:send|sendAfter)){_QUEUE}",),
    ),
)
