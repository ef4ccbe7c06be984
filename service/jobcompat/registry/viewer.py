"""What a caller may see. This is decided here alone, and `redaction.py` takes the rest out of answers.

Of an app that its token is for, a caller sees all. Of one that it may send to, it sees what the workers
read. Of one that sends it jobs, it sees what its own workers would be sent. Of any other it sees nothing.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Final

from jobcompat.errors import Forbidden
from jobcompat.messages import Token


@dataclass(frozen=True)
class Viewer:
    """With no token, as where the registry runs without them, it sees all."""

    token: Token | None = None

    @property
    def apps(self) -> Collection[str] | None:
        """None for all."""
        return self.token.apps if self.token else None

    def sees(self, app: str) -> bool:
        return self.apps is None or app in self.apps

    def sends_to(self, app: str) -> bool:
        return self.sees(app) or (self.token is not None and app in self.token.sends_to)

    def check_sends_to(self, worker_apps: Iterable[str | None]) -> None:
        """Naming a `workerApp` shows what its workers read, and can hold up its releases."""
        for app in worker_apps:
            if self.token and app and not self.sends_to(app):
                cause = f"The token `{self.token.name}` may not send jobs to `{app}`"
                raise Forbidden(f"{cause}: that takes a token made with `--sends-to`.")


UNLIMITED: Final = Viewer()
