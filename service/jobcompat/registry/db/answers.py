"""The results of checks, for a transaction that must not wait for them."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from jobcompat.errors import InvalidInput

T = TypeVar("T")


class Question(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


class Unanswered(Exception):
    """Ends a transaction, which starts anew once its question has an answer."""

    def __init__(self, question: Question) -> None:
        self.question = question


class Answers:
    """The last of each function. It is given only for the same arguments, so none is ever stale."""

    def __init__(self) -> None:
        self._last: dict[Callable[..., Any], tuple[Question, Any]] = {}

    def get(self, function: Callable[..., T], /, *arguments: Any) -> T:
        question = Question(function, arguments)
        if function not in self._last or self._last[function][0] != question:
            raise Unanswered(question)
        answer = self._last[function][1]
        if isinstance(answer, InvalidInput):
            raise answer
        result: T = answer
        return result

    def is_outdated_by(self, question: Question) -> bool:
        return question.function in self._last

    async def add(self, question: Question, answering: Awaitable[Any]) -> None:
        try:
            self._last[question.function] = question, await answering
        except InvalidInput as error:
            self._last[question.function] = question, error
