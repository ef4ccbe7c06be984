"""That no safe edit is known."""

from collections.abc import Iterator
from contextlib import contextmanager

from jobcompat.frameworks.base import Framework


class CannotPatch(Exception):
    """`why` is a clause for the user."""

    def __init__(self, why: str, job: str = "") -> None:
        super().__init__(why)
        self.why, self.job = why, job


@contextmanager
def for_job(job: str) -> Iterator[None]:
    try:
        yield
    except CannotPatch as refusal:
        raise CannotPatch(refusal.why, refusal.job or job) from None


def check_has_patches(framework: Framework) -> None:
    if not framework.has_patches:
        raise CannotPatch(f"no patches are written for {framework.title}")
