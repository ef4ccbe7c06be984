"""The queues that Sidekiq's workers read."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path as File

from jobcompat.contracts.documents import Node
from jobcompat.extract.model import Definition, Remark, Unknown
from jobcompat.extract.ruby.analysis.values import Array, as_array
from jobcompat.extract.ruby.configuration import queues_in
from jobcompat.extract.ruby.documents import value_of
from jobcompat.extract.ruby.files import command_lines
from jobcompat.extract.ruby.framework import RubyFramework

_COMMAND = re.compile(r"(?:exec |bin/|: +)sidekiq(?:swarm)?(?: |$)(.*)")
_QUEUE = re.compile(r"""(?:^| )(?:-q|--queue)[ =]["']?([^\s,"']+)""")


def stated(framework: RubyFramework, key: str) -> dict[File, Node]:
    """By each file of configuration. Production's own value takes the place of the general one."""
    return {
        section.file: section.entries[key]
        for section in sorted(framework.sections, key=lambda each: len(each.keys))
        if "sidekiq" in section.file.as_posix().rpartition("config/")[2] and key in section.entries
        if section.keys in ((), ("production",))
    }


class Workers:
    def __init__(self, framework: RubyFramework) -> None:
        self._framework = framework

    @cached_property
    def queues(self) -> frozenset[str | Unknown]:
        """Empty where the source lists none."""
        lines = command_lines(self._framework.program.folder)
        commands = [_QUEUE.findall(found[1]) for line in lines if (found := _COMMAND.search(line))]
        named = [
            Unknown(each) if "$" in each or "<%" in each else each for names in commands for each in names
        ]
        configured = self._configured() or (["default"] if named and not all(commands) else [])
        return frozenset([*named, *configured])

    def _configured(self) -> list[str | Unknown]:
        framework = self._framework
        lists = [value_of(each) for each in stated(framework, "queues").values()]
        for call in framework.program.assignments_to("queues"):
            lists += framework.deployment.at(call.parts[-1]) if b"Sidekiq" in call.file.code else []
        listed = (each for value in lists for each in as_array(value).members)
        # A queue may come with its weight: `[name, 2]`, or `"name,2"`.
        names = queues_in(
            [v for each in listed for v in (each.members[:1] if isinstance(each, Array) else [each])]
        )
        return [each.partition(",")[0] if isinstance(each, str) else each for each in names]

    def serving(self, definition: Definition) -> Definition:
        read, queue = self.queues, definition.queue
        is_known = bool(read) and all(isinstance(each, str) for each in (*read, queue))
        if is_known and queue not in read and definition.sites:
            message = (
                f'`{definition.id}` goes to the queue "{queue}", which Sidekiq\'s configuration does not list'
            )
            self._framework.remarks.append(Remark(definition.location, message))
        return replace(
            definition,
            is_queue_declared=queue in read,
            worker_queues=(read or frozenset(["default"])) - {queue},
            served_in=read,
        )
