"""The queues that Sidekiq's workers read."""

from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path as File

from jobcompat.contracts.documents import Node
from jobcompat.extract.model import Definition, Remark, Unknown
from jobcompat.extract.ruby.analysis.values import Array, Hash, Values, members
from jobcompat.extract.ruby.commands import commands_of, is_computed, may_have_other_flags, values_of
from jobcompat.extract.ruby.configuration import gaps_in, queues_in
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.outcomes import Outcomes
from jobcompat.extract.ruby.setting_files import under

_PROGRAM = "sidekiq(?:swarm)?"
_USUAL_FILES = ["config/sidekiq.yml", "config/sidekiq.yml.erb"]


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


def _named_by(command: list[str]) -> list[str | Unknown]:
    names = (each.partition(",")[0] for each in values_of(command, "-q", "--queue"))
    return [Unknown(each) if is_computed(each) else each for each in names]


class Workers:
    def __init__(self, framework: RubyFramework) -> None:
        self._framework = framework

    @cached_property
    def queues(self) -> frozenset[str | Unknown]:
        """Empty where the source lists none."""
        return frozenset(self._read.values)

    @cached_property
    def _read(self) -> Outcomes[str | Unknown]:
        return self._framework.deployment.outcomes(self._of_all_processes)

    @cached_property
    def _listed(self) -> list[str | Unknown]:
        """Also in a file that no command in sight loads, since one that is out of sight may."""
        return self._framework.deployment.outcomes(lambda: list(chain(*self._lists(self._files)))).values

    @cached_property
    def _files(self) -> list[File]:
        return list(filter(_is_sidekiqs, self._framework.deployment.files.paths))

    def _of_all_processes(self) -> list[str | Unknown]:
        """The queues that a command names take the place of its file's. Capsules have theirs besides."""
        commands = commands_of(self._framework.deployment, _PROGRAM)
        processes = [(_named_by(each), self._loaded_by(each)) for each in commands] or [([], self._files)]
        if not any(named for named, _ in processes) and not any(self._lists(self._files)):
            return []
        found: list[str | Unknown] = []
        for named, files in processes:
            own, of_capsules = self._lists(files)
            found += [*(named or own or ["default"]), *of_capsules]
        return found

    def _loaded_by(self, command: list[str]) -> list[File]:
        """Any of them, where the command does not show which."""
        paths = values_of(command, "-C", "--config")
        if not paths and may_have_other_flags(command):
            return self._files
        every = self._framework.deployment.files.paths
        ends = [f"/{each.rpartition('config/')[2]}" for each in paths] or _USUAL_FILES
        found = [each for each in every if each.as_posix().endswith(tuple(ends))]
        return found or (self._files if paths else [])

    def _lists(self, files: list[File]) -> tuple[list[str | Unknown], list[str | Unknown]]:
        """Those of a process that loads these files, and those of its capsules."""
        own = [each for file in files for each in self._in(file, "queues")]
        capsules = (each for file in files for each in self._in(file, "capsules") if isinstance(each, Hash))
        more = [
            v for each in capsules for entry in each.entries.values() for v in under(entry.values, "queues")
        ]
        for call in self._framework.program.assignments_to("queues"):
            if b"Sidekiq" in call.file.code:
                is_a_capsules = any(each.name == "capsule" for each in call.outwards())
                (more if is_a_capsules else own).extend(self._framework.deployment.at(call.parts[-1]))
        return self._names(own), self._names(more)

    def _names(self, lists: Values) -> list[str | Unknown]:
        """A queue may come with its weight: `[name, 2]`, or `"name,2"`."""
        names = [v for each in members(lists) for v in (_first(each) if isinstance(each, Array) else [each])]
        found = queues_in(self._framework.deployment, names)
        return [each.partition(",")[0] if isinstance(each, str) else each for each in found]

    def _in(self, file: File, key: str) -> Values:
        """Production's own value takes the place of the general one."""
        documents = self._framework.deployment.files.documents(file)
        found = (under([each], "production", key) or under([each], key) for each in documents)
        return [value for each in found for value in each]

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
            is_queue_declared=queue in (read or ["default"]) or queue in self._listed,
            worker_queues=(read or frozenset(["default"])) - {queue},
            served_in=read,
            stand_ins=definition.stand_ins | gaps_in(self._read, {queue, *definition.other_queues}),
        )
