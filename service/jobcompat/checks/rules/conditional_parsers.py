"""A model or an enum that parses only some jobs, as under a condition or a `try`, and that takes less now."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Sent
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.stand_ins import CHECK_IT
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.annotations import schema_of
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.search import Solver
from jobcompat.values import MISSING


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for place in pair.places:
        own, theirs = place.own.uses, place.reader.uses.may_parse
        ours = own.may_parse or ([Outline(own.outermost)] if own.outermost else [])
        # A parser that merely comes or goes is for another kind of job.
        gone, come = ([each for each in a if each not in b] for a, b in ((ours, theirs), (theirs, ours)))
        for sent in place.sent if come else ():
            if any(not any(_takes(read, meant, sent) for read in come) for meant in gone):
                detail = f"{place.shown} is parsed for some jobs, and these workers ask something else of it"
                problem = Problem(UNPROVEN, place.path, detail, (place.name, "parser"), help=CHECK_IT)
                yield pair.shown(problem, sent, t.at(place.path))
                break


def _takes(read: Outline, meant: Outline, sent: Sent) -> bool:
    seen = schema_of({} if sent.is_declared else sent.value.outermost).declared
    refused = t.all_of(seen, schema_of(meant.schema).sends, t.negate(schema_of(read.schema).declared))
    return _stand_ins(read) == _stand_ins(meant) and Solver().find(refused) is MISSING


def _stand_ins(outline: Outline) -> set[str]:
    parts = (part for branch in outline.branches for part in branch.parts.values())
    return {str(each.stand_in) for each in outline.branches if each.stand_in}.union(*map(_stand_ins, parts))
