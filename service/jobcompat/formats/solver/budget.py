"""How much work a question may take. It is counted in steps, so a verdict is the same on any machine."""

from jobcompat.formats.haste import keep_time, leave_to_a_checker
from jobcompat.values import Path

STEPS = 300_000
LONGEST_TEXT = 20_000_000
MOST_ITEMS = 200_000
TOO_DEEP = "the schemas nest too deeply"


class Undecided(Exception):
    """Neither a value nor a proof that there is none. Says which part was too hard."""

    def __init__(self, reason: str, path: Path = ()) -> None:
        if reason == TOO_DEEP:
            leave_to_a_checker()  # Whose stack is less deep.
        super().__init__(reason)
        self.reason = reason
        self.path = path


class Exhausted(Undecided):
    """The budget is spent, so no other branch is worth trying."""


class Budget:
    def __init__(self, steps: int = STEPS) -> None:
        self.left = steps

    def spend(self, on: str, steps: int = 1) -> None:
        keep_time()
        self.left -= steps
        if self.left < 0:
            raise Exhausted(f"there are too many cases to try in {on}")
