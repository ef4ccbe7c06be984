"""A job's parameters, each with what the job reads of it and what its callers pass."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product

from jobcompat.contracts.sources import Location
from jobcompat.extract.model import EnqueueSite, Parameter
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.records import table_of_id, with_foreign_key
from jobcompat.extract.ruby.analysis.sorts import RECORD
from jobcompat.extract.ruby.analysis.spellings import spelled
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Frame, Literal, Symbol, Values
from jobcompat.extract.ruby.analysis.variables import Declared, is_parameter
from jobcompat.extract.ruby.body.conditions import STARTS, Certainty
from jobcompat.extract.ruby.body.lookups import defaulted
from jobcompat.extract.ruby.body.reads import NOT_NIL, Failure, Names, Reads
from jobcompat.extract.ruby.body.tracer import Tracer
from jobcompat.extract.ruby.body.views import View
from jobcompat.extract.ruby.body.work import Work
from jobcompat.extract.ruby.framework import Lambda
from jobcompat.extract.ruby.jobs import CONTEXT, Job
from jobcompat.extract.ruby.lambda_limits import LambdaLimits
from jobcompat.extract.ruby.sent import OR_NIL, holds_nil, keys_in
from jobcompat.extract.ruby.signatures import Taker, Takers, is_left_whole
from jobcompat.formats.call.outline import ANY_CASE, NOT_NONE_LATER, STAND_IN, Outline
from jobcompat.values import MISSING, Json

_UNSEEN = 10  # So many arguments are told apart in a `*args` of which no call is seen.


class Parameters:
    """`own` are the calls with which the job sends itself."""

    def __init__(
        self, job: Job, takers: Takers, sites: list[EnqueueSite], own: set[tuple[Node, ...]]
    ) -> None:
        self._job, self._takers, self._framework = job, takers, job.framework
        self._calls = [call for site in sites for call in site.calls]
        self._lengths = [
            len(call.args) + bool(call.kwargs.keys() - {CONTEXT} and not takers.have_keywords)
            for call in self._calls
        ]
        self._keys = keys_in(self._calls)
        self._keywords = {name for call in self._calls for name in call.kwargs}
        sent = [Outline.of(each) for call in self._calls for each in (*call.args, *call.kwargs.values())]
        self._texts = {text.removeprefix(":") for each in sent for text in each.texts or ()}
        listed = (value for each in sent for part in (each, *each.keys.values()) for value in part.listed)
        self._numbers = {value for value in listed if type(value) is int}
        self._resends = {call for calls in own for call in calls}
        self._lambdas = job.framework.lambdas(job)
        self._limits = LambdaLimits(job, self._lambdas)
        self._run = job.framework.code_run(job)
        self._passed = [site.sending.passed for site in job.sites if site.calls not in own]

    def declared(self) -> list[Parameter]:
        takers = [(each, Reads()) for each in self._takers.found or ()]
        count = sum(each.declared.is_positional for each, _ in takers)
        has_rest = any(each.declared.kind == "rest" for each, _ in takers)
        within = self._places_after(count) if has_rest else []
        places = [*(read for _, read in takers[:count]), *within]
        self._mark_the_ends(places)
        self._read_by_hooks(takers, within)
        self._read_by_iterations(places)
        is_full = any(each.is_from_the_end for each in places)
        # No default fills the list that a hook gets, and one that is nil helps no body that fails on it.
        hooks_need = {read: replace(read.need) for read in (*(read for _, read in takers), *within)}
        for (declared, frame), read in takers:
            if declared.kind != "rest":
                self._tracer().parameter(declared, self._view(read, frame))
            elif is_left_whole(declared):
                self._tracer().variable(declared.node, self._view(Reads(places=within), frame))
        keywords = {each.declared.name: read for each, read in takers if each.declared.kind == "keyword"}
        others = next((read for each, read in takers if each.declared.kind == "keywords"), None)
        for read, around in self._read_by_middleware(places, keywords, others):
            read.add_needs(around)
            hooks_need[read] = hooks_need[read].or_else(around.need)
            is_full |= around.is_from_the_end
        takers[count:count] = self._picked(takers[count][0], within) if within else []
        if self._are_all_calls_seen:
            # One more argument would take the place of the one that a hook counts from the end.
            most = 0 if is_full else self._limits.most_taken
            takers = [each for index, each in enumerate(takers) if index < most or not _is_spare(*each)]
            takers = [
                (taker, read)
                for index, (taker, read) in enumerate(takers)
                if self._limits.allow(index, taker.declared, taker.declared.name in self._keywords)
            ]
        _spare_other_kinds([read for _, read in takers])
        found: list[Parameter] = []
        for index, (taker, read) in enumerate(takers):
            parameter = self._takers.parameter(taker, {each.name for each in found})
            if read.is_empty_if_missing and parameter.default is None:
                parameter = replace(parameter, default={})
            found.append(self._described(parameter, index, read))
        needed = [
            self._fails_without(index, found, read, hooks_need[read])
            for index, (_, read) in enumerate(takers)
        ]
        count = sum(each.kind == "positional-only" for each in found)
        found = [
            replace(each, default=MISSING) if needed[index] or any(needed[index:count]) else each
            for index, each in enumerate(found)
        ]
        return [*found, *self._limits.never_passed()]

    def _places_after(self, count: int) -> list[Reads]:
        """For the arguments that `*args` gets."""
        return [Reads(is_handed_on=True) for _ in range(max(self._lengths, default=count + _UNSEEN) - count)]

    @property
    def _are_all_calls_seen(self) -> bool:
        is_vague = self._job.has_other_callers or any(call.more_args for call in self._calls)
        return bool(self._calls) and not is_vague

    def _mark_the_ends(self, places: list[Reads]) -> None:
        """Without calls, the options are taken to be the only argument."""
        for read in places[max(self._lengths) :] if self._are_all_calls_seen else ():
            read.is_sent = False
        # Keywords come as one more argument.
        lasts = [
            (length, Outline.of(call.args[-1]) if 0 < length == len(call.args) else None)
            for call, length in zip(self._calls, self._lengths, strict=True)
        ]
        hashes = {length for length, last in lasts if length and (last is None or last.keys)}
        unknown = {length for length, last in lasts if last and last.is_blank} if lasts else {1}
        for length, read in enumerate(places, 1):
            read.ends_a_call = length in (hashes or unknown)

    def _picked(self, rest: Taker, within: list[Reads]) -> list[tuple[Taker, Reads]]:
        """A parameter for each of them, up to the last that is read. Without calls, `last` has no place."""
        within = within if self._calls else within[:-1]
        end = max((end for end, each in enumerate(within, 1) if each.name or each.need.nodes), default=0)
        names = (each.name.strip("_") or f"_{place}" for place, each in enumerate(within[:end], 1))
        takers = (Taker(Declared("optional", name, rest.declared.node), rest.frame) for name in names)
        return list(zip(takers, within, strict=False))

    def _fails_without(
        self, index: int, parameters: list[Parameter], reads: Reads, in_hooks: Failure
    ) -> bool:
        """A condition spares no job where all calls pass it, unless one of a kind that is not sent."""
        parameter = parameters[index]
        if in_hooks.is_sure or (parameter.default is None and reads.use.is_sure):
            return True
        lacks_a_key = parameter.default == {} and Outline.of(parameter.uses).needed_later
        lacks_it = parameter.default is None and (reads.use.is_possible or reads.drops_the_job)
        lacks_it |= parameter.default is False and reads.drops_the_job
        if not (lacks_a_key or lacks_it or in_hooks.is_possible):
            return False
        cases = {case for each in parameters for case in Outline.of(each.uses).cases}
        sent = (Outline.of(each) for call in self._calls for each in (*call.args, *call.kwargs.values()))
        if not self._calls or cases.difference([ANY_CASE], *(each.texts or () for each in sent)):
            return False
        if parameter.kind == "keyword-only":
            return all(parameter.name in call.kwargs for call in self._calls)
        return all(index < count for count in self._lengths)

    def context(self, location: Location, nodes: list[Node]) -> Parameter:
        reads = Reads()
        for node in nodes:
            self._follow(node, reads)
        for each in (each for each in self._framework.middleware_reads(self._job) if each.context_path):
            message, around = self._message(each.node, each.context_path)
            self._tracer().follow(each.node, message)
            reads.add_needs(self._as_meant(around))
        uses = reads.schema(self._keys)
        parameter = Parameter(CONTEXT, location, "keyword-only", uses=uses)
        return parameter if "required" in uses else replace(parameter, default={})

    def _read_by_hooks(self, takers: list[tuple[Taker, Reads]], within: list[Reads]) -> None:
        arguments = Reads(places=[*(read for each, read in takers if each.declared.is_positional), *within])
        keywords: dict[Names, Reads] = {(d.name,): read for (d, _), read in takers if d.kind == "keyword"}
        others = [read for each, read in takers if each.declared.kind == "keywords"]
        arguments.places += [Reads(keywords)] if keywords else others
        for node, key in self._framework.hook_reads(self._job):
            self._follow(node, Reads({(key,): arguments}) if key else arguments)

    def _read_by_middleware(
        self, places: list[Reads], keywords: dict[str, Reads], others: Reads | None
    ) -> Iterator[tuple[Reads, Reads]]:
        """What the job reads of an argument, with what middleware and the lambdas of macros do.

        Middleware serves all jobs. So what it reads under a condition is taken to be meant for those
        that have a hash there, and what it needs for those that send such a key.
        """
        arounds = [Reads(is_sent=each.is_sent, ends_a_call=each.ends_a_call) for each in places]
        by_name = Reads()
        arounds += [by_name] if keywords or others else []
        for each in self._framework.middleware_reads(self._job):
            message, arguments = self._message(each.node, each.path)
            arguments.places = [*(Reads() for _ in range(each.skipped)), *arounds]
            self._tracer().follow(each.node, message)
        for code in self._lambdas:
            ends = [each for each in arounds if each.ends_a_call]
            self._read_by_a_lambda(code, arounds, [by_name] if keywords or others else ends)
        is_sure = any(each.is_sure for each in self._lambdas)
        for index, (read, around) in enumerate(zip(places, arounds, strict=False)):
            is_needed = around.is_demanding or (is_sure and around.need.is_possible)
            if is_needed or (around.keys and (read.keys or self._is_sent_a_hash(index))):
                read.name = read.name or "_"
                yield read, around if is_needed else self._as_meant(around)
        for names, around in by_name.keys.items():
            yield from ((keywords[name], around) for name in names if name in keywords)
            if others and keywords.keys().isdisjoint(names):
                yield others, self._as_meant(Reads({names: around}))

    def _as_meant(self, around: Reads) -> Reads:
        sent = {*self._keys, *self._keywords}
        is_meant = around.is_demanding or any(name in sent for names in around.keys for name in names)
        return around if is_meant else Reads({names: Reads() for names in around.keys})

    def _message(self, node: Node, path: tuple[str | int, ...]) -> tuple[View, Reads]:
        """With what is read at the end of the path. The message is JSON, whose keys are all texts."""
        message = self._view(Reads(), self._framework.evaluator.frame_at(node))
        if self._framework.encoding.keeps_symbols:
            message = message._replace(keys="texts", inner_keys="texts")
        view = message
        for step in path:
            view = view.at(Literal(step)) if isinstance(step, str) else view.last_member(step)
        return message, view.reads

    def _read_by_a_lambda(self, code: Lambda, places: list[Reads], hashes: list[Reads]) -> None:
        """`hashes` are those of the places in which calls pass their keywords."""
        view = self._view(Reads(), Frame([self._job.receiver])).at_most(Certainty.UNDER_A_CONDITION)
        # A gem may pass the arguments as they are stored, or as the job gets them.
        view = view._replace(inner_keys="any") if view.encoding.keeps_symbols else view
        for index, (declared, reads) in enumerate(zip(code.parameters, places, strict=False)):
            if declared.kind == "rest":
                self._tracer().variable(declared.node, view.within(Reads(places=places[index:])))
            elif declared.is_positional:
                self._tracer().variable(declared.node, view.within(reads))
            if declared.kind == "required" and code.is_strict:
                reads.need.add(declared.node.enclosing("lambda") or declared.node, Certainty.ALWAYS)
        for declared, reads in product(code.keywords if self._limits.gets_keywords(code) else (), hashes):
            self._read_as_a_keyword(declared, view.within(reads), code.is_sure)

    def _read_as_a_keyword(self, declared: Declared, view: View, is_sure: bool) -> None:
        tracer = self._tracer()
        view = view.at(Symbol(declared.name)) if declared.kind == "keyword" else view
        if declared.default:
            view = defaulted(tracer, declared.default, view)
        elif declared.kind == "keyword":
            code = declared.node.enclosing("lambda", "call") or declared.node
            view.reads.need.add(code, Certainty.ALWAYS if is_sure else Certainty.UNDER_A_CONDITION)
        tracer.variable(declared.node, view)

    def _is_sent_a_hash(self, index: int) -> bool:
        """Keywords come as one more argument."""
        return any(
            Outline.of(call.args[index]).keys if index < len(call.args) else index < length
            for call, length in zip(self._calls, self._lengths, strict=True)
        )

    def _read_by_iterations(self, arguments: list[Reads]) -> None:
        """A job that can be interrupted gets them again after each item."""
        method = self._job.cls.method("each_iteration")
        for declared, reads in zip(method.parameters[1:] if method else (), arguments, strict=False):
            if declared.is_positional:
                self._follow(declared.node, reads)
            if declared.kind == "required":
                reads.need.add(declared.node, Certainty.ALWAYS)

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
        if schemas and all(STAND_IN in each for each in schemas):
            # A record's methods may have any name.
            reads.sorts = {((RECORD,), Certainty.ALWAYS)} if reads.is_an_object else set()
        passed = {with_foreign_key(spelled(each), program) for each in values if is_positional}
        is_needed_later = parameter.default is None and reads.use.is_possible
        uses = reads.schema(self._keys) | ({NOT_NONE_LATER: True} if is_needed_later else {})
        parameter = replace(parameter, uses=uses, passed=tuple(sorted(passed)))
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
        evaluator = self._framework.evaluator
        return Tracer(evaluator, self._resends, self._run, self._work, self._texts, self._numbers)

    @cached_property
    def _work(self) -> Work:
        job, evaluator = self._job, self._framework.evaluator
        frames = [Frame([job.receiver], job.method), *(each.frame for each in self._takers.found or ())]
        frames += (Frame([job.receiver], each) for each in _left_to_heirs(job))
        entries = {each.method.node: each for each in frames if each.method}
        entries |= {each: evaluator.frame_at(each) for each in self._framework.code_around(job)}
        return Work(evaluator, entries)

    def _view(self, reads: Reads, frame: Frame) -> View:
        return View(reads, self._framework.encoding, frame)


def _left_to_heirs(job: Job) -> Iterator[Method]:
    """Such as the `execute` that a base class's `perform` runs, whatever else that does."""
    for method in filter(None, map(job.cls.method, STARTS)):
        if job.method and method.owner not in job.method.owner.ancestors and method.name != "initialize":
            yield method


def _spare_other_kinds(arguments: list[Reads]) -> None:
    """Where a text tells kinds of job apart, an early return may be for those with another sort of value."""
    parts = [part for each in arguments for part in each.and_within()]
    for part in parts if any(each.cases for each in parts) else ():
        part.sorts = {
            (sorts, way if way >= Certainty.ALWAYS else Certainty.PERHAPS) for sorts, way in part.sorts
        }


def _is_spare(taker: Taker, reads: Reads) -> bool:
    return taker.declared.kind == "rest" or (taker.declared.kind == "optional" and not reads.is_sent)


def _about_nil(parameter: Parameter, reads: Reads, sent: list[Json]) -> Parameter:
    """Types are compared only where both releases have one: here, where one sends nil and one fails on it.

    A release that does both is at fault by itself, which `uses` shows, so that the fix is not refused.
    """
    if not any(map(holds_nil, sent)):
        return replace(parameter, type={"not": {"type": "null"}}) if reads.use.is_possible else parameter
    if reads.use.is_sure:
        return replace(parameter, uses={"type": NOT_NIL} | parameter.uses)
    return replace(parameter, type=OR_NIL)


def open_parameters(location: Location) -> Iterator[Parameter]:
    yield Parameter("args", location, "var-positional")
    yield Parameter("kwargs", location, "var-keyword")
