"""Jobs, and the calls that send them, while they are still syntax and values."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Final, Literal, NamedTuple

from jobcompat.contracts.sources import Location
from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Array, Class, Hash, Instance, Opaque, Passed, Value

if TYPE_CHECKING:
    from jobcompat.extract.ruby.framework import RubyFramework

# The keyword under which a contract has what a job is given beside its arguments.
CONTEXT: Final = "with"
ANY_ARGUMENTS: Final = Passed(Array(rest=[Opaque()]))


class Sending(NamedTuple):
    """`target` is a class or its name. `method` is a pattern, for the jobs whose id has a method's name."""

    target: Value
    passed: Passed
    options: Hash = Hash()
    how: Literal["queued", "inline", "recurring", "stored"] = "queued"
    method: str = ""
    context: Value | None = None
    is_foreign: bool = False  # It does not go by way of the job's own framework, nor to the job's queue.


class Site(NamedTuple):
    """`calls` lead from the line that names the job to the one that sends it. A YAML file has none."""

    sending: Sending
    location: Location
    code: str
    calls: tuple[Node, ...] = ()
    schedule: str = ""
    constants: frozenset[Node] = frozenset()  # Those that were evaluated in order to find it.


@dataclass(eq=False)
class Job:
    """One that `is_optional` is a job only if something sends it, as a base class or a mailer's method."""

    id: str
    framework: "RubyFramework"
    cls: Namespace
    method: Method | None
    is_optional: bool = False
    alias: Node | None = None  # The line that gives the class this other name.
    sites: list[Site] = field(default_factory=list)
    runs_inline: bool = False
    has_other_callers: bool = False

    @property
    def method_in_id(self) -> str:
        """`welcome` for `Mailer#welcome`, and `.sync` for the class's own `User.sync`."""
        return re.sub(r"^[^#.]*#?", "", self.id)

    @property
    def receiver(self) -> Value:
        """What a worker calls its method on."""
        return Class(self.cls) if self.method_in_id.startswith(".") else Instance(self.cls)

    @property
    def name(self) -> str:
        return self.method_in_id.removeprefix(".") or self.id.rpartition("::")[2]
