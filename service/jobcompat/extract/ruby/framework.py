"""What a framework in Ruby tells the reader."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from jobcompat.extract.model import Definition, Remark
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Hash, Result, Value
from jobcompat.extract.ruby.analysis.variables import Declared
from jobcompat.extract.ruby.body.conditions import CodeRun
from jobcompat.extract.ruby.deployment import Deployment
from jobcompat.extract.ruby.documents import Section
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.extract.ruby.jobs import Job, Sending, Site


class MessageRead(NamedTuple):
    """`node` gives a job's whole message. The paths lead to its `context`, and to its arguments.

    Those follow `skipped` other members of their list.
    """

    node: Node
    path: tuple[str | int, ...]
    context_path: tuple[str | int, ...] = ()
    skipped: int = 0


class Lambda(NamedTuple):
    """Code that a worker may call with a job's arguments. One that `is_strict` fails on too few or many."""

    parameters: list[Declared]
    is_sure: bool = False
    is_strict: bool = False
    gets_json: bool = False  # It is known to get the arguments as they are stored, and so no keywords.

    @property
    def keywords(self) -> list[Declared]:
        return [each for each in self.parameters if each.kind.startswith("keyword")]


class RubyFramework:
    name: ClassVar[str]
    marks: ClassVar[str]  # A pattern. An app that has such jobs has it in some file.
    verbs: ClassVar[tuple[str, ...]]  # The methods whose calls may send or run a job.
    signs: ClassVar[str]  # A pattern for the lines that may bring a job, a call or a setting.
    encoding: ClassVar[Encoding]
    calls_from_outside: ClassVar[bool] = False  # Then `perform` must be public.
    runs_plain_methods: ClassVar[bool] = False  # Its jobs are methods that the app also calls by itself.
    makes_the_object: ClassVar[bool] = True
    serializer: ClassVar[str] = "json"
    extensions: ClassVar[tuple[type["RubyFramework"], ...]] = ()  # For its jobs of other kinds.

    def __init__(self, evaluator: Evaluator, sections: list[Section], remarks: list[Remark]) -> None:
        self.evaluator, self.program = evaluator, evaluator.program
        self.sections, self.remarks = sections, remarks
        self.deployment = Deployment(self.program)

    def jobs(self) -> Iterator[Job]:
        raise NotImplementedError

    def job_out_of_sight(self, id: str, cls: Namespace) -> Job | None:
        """For a method that is sent, and that a gem may give the class."""
        return None

    def sendings(self, invoked: Result) -> Iterator[Sending]:
        """For a call of one of its verbs, which is no method of the app's."""
        raise NotImplementedError

    def schedules(self) -> Iterator[Site]:
        """They may name a job of any framework."""
        return iter(())

    def context_reads(self, job: Job) -> list[Node]:
        """The expressions that give a job the `context` of its sending."""
        return []

    def code_run(self, job: Job) -> CodeRun | None:
        """Where more shares a job's instance variables than its methods, as a mail's views do."""
        return None

    def hook_reads(self, job: Job) -> list[tuple[Node, str]]:
        """Where its hooks get the list of its arguments: as it is, or in a hash under this key."""
        return []

    def middleware_reads(self, job: Job) -> list[MessageRead]:
        """Those of the code that runs around all jobs."""
        return []

    def lambdas(self, job: Job) -> list[Lambda]:
        """Those that its class gives to macros."""
        return []

    def code_around(self, job: Job) -> list[Node]:
        """The methods and blocks that must pass the job on for it to run."""
        return []

    def self_at(self, job: Job, node: Node) -> Value:
        """In code that runs for the job, as that of a hook."""
        return job.receiver

    def retries_inline_runs(self, job: Job) -> bool:
        """Whether a run on the spot that fails puts the job on the queue."""
        return False

    def amended(self, job: Job, definition: Definition) -> Definition:
        """With its queues, its retries and its stand-ins."""
        raise NotImplementedError

    def assumes_retries(self, deciding: list[Node]) -> bool:
        """For where this code does not show whether jobs are tried again."""
        is_assumed = self.program.folder.settings.assume_retries
        message = "this does not show whether jobs are retried, so a new task may not come with its calls"
        for node in [] if is_assumed else deciding[-1:]:
            self.remarks.append(Remark(self.program.location(node), message, "assume-retries = true"))
        return is_assumed

    def job_of(self, cls: Namespace) -> Job:
        """A job that can be interrupted takes its arguments in `build_enumerator`."""
        method = cls.method("perform") or cls.method("build_enumerator")
        is_a_base = len(self.program.heirs(cls)) > 1 or not (method or _has_errors(cls))
        return Job(cls.name, self, cls, method, is_optional=is_a_base)


def without_options(evaluator: Evaluator, value: Value) -> tuple[Value, Hash]:
    """The `Job` of `Job.set(options)`, and the options."""
    options = Hash()
    while isinstance(value, Result) and value.name == "set":
        given = [each for passed in evaluator.passed_to(value) for each in passed.at(0)]
        inner = Hash()
        for each in given:
            inner = inner.merged(each, is_sure=len(given) == 1)
        value, options = value.receiver, inner.merged(options)
    return value, options


def descends_from_a_library(cls: Namespace, ending: str) -> bool:
    """Whether it has `perform`, and the base class that is out of sight has such a name."""
    root = cls.lineage[-1]
    return not root.bodies and root.name.endswith(ending) and cls.method("perform") is not None


def _has_errors(cls: Namespace) -> bool:
    return any(body.has_error for body in cls.bodies)
