"""Tokens, and the audit log."""

from jobcompat.api.access import TOKEN_VARIABLE
from jobcompat.api.operations import Routes
from jobcompat.contracts.model import Name
from jobcompat.errors import Conflict
from jobcompat.messages import AuditEntry, IssuedToken, NewToken, Page, Token
from jobcompat.registry import audit, tokens
from jobcompat.registry.db.store import Store
from jobcompat.registry.paging import Paging
from jobcompat.registry.viewer import UNLIMITED, Viewer

routes = Routes("Administer")


@routes.add(
    "POST", "/v1/tokens", {201: "Made.", 409: "The name is taken, or the registry runs without tokens."}
)
async def create_token(store: Store, by: str | None, body: NewToken) -> IssuedToken:
    """Make a token. Its secret is in this answer, and nowhere else."""
    if by is None:
        raise Conflict(f"this registry asks nobody for a token: start it with {TOKEN_VARIABLE} first")
    return await tokens.issue(store, body, by=by)


@routes.add("GET", "/v1/tokens", {200: "A page."}, role="admin")
async def list_tokens(store: Store, query: Paging) -> Page[Token]:
    """List the tokens, revoked and expired ones too."""
    return await tokens.list_tokens(store, query)


@routes.add("DELETE", "/v1/tokens/{name}", {200: "Revoked.", 404: "No such token."})
async def revoke_token(store: Store, by: str | None, name: Name) -> Token:
    """Revoke a token. Within two seconds no server takes it."""
    return await tokens.revoke(store, name, by=by)


@routes.add("GET", "/v1/audit", {200: "A page."}, role="admin")
async def list_audit(store: Store, query: Paging) -> Page[AuditEntry]:
    """Read the audit log of the whole registry, the newest first."""
    return await audit.list_entries(store, UNLIMITED, None, query)


@routes.add("GET", "/v1/apps/{app}/audit", {200: "A page."})
async def list_app_audit(store: Store, viewer: Viewer, app: Name, query: Paging) -> Page[AuditEntry]:
    """Read who registered, acknowledged, retired, deployed or configured what in an app, the newest first."""
    return await audit.list_entries(store, viewer, app, query)
