"""Frameworks that have no reader of source, and how their jobs look. Delete an entry when it gets one."""

import re
from typing import Final, NamedTuple

from jobcompat.frameworks import base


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
PYTHON: Final = Language(
    base.PYTHON.suffixes, rf"""(#.*|"{{3}}(?s:.*?)"{{3}}|'{{3}}(?s:.*?)'{{3}})|{_TEXT}"""
)
RUBY: Final = Language(
    base.RUBY.suffixes, rf"(#.*|^=begin(?s:.*?)^=end|<<[~-]'?(\w+)(?s:.*?)^[ \t]*\2$)|{_TEXT}"
)
SCRIPT: Final = Language(
    base.TYPESCRIPT.suffixes,
    rf"(//.*|/\*(?s:.*?)\*/|`[^`\n]*\n[^`]*`)|`[^`\n]*`|{_TEXT}",
)

# The rest of a class, up to the next one.
CLASS_BODY: Final = r"(?:(?!^[ \t]*class\s)(?s:.))*?"
CLASS: Final = r"^[ \t]*class\s+(?P<name>[\w:]+)"
_NAMED = r"""\s*(?:<[^()]*?>)?\(\s*["'`]?(?P<name>[\w.:/-]+)"""


def _imports(modules: str) -> str:
    return rf"^[ \t]*(?:from|import)[ \t]+(?:{modules})\b"


def _requires(package: str) -> str:
    return rf"""(?:from|require\(|import\()\s*["']{re.escape(package)}["']"""


def _including(module: str) -> str:
    return rf"^[ \t]*include[ (]+(?:::)?{module}\b"


UNREAD: Final = (
    UnreadFramework(
        "Django Q", PYTHON, ("django_q",), _imports(r"django_q\.tasks"), (rf"\basync_task{_NAMED}",)
    ),
    UnreadFramework("SAQ", PYTHON, ("saq",), _imports("saq"), (rf"""\.enqueue(?=\(\s*["']){_NAMED}""",)),
    UnreadFramework(
        "Resque",
        RUBY,
        ("Resque",),
        r"\bResque\.enqueue",
        (r"\bResque\.enqueue[( ]\s*(?P<name>[A-Z][\w:]*)", rf"{CLASS}{CLASS_BODY}^[ \t]*@queue\s*="),
    ),
    UnreadFramework(
        "Delayed Job",
        RUBY,
        ("Delayed::Job", "handle_asynchronously"),
        r"\bDelayed::Job\.enqueue|^[ \t]*handle_asynchronously\b",
        (r"(?:\bDelayed::Job\.enqueue|handle_asynchronously)[( ]\s*:?(?P<name>[\w:]+)",),
    ),
    UnreadFramework(
        "Shoryuken",
        RUBY,
        ("Shoryuken",),
        _including("Shoryuken::Worker"),
        (f"{CLASS}{CLASS_BODY}{_including('Shoryuken::Worker')}",),
        classes=True,
    ),
    UnreadFramework(
        "Que",
        RUBY,
        ("Que::Job",),
        r"<\s*(?:::)?Que::Job\b",
        (rf"{CLASS}\s*<\s*(?:::)?Que::Job\b",),
        classes=True,
    ),
    UnreadFramework(
        "Bull", SCRIPT, ("bull",), _requires("bull"), (rf"(?:new (?:Bull|Queue)|@Processor){_NAMED}",)
    ),
    UnreadFramework(
        "BullMQ Pro",
        SCRIPT,
        ("bullmq-pro",),
        _requires("@taskforcesh/bullmq-pro"),
        (rf"new (?:Queue|Worker)Pro{_NAMED}",),
    ),
    UnreadFramework(
        "GroupMQ",
        SCRIPT,
        ("groupmq",),
        _requires("groupmq"),
        (r"""\bnamespace:\s*["'`]?(?P<name>[\w.:/-]+)""",),
    ),
    UnreadFramework(
        "Graphile Worker", SCRIPT, ("graphile-worker",), _requires("graphile-worker"), (rf"\.addJob{_NAMED}",)
    ),
    UnreadFramework(
        "Temporal's TypeScript SDK", SCRIPT, ("@temporalio",), _requires("@temporalio/workflow"), ()
    ),
)
