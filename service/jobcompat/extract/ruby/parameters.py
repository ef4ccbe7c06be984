"""A job's parameters, each with what the job reads of it and what its callers pass."""

from collections.abc import Iterator
from dataclasses import replace

from jobcompat.contracts.sources import Location
from jobcompat.extract.model import Arguments, EnqueueSite, Parameter
from jobcompat.extract.ruby.analysis.spellings import spelled
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Frame, Values
from jobcompat.extract.ruby.analysis.variables import Declared, is_parameter
from jobcompat.extract.ruby.body.reads import NOT_NIL, Names, Reads, SentKeys
from jobcompat.extract.ruby.body.tracer import Tracer
from jobcompat.extract.ruby.body.views import View
from jobcompat.extract.ruby.jobs import CONTEXT, Job
from jobcompat.extract.ruby.records import table_of_id, with_foreign_key
from jobcompat.extract.ruby.sent import OR_NIL, holds_nil
from jobcompat.extract.ruby.signatures import Takers
from jobcompat.formats.call.outline import ANY_CASE, Outline
from jobcompat.values import MISSING, Json


class Parameters:
    """`own` are the calls with which the job sends itself."""

    def __init__(
        self, job: Job, takers: Takers, sites: list[EnqueueSite], own: set[tuple[Node, ...]]
    ) -> None:
        self._job, self._takers, self._framework = job, takers, job.framework
        self._calls = [call for site in sites for call in site.calls]
        self._keys = _keys_in(self._calls)
        self._resends = {call for calls in own for call in calls}
        self._run = job.framework.code_run(job)
        self._passed = [site.sending.passed for site in job.sites if site.calls not in own]

    def declared(self) -> list[Parameter]:
        takers = self._takers.found or []
        reads = [Reads() for _ in takers]
        self._read_by_hooks([each.declared for each in takers], reads)
        # No default fills the list that a hook gets, and one that is nil helps no body that fails on it.
        needed = [each.need.is_sure for each in reads]
        found: list[Parameter] = []
        for index, (taker, read) in enumerate(zip(takers, reads, strict=True)):
            parameter = self._takers.parameter(taker, {each.name for each in found})
            if taker.declared.kind != "rest":
                self._tracer().parameter(taker.declared, self._view(read, taker.frame))
            found.append(self._described(parameter, index, read))
        for index, (parameter, read) in enumerate(zip(found, reads, strict=True)):
            fails = read.use.is_sure or (read.may_fail_on_nil and self._is_always_given(index, found))
            needed[index] |= parameter.default is None and fails
        count = sum(each.declared.is_positional for each in takers)
        return [
            replace(each, default=MISSING) if needed[index] or any(needed[index:count]) else each
            for index, each in enumerate(found)
        ]

    def _is_always_given(self, index: int, parameters: list[Parameter]) -> bool:
        """Then no condition is there to spare a job without it, unless for a kind that is not sent."""
        cases = {case for each in parameters for case in Outline.of(each.uses).cases}
        sent = (Outline.of(each) for call in self._calls for each in (*call.args, *call.kwargs.values()))
        if not self._calls or cases.difference([ANY_CASE], *(each.texts or () for each in sent)):
            return False
        if parameters[index].kind == "keyword-only":
            return all(parameters[index].name in call.kwargs for call in self._calls)
        return all(index < len(call.args) for call in self._calls)

    def context(self, location: Location, nodes: list[Node]) -> Parameter:
        reads = Reads()
        for node in nodes:
            self._follow(node, reads)
        uses = reads.schema(self._keys)
        parameter = Parameter(CONTEXT, location, "keyword-only", uses=uses)
        return parameter if "required" in uses else replace(parameter, default={})

    def _read_by_hooks(self, declared: list[Declared], reads: list[Reads]) -> None:
        count = sum(each.is_positional for each in declared)
        keywords: dict[Names, Reads] = {
            (d.name,): each for d, each in zip(declared, reads, strict=True) if d.kind == "keyword"
        }
        arguments = Reads(places=reads[:count])
        if declared[count:] and declared[count].kind != "rest":
            arguments.places.append(Reads(keywords) if keywords else reads[count])
        for node, key in self._framework.hook_reads(self._job):
            self._follow(node, Reads({(key,): arguments}) if key else arguments)

    def _described(self, parameter: Parameter, index: int, reads: Reads) -> Parameter:
        program, is_positional = self._framework.program, parameter.kind == "positional-only"
        values: Values = []
        schemas: list[Json] = []
        if is_positional:
            values = [v for each in self._passed for item in each.positional.items[index:][:1] for v in item]
            schemas = [each for call in self._calls for each in call.args[index:][:1]]
        elif parameter.kind == "keyword-only":
            values = [v for each in self._passed if each.keywords for v in each.keywords.get(parameter.name)]
            schemas = [call.kwargs.get(parameter.name, {}) for call in self._calls]
        reads.sent_tables = {table for each in values if (table := table_of_id(each, program))}
        passed = {with_foreign_key(spelled(each), program) for each in values if is_positional}
        parameter = replace(parameter, uses=reads.schema(self._keys), passed=tuple(sorted(passed)))
        return parameter if parameter.kind.startswith("var-") else _about_nil(parameter, reads, schemas)

    def _follow(self, node: Node, reads: Reads) -> None:
        """`node` gives the value, or is the parameter of a block that gets it."""
        frame = self._framework.evaluator.frame_at(node)
        view = self._view(reads, replace(frame, selves=[self._framework.self_at(self._job, node)]))
        if is_parameter(node):
            self._tracer().variable(node, view)
        else:
            self._tracer().follow(node, view)

    def _tracer(self) -> Tracer:
        return Tracer(self._framework.evaluator, self._resends, self._run)

    def _view(self, reads: Reads, frame: Frame) -> View:
        return View(reads, self._framework.encoding, frame)


def _about_nil(parameter: Parameter, reads: Reads, sent: list[Json]) -> Parameter:
    """Types are compared only where both releases have one: here, where one sends nil and one fails on it.

    A release that does both is at fault by itself, which `uses` shows, so that the fix is not refused.
    """
    if not any(map(holds_nil, sent)):
        return replace(parameter, type={"not": {"type": "null"}}) if reads.may_fail_on_nil else parameter
    if reads.use.is_sure:
        return replace(parameter, uses={"type": NOT_NIL} | parameter.uses)
    return replace(parameter, type=OR_NIL)


def open_parameters(location: Location) -> Iterator[Parameter]:
    yield Parameter("args", location, "var-positional")
    yield Parameter("kwargs", location, "var-keyword")


def _keys_in(calls: list[Arguments]) -> SentKeys:
    """At any depth."""
    todo = [Outline.of(each) for call in calls for each in (*call.args, *call.kwargs.values())]
    found: SentKeys = {}
    for outline in todo:
        found |= {key: found.get(key) or holds_nil(each.schema) for key, each in outline.keys.items()}
        todo += outline.parts.values()
    return found
