"""From a job whose callers have been found to its definition, which holds no syntax tree."""

from dataclasses import replace

from jobcompat.contracts.sources import Location
from jobcompat.extract.model import Arguments, Definition, EnqueueSite, Parameter, Remark
from jobcompat.extract.ruby.analysis.builtins import with_keys
from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.program import code_of
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Class, Given, Hash, Literal, Passed, Value, Values
from jobcompat.extract.ruby.jobs import CONTEXT, Job, Site
from jobcompat.extract.ruby.obstacles import obstacles, sorbet_types
from jobcompat.extract.ruby.parameters import Parameters, open_parameters
from jobcompat.extract.ruby.sent import arguments_of, schema_of
from jobcompat.extract.ruby.signatures import Takers
from jobcompat.values import MISSING

# Files whose calls a clock makes: whenever's and Clockwork's.
_CLOCKS = ("schedule.rb", "clock.rb", "recurring.yml")


class Description:
    """Of one job. `job_classes` are those of all jobs, and `by_method` has the jobs that run each method."""

    def __init__(
        self, job: Job, job_classes: set[Namespace], by_method: dict[Method | None, list[Job]]
    ) -> None:
        self._job, self._job_classes, self._by_method = job, job_classes, by_method
        self._evaluator, self._program = job.framework.evaluator, job.framework.program
        self._encoding = job.framework.encoding
        self._own = {site.calls for site in job.sites if self._is_in_the_job(site)}
        self._takers = Takers(self._evaluator, job)
        self._context_reads = job.framework.context_reads(job)
        self._has_context = bool(self._context_reads) or any(site.sending.context for site in job.sites)

    def definition(self) -> Definition:
        job = self._job
        own = job.method.node if job.method and job.method.owner is job.cls else None
        node = job.alias or own or (job.cls.bodies or job.sites[0].calls)[0]
        location, sites = self._program.location(node), [self._site(site) for site in job.sites]
        vague = [site for site in sites if any(call.more_args or call.more_kwargs for call in site.calls)]
        for site in vague:
            message = f"the arguments that this passes to `{job.id}` are not known until the app runs"
            setting = f'jobs."{job.id}" = {{calls = [{{args = 1}}], other-calls = false}}'
            job.framework.remarks.append(Remark(site.location, message, setting, (job.id,)))
        parameters = self._parameters(location, sites)
        blank = blank_definition(job.id, location, code_of(node), _merged(sites, parameters))
        serializer = f"{job.framework.name}:{job.framework.serializer}"
        is_mail = job.method_in_id and not job.framework.runs_plain_methods
        definition = replace(
            blank,
            name=job.name,
            parameters=parameters,
            schedules=[site.schedule for site in job.sites if site.schedule],
            has_other_calls=job.has_other_callers or bool(vague),
            has_other_callers=job.has_other_callers,
            serializers={serializer},
            accepts={serializer},
            stand_ins=frozenset(
                [*self._takers.stand_ins, *obstacles(job, sites), *sorbet_types(self._takers, sites)]
            ),
            runs_inline=job.runs_inline,
            has_stored_schedule=any(site.sending.how == "stored" for site in job.sites),
            ignored=(CONTEXT,) if is_mail and all(p.name != CONTEXT for p in parameters) else (),
            is_alias=job.alias is not None and not job.sites,
        )
        return job.framework.amended(job, definition)

    def _is_in_the_job(self, site: Site) -> bool:
        job, target = self._job, site.sending.target
        method = self._program.method_around(site.calls[0]) if site.calls else None
        if not method or method.is_singleton or job.method_in_id:
            return False
        # A base class's `Other.perform_async` runs in all its heirs, and its `self.class` only in each.
        is_for_itself = isinstance(target, Class) and not target.is_named
        return method.owner is job.cls or (is_for_itself and method.owner in job.cls.ancestors)

    def _site(self, site: Site) -> EnqueueSite:
        sending, is_own = site.sending, site.calls in self._own
        method = self._program.method_around(site.calls[0]) if site.calls else None
        is_again = is_own and self._is_its_own(sending.passed.positional.source)
        passed = self._as_first_sent(sending.passed, is_own)
        calls = [] if is_again else arguments_of(passed, self._encoding, self._program)
        return EnqueueSite(
            site.location,
            [self._with_context(call, sending.context) for call in calls],
            is_in_the_job=is_own or sending.how == "inline",
            code=site.code,
            is_in_a_task=method is not None and not method.is_singleton and method.owner in self._job_classes,
            is_retry=is_again or sending.how == "inline",
            is_recurring=sending.how == "recurring" or any(map(self._is_a_clocks, site.calls[:1])),
        )

    def _is_a_clocks(self, call: Node) -> bool:
        """A model or a job may have such a name too."""
        path = call.file.path
        is_at_the_top = path.parent.name in ("config", "lib") or path.parent == self._program.folder.path
        return path.name in _CLOCKS and is_at_the_top

    def _is_its_own(self, value: Value | None) -> bool:
        return isinstance(value, Given) and value.method is self._job.method

    def _as_first_sent(self, passed: Passed, is_own: bool) -> Passed:
        """A parameter that a job passes to itself, or a hash that it hands on, has what its callers pass."""

        def first(value: Value) -> Values:
            if not (isinstance(value, Given) and value.method.parameters[value.index].is_positional):
                return [value]
            if is_own and self._is_its_own(value):
                others = (site for site in self._job.sites if site.calls not in self._own)
                return [each for site in others for each in site.sending.passed.at(value.index)] or [value]
            given = [
                each for job in self._by_method.get(value.method, ()) for each in _arriving(job, value.index)
            ]
            return given if given and all(isinstance(each, Hash) for each in given) else [value]

        items = tuple([each for value in item for each in first(value)] for item in passed.positional.items)
        return passed._replace(positional=replace(passed.positional, items=items))

    def _with_context(self, call: Arguments, context: Value | None) -> Arguments:
        if not self._has_context:
            return call
        if call.kwargs and not self._takers.have_keywords:
            hash = {"properties": call.kwargs, "required": sorted(call.kwargs), "additionalProperties": False}
            call = replace(call, args=(*call.args, hash), kwargs={})
        added = {CONTEXT: schema_of([context], self._encoding, self._program)} if context else {}
        return replace(call, kwargs=call.kwargs | added)

    def _parameters(self, location: Location, sites: list[EnqueueSite]) -> list[Parameter]:
        if self._takers.found is None:
            return list(open_parameters(location))
        parameters = Parameters(self._job, self._takers, sites, self._own)
        found = parameters.declared()
        found += [parameters.context(location, self._context_reads)] if self._has_context else []
        return sorted(found, key=lambda each: each.kind == "var-keyword")


def _arriving(job: Job, index: int) -> Values:
    sent = [each for site in job.sites for each in site.sending.passed.at(index)]
    return sent if job.framework.encoding.keeps_symbols else [with_keys(each, Literal, True) for each in sent]


def blank_definition(id: str, location: Location, header: str, sites: list[EnqueueSite]) -> Definition:
    """Of a job of which nothing is known but its calls."""
    return Definition(
        name=id,
        path=id,
        location=location,
        header=header,
        id=id,
        is_named=False,
        queue=None,
        parameters=list(open_parameters(location)),
        sites=sites,
        schedules=[],
        has_other_calls=False,
        has_other_callers=False,
        serializers=set(),
        accepts=set(),
        other_queues=frozenset(),
        stand_ins=frozenset(),
        binding="ruby",
    )


def _merged(sites: list[EnqueueSite], parameters: list[Parameter]) -> list[EnqueueSite]:
    """One for each line. A call that passes more than is known counts only if it is whole without that."""
    by_line: dict[Location, EnqueueSite] = {}
    for site in sites:
        calls = [
            each for each in site.calls if not (each.more_args or each.more_kwargs) or _fits(each, parameters)
        ]
        by_line.setdefault(site.location, site._replace(calls=[])).calls.extend(calls)
    return list(by_line.values())


def _fits(call: Arguments, parameters: list[Parameter]) -> bool:
    needed = [each for each in parameters if each.default is MISSING]
    count = sum(each.kind == "positional-only" for each in needed)
    return len(call.args) >= count and all(p.name in call.kwargs for p in needed if p.kind == "keyword-only")
