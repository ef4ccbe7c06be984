"""Keep webhooks, the events for them, and what was last seen of their apps"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "webhooks",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("app_id", sa.BigInteger(), sa.ForeignKey("apps.id"), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("events", ARRAY(sa.Text()), comment="Null for all."),
        sa.Column("dashboard", sa.Text()),
        sa.Column("last_attempt", sa.DateTime(timezone=True)),
        sa.Column("last_outcome", sa.Text()),
        sa.Column(
            "is_gone", sa.Boolean(), nullable=False, server_default="false", comment="It answered 410."
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text()),
    )
    op.create_index("webhooks_app_id_idx", "webhooks", ["app_id"])
    op.create_table(
        "webhook_events",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column(
            "webhook_id", sa.BigInteger(), sa.ForeignKey("webhooks.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), comment="The same for events that repeat each other."),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("due_at", sa.DateTime(timezone=True), comment="Null once it is delivered or given up."),
        sa.Column(
            "is_delivered", sa.Boolean(), nullable=False, server_default="false", comment="It got a 2xx."
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text()),
    )
    op.create_index("webhook_events_webhook_id_idx", "webhook_events", ["webhook_id"])
    op.create_index("webhook_events_subject_idx", "webhook_events", ["subject"])
    is_waiting = sa.text("due_at IS NOT NULL")
    op.create_index("webhook_events_due_at_idx", "webhook_events", ["due_at"], postgresql_where=is_waiting)
    op.create_table(
        "webhook_watches",
        sa.Column("app_id", sa.BigInteger(), sa.ForeignKey("apps.id"), primary_key=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("seen", JSONB(), nullable=False),
    )
