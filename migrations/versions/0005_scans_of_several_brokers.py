"""Keep a scan for each broker of an environment, with the versions that it shows to have drained"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for column in (
        # The default also serves the older servers that still run during an upgrade.
        sa.Column("broker", sa.Text(collation="C"), nullable=False, server_default="unnamed"),
        sa.Column("serial", sa.BigInteger(), comment="The app's, as of which `drained` holds."),
        sa.Column("drained", ARRAY(sa.BigInteger()), comment="The versions that it had nothing against."),
    ):
        op.add_column("scans", column)
    op.drop_constraint("scans_pkey", "scans")
    op.create_primary_key("scans_pkey", "scans", ["app_id", "environment", "broker"])
