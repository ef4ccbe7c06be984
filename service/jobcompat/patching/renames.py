"""Which new task is an old one under another id. A wrong guess would run queued jobs on other code."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from difflib import SequenceMatcher

from jobcompat.patching.codebase import Codebase
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.syntax import without_docstring

# How alike the bodies of two namesakes must be. Under another name, one word may make it another task.
_ALIKE = 0.6


def renamed_tasks(old: Codebase, new: Codebase, matched: Mapping[str, str]) -> dict[str, str]:
    """The old id by the new one. `matched` is the same as the check sees it, from the contracts alone."""
    gone, come = _only_in(old, new.tasks), _only_in(new, old.tasks)
    ranked = []
    for later in come:
        for earlier in gone:
            has_its_name = old.tasks[earlier].name == new.tasks[later].name
            is_matched = matched.get(later) == earlier
            shares_callers = not _callers(old, earlier).isdisjoint(_callers(new, later))
            if has_its_name or is_matched or shares_callers:
                likeness = SequenceMatcher(None, *_bodies(old, earlier, new, later), False).ratio()
                if likeness >= (_ALIKE if has_its_name else 1) or (has_its_name and is_matched):
                    ranked.append(((has_its_name, likeness, shares_callers, is_matched), later, earlier))
    found: dict[str, str] = {}
    ties = Counter((rank, id) for rank, *ids in ranked for id in ids)
    for rank, later, earlier in sorted(ranked, reverse=True):
        if later not in found and earlier not in found.values():
            if ties[rank, later] > 1 or ties[rank, earlier] > 1:
                raise CannotPatch(
                    "several tasks are alike, so it is not known which was renamed to it", later
                )
            found[later] = earlier
    return found


def _only_in(code: Codebase, others: Collection[str]) -> list[str]:
    ids = []
    for id in code.tasks:
        with suppress(CannotPatch):
            if id not in others and not code.tasks[id].is_alias and code.task(id):
                ids.append(id)
    return ids


def _callers(code: Codebase, id: str) -> set[tuple[str, str]]:
    """By file and function."""
    places = (code.at(site.span) for site in code.tasks[id].sites if site.span)
    return {(file.name, ".".join(f.name for f in file.functions_around(node))) for file, node in places}


def _bodies(old: Codebase, earlier: str, new: Codebase, later: str) -> tuple[list[str], list[str]]:
    """Without the parameters that only the longer signature has."""
    before, after = old.tasks[earlier].parameters, new.tasks[later].parameters
    is_extended = all(a.name == b.name for a, b in zip(before, after, strict=False))
    extra = {f"#{index}" for index in range(*sorted([len(before), len(after)]))} if is_extended else set()
    words = _words(old, earlier), _words(new, later)
    return [word for word in words[0] if word not in extra], [word for word in words[1] if word not in extra]


def _words(code: Codebase, id: str) -> list[str]:
    """Those of its body. Its own name and those of its parameters may change with it."""
    task = code.task(id)
    own = {each.name: f"#{index}" for index, each in enumerate(code.tasks[id].parameters)}
    own[task.node.name] = "#"
    text = "\n".join(map(ast.unparse, without_docstring(task.function)))
    return [own.get(word, word) for word in re.findall(r"\w+", text)]
