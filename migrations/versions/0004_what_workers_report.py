"""Keep what workers report: the releases that they run, and the jobs that they have parked"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    name, moment = sa.Text(collation="C"), sa.DateTime(timezone=True)
    op.create_table(
        "worker_reports",
        sa.Column("app_id", sa.BigInteger(), nullable=False),
        sa.Column("environment", name, nullable=False),
        sa.Column("pool", name, nullable=False),
        sa.Column("release", name, nullable=False, comment="A label, which may not be registered."),
        sa.Column("worker", name, nullable=False),
        sa.Column("put_back", sa.BigInteger(), nullable=False),
        sa.Column("parked", sa.BigInteger(), comment="Null where the broker could not be asked."),
        sa.Column("heard_at", moment, nullable=False),
        sa.ForeignKeyConstraint(["app_id"], ["apps.id"], name="worker_reports_app_id_fkey"),
        sa.PrimaryKeyConstraint(
            "app_id", "environment", "pool", "release", "worker", name="worker_reports_pkey"
        ),
    )
    op.create_table(
        "parked_jobs",
        sa.Column("app_id", sa.BigInteger(), nullable=False),
        sa.Column("environment", name, nullable=False),
        sa.Column("pool", name, nullable=False),
        sa.Column("job", name, nullable=False, comment="Empty for jobs of any id."),
        sa.Column("since", moment, nullable=False, comment="When the oldest was first put back."),
        sa.Column("first_heard", moment, nullable=False),
        sa.Column("last_heard", moment, nullable=False),
        sa.ForeignKeyConstraint(["app_id"], ["apps.id"], name="parked_jobs_app_id_fkey"),
        sa.PrimaryKeyConstraint("app_id", "environment", "pool", "job", name="parked_jobs_pkey"),
    )
