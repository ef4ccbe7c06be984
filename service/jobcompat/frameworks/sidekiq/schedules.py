"""The schedules of sidekiq-cron, sidekiq-scheduler and Sidekiq Enterprise, which may name Active Jobs too."""

from collections.abc import Iterator

from jobcompat.extract.ruby.analysis.builtins import with_keys
from jobcompat.extract.ruby.analysis.program import code_of
from jobcompat.extract.ruby.analysis.values import (
    Array,
    Hash,
    Literal,
    Opaque,
    Passed,
    Symbol,
    Values,
    as_array,
)
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Sending, Site
from jobcompat.extract.ruby.schedules import ScheduleEntry, entries_with

_TIMINGS = ("cron", "every", "interval", "at", "in")
# Without their `!`, these leave in Redis an entry that the file no longer has.
_ADDING = ("load_from_hash", "load_from_array")


def scheduled(framework: RubyFramework) -> Iterator[Site]:
    program = framework.program
    keeps_entries = any("Cron" in call.text for name in _ADDING for call in program.calls_of(name))
    for entry in [*entries_with(framework, _TIMINGS), *_periodic(framework)]:
        if entry.node and (b"good_job" in entry.node.file.code or not _is_a_schedule(entry)):
            continue
        call = entry.node.enclosing("call") if entry.node else None
        is_saved = call is not None and call.name in ("create", "new", "set_schedule")
        is_stored = is_saved or (keeps_entries and bool(entry.fields.get("cron")))
        for target in entry.classes or _class_by_name(entry):
            for array in entry.arguments:
                passed = _passed(entry, array)
                yield entry.site(
                    Sending(target, passed, entry.fields, "stored" if is_stored else "recurring")
                )


def _class_by_name(entry: ScheduleEntry) -> Values:
    """sidekiq-scheduler takes the name of an entry for its class."""
    is_its_file = any(word in entry.location.file.name for word in ("sidekiq", "schedule"))
    return [Literal(entry.name)] if is_its_file and entry.name[:1].isupper() else []


def _is_a_schedule(entry: ScheduleEntry) -> bool:
    """In Ruby, `at` may be a client's, and `class` a tag's."""
    is_timed = any(entry.fields.get(key) for key in ("cron", "every", "interval"))
    return is_timed and not any(isinstance(v, Literal) and str(v.value)[:1].islower() for v in entry.classes)


def _passed(entry: ScheduleEntry, array: Array) -> Passed:
    has_symbols = entry.is_on("symbolize_args") or entry.is_on("keyword_argument")
    array = as_array(with_keys(array, Symbol if has_symbols else Literal, is_deep=True))
    if entry.is_on("date_as_argument") or entry.is_on("include_metadata"):
        return Passed(array + Array(([Opaque()],)))
    return array.with_keywords() if has_symbols else Passed(array)


def _periodic(framework: RubyFramework) -> Iterator[ScheduleEntry]:
    """`register("0 * * * *", "Job", args: […])`, in the block of `periodic`."""
    evaluator, program = framework.evaluator, framework.program
    for call in program.calls_of("register"):
        if any(outer.name == "periodic" for outer in call.outwards()):
            for passed in evaluator.arguments(call.arguments, evaluator.frame_at(call)):
                fields = Hash().merged(next(iter(passed.at(2)), Hash()))
                fields = fields.with_entry("class", passed.at(1)).with_entry("every", passed.at(0))
                yield ScheduleEntry("", fields, program.location(call), code_of(call), call)
