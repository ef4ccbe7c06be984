"""Tokens, and the audit log."""

from datetime import datetime
from typing import Annotated, Any, Final, Literal, TypeAlias, get_args

from msgspec import Meta

from jobcompat.checks.history.settings import Retention
from jobcompat.checks.report import Part
from jobcompat.contracts.model import Model, Name

# From `read` on, each role may do all that those before it may. A `reporter` can only report.
TokenRole: TypeAlias = Literal["reporter", "read", "publish", "deploy", "admin"]
ROLES: Final[tuple[TokenRole, ...]] = get_args(TokenRole)
Apps: TypeAlias = Annotated[tuple[Name, ...], Meta(max_length=1000)]


class NewToken(Model, frozen=True):
    """With no `apps`, it is for all. `sendsTo` are other apps that it may name as `workerApp`."""

    name: Name
    role: TokenRole
    apps: Annotated[Apps, Meta(min_length=1)] | None = None
    sends_to: Apps = ()
    expires_in: Retention = "forever"


class Token(Part, frozen=True):
    name: str
    role: TokenRole
    apps: tuple[str, ...] | None = None
    sends_to: tuple[str, ...] = ()
    expires_at: datetime | None = None
    revoked_at: datetime | None = None

    def has(self, role: TokenRole) -> bool:
        if role == "reporter":
            return self.role == role or self.has("deploy")
        return ROLES.index(self.role) >= ROLES.index(role)


class IssuedToken(Token, frozen=True, kw_only=True):
    """`secret` is shown this once: the registry keeps only its hash."""

    secret: str


class AuditEntry(Part, frozen=True):
    """`by` is a token's name, and null where the registry runs without tokens."""

    id: int
    at: datetime
    by: str | None
    action: str
    app: str | None
    detail: dict[str, Any]
