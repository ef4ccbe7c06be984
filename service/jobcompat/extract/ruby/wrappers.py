"""The methods that the settings say send a job, such as a gem's."""

import re
from collections.abc import Iterator
from dataclasses import replace

from jobcompat.extract.config import Slot, Wrapper
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.program import code_of
from jobcompat.extract.ruby.analysis.values import (
    Array,
    Hash,
    Opaque,
    Passed,
    Values,
    as_array,
    pattern_of,
)
from jobcompat.extract.ruby.jobs import Sending, Site


def method_of(name: str) -> str:
    return re.split(r"[.#]", name)[-1]


def stated_sites(evaluator: Evaluator) -> Iterator[Site]:
    program = evaluator.program
    for name, wrapper in program.folder.settings.wrappers.items():
        owner = name.removesuffix(method_of(name))[:-1]
        for call in program.calls_of(method_of(name)):
            frame = evaluator.frame_at(call)
            if owner in ("", "*") or owner in map(pattern_of, evaluator.values(call.receiver, frame)):
                forms = evaluator.arguments(call.arguments, frame)
                for sending in (each for passed in forms for each in _sendings(wrapper, passed)):
                    yield Site(sending, program.location(call), code_of(call), (call,))


def _sendings(wrapper: Wrapper, passed: Passed) -> Iterator[Sending]:
    keywords = passed.keywords or Hash()

    def at(slot: Slot | None) -> Values:
        return [] if slot is None else passed.at(slot) if isinstance(slot, int) else keywords.get(slot)

    if wrapper.args is None and wrapper.kwargs is None:
        own = (*wrapper.options, wrapper.job)
        kept = replace(keywords, entries={k: v for k, v in keywords.entries.items() if k.value not in own})
        forms = [passed.after(wrapper.job + 1 if isinstance(wrapper.job, int) else 0)._replace(keywords=kept)]
    else:
        arrays = list(map(as_array, at(wrapper.args))) or [Array()]
        forms = [Passed(a, Hash().merged(each)) for a in arrays for each in at(wrapper.kwargs) or [Hash()]]
    yield from (Sending(target, form) for target in at(wrapper.job) or [Opaque()] for form in forms)
