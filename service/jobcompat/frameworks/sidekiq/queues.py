"""The queues that Sidekiq's workers read."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path as File

from jobcompat.contracts.documents import Node
from jobcompat.extract.model import Definition, Remark, Unknown
from jobcompat.extract.ruby.analysis.values import Array, Values, members
from jobcompat.extract.ruby.configuration import gaps_in, queues_in
from jobcompat.extract.ruby.files import command_lines
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.outcomes import Outcomes
from jobcompat.extract.ruby.setting_files import under

_COMMAND = re.compile(r"(?:exec |bin/|: +)sidekiq(?:swarm)?(?: |$)(.*)")
_QUEUE = re.compile(r"""(?:^| )(?:-q|--queue)[ =]["']?([^\s,"']+)""")


def stated(framework: RubyFramework, key: str) -> dict[File, Node]:
    """By each file of configuration. Production's own value takes the place of the general one."""
    return {
        section.file: section.entries[key]
        for section in sorted(framework.sections, key=lambda each: len(each.keys))
        if _is_sidekiqs(section.file) and key in section.entries
        if section.keys in ((), ("production",))
    }


def _is_sidekiqs(file: File) -> bool:
    return "sidekiq" in file.as_posix().rpartition("config/")[2]


def _first(array: Array) -> Values:
    return array.items[0] if array.items else array.rest[:1]


class Workers:
    def __init__(self, framework: RubyFramework) -> None:
        self._framework = framework

    @cached_property
    def queues(self) -> frozenset[str | Unknown]:
        """Empty where the source lists none."""
        return frozenset(self._read.values)

    @cached_property
    def _read(self) -> Outcomes[str | Unknown]:
        lines = command_lines(self._framework.program.folder)
        commands = [_QUEUE.findall(found[1]) for line in lines if (found := _COMMAND.search(line))]
        named = [
            Unknown(each) if "$" in each or "<%" in each else each for names in commands for each in names
        ]
        unlisted = ["default"] if named and not all(commands) else []
        return self._framework.deployment.outcomes(lambda: [*named, *(self._configured() or unlisted)])

    def _configured(self) -> list[str | Unknown]:
        deployment = self._framework.deployment
        lists = [each for file in deployment.files.paths if _is_sidekiqs(file) for each in self._in(file)]
        for call in deployment.program.assignments_to("queues"):
            lists += deployment.at(call.parts[-1]) if b"Sidekiq" in call.file.code else []
        # A queue may come with its weight: `[name, 2]`, or `"name,2"`.
        names = [v for each in members(lists) for v in (_first(each) if isinstance(each, Array) else [each])]
        found = queues_in(deployment, names)
        return [each.partition(",")[0] if isinstance(each, str) else each for each in found]

    def _in(self, file: File) -> Values:
        """Production's own list takes the place of the general one."""
        documents = self._framework.deployment.files.documents(file)
        lists = (under([each], "production", "queues") or under([each], "queues") for each in documents)
        return [value for each in lists for value in each]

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
            stand_ins=definition.stand_ins | gaps_in(self._read, {queue, *definition.other_queues}),
        )
