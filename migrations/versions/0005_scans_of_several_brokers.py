"""Keep a scan for each broker of an environment, with the versions that it shows to have drained"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column(
        "scans", sa.Column("broker", sa.Text(collation="C"), nullable=False, server_default="unnamed")
    )
    op.alter_column("scans", "broker", server_default=None)
    op.add_column(
        "scans", sa.Column("serial", sa.BigInteger(), comment="The app's, as of which `drained` holds.")
    )
    comment = "The versions that it would retire. Null unless asked to."
    op.add_column("scans", sa.Column("drained", ARRAY(sa.BigInteger()), comment=comment))
    op.drop_constraint("scans_pkey", "scans")
    op.create_primary_key("scans_pkey", "scans", ["app_id", "environment", "broker"])
