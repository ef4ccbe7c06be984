"""The labels that go with a job, and that its workers read beside its arguments."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.unproven import UNPROVEN

_IN_TWO_RELEASES = (
    "Go on without the label, as with `.get`, or need it only once all queued jobs have it. Stop sending "
    "one a release after workers stop reading it. If code out of sight sets it, acknowledge this."
)


def between_releases(pair: CallPair) -> Iterator[Problem]:
    sent, own, reader = set(pair.written.labels.sent), pair.own.labels, pair.read.labels
    relied_on = set(reader.read).intersection(pair.expected.labels.sent) - sent
    # One that the older release needed, and was not seen to send, gets there in another way.
    lacking = set(reader.needed) - sent - set(own.needed) if pair.is_reader_newer else relied_on
    for label in sorted(lacking.intersection(reader.needed)):
        yield _problem(label, "is needed, and not every call is seen to send it")
    if unread := sent.intersection(own.read).difference(reader.read):
        for label in sorted(relied_on.difference(reader.needed)):
            yield _problem(label, f"is read and not sent, while `{min(unread)}` is sent and not read")


def _problem(label: str, words: str) -> Problem:
    return Problem(UNPROVEN, (), f"the label `{label}` {words}", ("label", label), help=_IN_TWO_RELEASES)
