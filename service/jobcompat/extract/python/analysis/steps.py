"""A bound on a search through values. Variables that are made from one another have too many ways."""

from jobcompat.extract.python.analysis.names import Seen


class _Steps:
    def __init__(self, left: int) -> None:
        self.left = left


def with_steps(seen: Seen, most: int) -> Seen:
    """They travel among what has been seen, so that all of one search shares them."""
    return seen if any(isinstance(each, _Steps) for each in seen) else seen | {_Steps(most)}


def take_a_step(seen: Seen) -> bool:
    """False once there are none left."""
    steps = next(each for each in seen if isinstance(each, _Steps))
    steps.left -= 1
    return steps.left >= 0
