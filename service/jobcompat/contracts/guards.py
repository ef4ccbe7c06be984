"""How the guard differs between frameworks. A contract's serialisers have their framework's name in front."""

from typing import Final, NamedTuple


class Guard(NamedTuple):
    sees_pickles: bool = False  # The worker does not fail before that on a class that it lacks.
    keeps_jobs_itself: bool = False  # So only workers with the guard get them back.


_GUARDS: Final = {
    "rq": Guard(sees_pickles=True, keeps_jobs_itself=True),
    "huey": Guard(sees_pickles=True),
    "arq": Guard(sees_pickles=True),
    "taskiq": Guard(sees_pickles=True, keeps_jobs_itself=True),
}


def guard_of(serializer: str) -> Guard:
    return _GUARDS.get(serializer.partition(":")[0], Guard())
