"""From two versions of a job to the answer for their pair."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from itertools import groupby
from operator import attrgetter

import msgspec

from jobcompat.checks.change import Party
from jobcompat.checks.compiled_shape import CompiledShape, compile_shape
from jobcompat.checks.judge import Answer, judge
from jobcompat.checks.pairs.question import Question
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.rules.relayed_keys import relays_data
from jobcompat.contracts.model import Contract, Shape
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.values import MISSING, Json

# Keeps a check linear in a job's history. Leaving versions out can only make it stricter.
_MOST_HISTORY = 10
_AGE = attrgetter("age")


class Asker:
    """Puts the question for a pair of versions. Equal shapes give equal questions, which are judged once."""

    def __init__(
        self,
        history: Iterable[Party],
        field_rules: bool,
        old_classes: Mapping[str, Json],
        new_classes: Mapping[str, Json],
    ) -> None:
        self._old_classes, self._new_classes = old_classes, new_classes
        self._field_rules = field_rules
        self._ready: dict[str, CompiledShape] = {}
        self._answers = cache(judge)
        self._by_pair: dict[tuple[int, int], tuple[Party, Party, Answer]] = {}
        self._history = sorted((party for party in history if party.contract.input), key=_AGE)

    def _shapes(self, *shapes: Shape | None) -> tuple[CompiledShape, ...]:
        for shape in shapes:
            if shape and shape.digest not in self._ready:
                self._ready[shape.digest] = compile_shape(shape)
        return tuple(self._ready[shape.digest] for shape in shapes if shape)

    def __call__(self, writer: Party, reader: Party) -> Answer:
        if (known := self._by_pair.get((id(writer), id(reader)))) is None:
            # The two are kept, so that no others can get their ids.
            known = writer, reader, self._answers(self._question(writer, reader))
            self._by_pair[id(writer), id(reader)] = known
        return known[2]

    def about_working_jobs(self, writer: Party, reader: Party) -> Answer:
        """For just the payloads that the writer's own workers take."""
        question = self._question(writer, reader)
        return self._answers(msgspec.structs.replace(question, only=question.own))

    def any_payload(self, writer: Party) -> Json:
        """One that it sends, or MISSING."""
        (sent,) = self._shapes(writer.contract.input)
        if writer.contract.examples:
            return sent.schema.admit(writer.contract.examples[0].payload)
        with suppress(Undecided):
            return Writer(sent).find(t.TRUE if sent.schema.observed == t.FALSE else sent.schema.observed)
        return MISSING

    def _question(self, writer: Party, reader: Party) -> Question:
        (sent,) = self._shapes(writer.contract.input)
        own = self._shapes(*(writer.own_workers or writer.contract).reads) or (sent,)
        since = None if writer.age < reader.age else self._since(writer, reader.age, reader.contract)
        examples = msgspec.json.encode(writer.contract.examples)
        reads = self._shapes(*self._reads(reader, writer))
        if not self._field_rules:
            # Those rules compare a reader with the writer's own workers.
            return Question(sent, reads, own=(), examples=examples, allows_promotions=True)
        # Between equals it makes no difference which is the newer, so that is one question too.
        since = None if reads == own and set(since or ()) <= {sent} else since
        senders = "callers" if writer.contract.is_from_source else "producers"
        between = self._between(writer, reader) if any(map(relays_data, reads)) else ()
        return Question(sent, reads, own, since, examples, senders=senders, between=between)

    def _between(self, writer: Party, reader: Party) -> tuple[CompiledShape, ...]:
        """Only for a rule that needs them, since each makes another question."""
        first, last = sorted([writer.age, reader.age])
        start, end = bisect_right(self._history, first, key=_AGE), bisect_left(self._history, last, key=_AGE)
        inputs = [party.contract.input for party in self._history[start:end][-_MOST_HISTORY:]]
        return self._shapes(*(inputs if writer.age < reader.age else reversed(inputs)))

    def _reads(self, reader: Party, writer: Party) -> Iterable[Shape]:
        """Workers have the classes that their own release sends."""
        classes = self._new_classes if reader.new else self._old_classes
        for shape in reader.contract.reads:
            is_told = classes and shape.format == "call" and writer.contract.input != reader.contract.input
            yield (
                msgspec.structs.replace(shape, schema=shape.schema | {"classes": classes})
                if is_told
                else shape
            )

    def _since(self, writer: Party, age: int, reader: Contract) -> tuple[CompiledShape, ...]:
        """What producers sent from the reader's time until the writer's, each change of it once.

        For a version against itself, that is what they sent just before.
        """
        end = bisect_left(self._history, writer.age, key=_AGE)
        in_readers_time = min(bisect_right(self._history, age, key=_AGE), end) - 1
        start = max(in_readers_time, end - _MOST_HISTORY, 0)
        inputs = [party.contract.input for party in self._history[start:end]]
        if age != writer.age:
            inputs.insert(0, reader.input)
        return tuple(shape for shape, _ in groupby(self._shapes(*inputs)))
