"""The arguments that the lambdas of a job's macros take, which are then all that the job takes."""

from collections.abc import Iterator
from math import inf

from jobcompat.extract.model import Parameter
from jobcompat.extract.ruby.analysis.variables import Declared
from jobcompat.extract.ruby.framework import Lambda
from jobcompat.extract.ruby.jobs import Job


class LambdaLimits:
    def __init__(self, job: Job, lambdas: list[Lambda]) -> None:
        self._framework, self._lambdas = job.framework, lambdas

    @property
    def most_taken(self) -> float:
        return min(map(_most_taken, self._lambdas), default=inf)

    def gets_keywords(self, code: Lambda) -> bool:
        return self._framework.encoding.keeps_symbols and not code.gets_json

    def allow(self, index: int, declared: Declared, is_sent: bool) -> bool:
        """For a parameter of the job, at this place. A keyword `is_sent` if some call passes it."""
        if declared.is_positional:
            return all(index < _most_taken(each) for each in self._lambdas if each.gets_json)
        if declared.kind != "keyword" or not declared.default or is_sent:
            return True
        closed = (
            each for each in self._lambdas if each.is_sure and self.gets_keywords(each) and each.keywords
        )
        return all(
            any(k.kind == "keywords" or k.name == declared.name for k in each.keywords) for each in closed
        )

    def never_passed(self) -> Iterator[Parameter]:
        """The keywords that a lambda requires, where no job can bring it any."""
        unable = (each for each in self._lambdas if each.is_sure and not self.gets_keywords(each))
        required = {
            k.name: k for each in unable for k in each.keywords if k.kind == "keyword" and not k.default
        }
        for name, declared in required.items():
            yield Parameter(
                f"{name}_of_a_lambda", self._framework.program.location(declared.node), "keyword-only"
            )


def _most_taken(code: Lambda) -> float:
    is_closed = code.is_strict and all(each.kind != "rest" for each in code.parameters)
    return sum(each.is_positional for each in code.parameters) if is_closed else inf
