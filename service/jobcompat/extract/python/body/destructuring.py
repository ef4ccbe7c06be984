"""Taking a value apart all at once: by `match`, by unpacking, or over a function's parameters."""

import ast
from itertools import takewhile

from jobcompat.extract.python.analysis.calls import defaults, positional
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.project import Function
from jobcompat.extract.python.body.dispatch import matched_by
from jobcompat.extract.python.body.reads import Reads, Way


def matched(patterns: list[ast.pattern], reads: Reads, way: Way) -> bool:
    """A key that only some of the mappings have is one that it may use."""
    mappings = [each for each in patterns if isinstance(each, ast.MatchMapping)]
    forms = [{key for key in map(constant, each.keys) if isinstance(key, str)} for each in mappings]
    for keys in forms:
        reads.need(sorted(keys), way if keys == set.intersection(*forms) else (*way, None))
    for mapping in mappings:
        for key, pattern in zip(map(constant, mapping.keys), mapping.patterns, strict=True):
            if isinstance(key, str):
                reads.key(key).cases.update(matched_by(pattern))
    return all(isinstance(each, ast.MatchValue) for each in patterns[:-1]) and not mappings


def unpacked(parts: ast.Tuple, reads: Reads, way: Way) -> None:
    if not any(isinstance(part, ast.Starred) for part in parts.elts):
        reads.parsers.append(({"minItems": len(parts.elts), "maxItems": len(parts.elts)}, way))
        reads.names |= {part.id: at for at, part in enumerate(parts.elts) if isinstance(part, ast.Name)}


def spread_by_position(function: Function, call: ast.Call, star: ast.Starred, reads: Reads, way: Way) -> bool:
    """`function(*value)`: its items fill the parameters that the call leaves free."""
    if star is not call.args[-1] or any(isinstance(arg, ast.Starred) for arg in call.args[:-1]):
        return False
    given = {keyword.arg for keyword in call.keywords}
    free = [*takewhile(lambda each: each.arg not in given, positional(function)[len(call.args) - 1 :])]
    needed = [each for each in free if each not in defaults(function)]
    # Keywords that are spread too may fill the last of them.
    bounds = {"minItems": 0 if None in given else len(needed)}
    reads.parsers.append((bounds if function.args.vararg else bounds | {"maxItems": len(free)}, way))
    reads.names |= {each.arg: at for at, each in enumerate(free)}
    return False  # What it does with each is not followed.
