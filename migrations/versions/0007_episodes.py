"""Keep which stray workers and parked jobs the webhooks have been told of"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    name = sa.Text(collation="C")
    op.create_table(
        "webhook_episodes",
        sa.Column("app_id", sa.BigInteger(), sa.ForeignKey("apps.id"), primary_key=True),
        sa.Column("environment", name, primary_key=True),
        sa.Column("pool", name, primary_key=True),
        sa.Column("release", name, primary_key=True, comment="Empty for the pool's parked jobs."),
        sa.Column("heard_at", sa.DateTime(timezone=True), nullable=False),
    )
