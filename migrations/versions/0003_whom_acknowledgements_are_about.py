"""Note which other apps an acknowledgement was given for, and which versions are in mid-migration"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    comment = "The apps whose versions were in the check that it was given to."
    other_apps = sa.Column(
        "other_apps", postgresql.ARRAY(sa.Text()), nullable=False, server_default="{}", comment=comment
    )
    op.add_column("acknowledgements", other_apps)
    # The apps that were linked at the time: the job's `workerApp`, and those that sent the job to this one.
    op.execute("""
        UPDATE acknowledgements given SET other_apps = ARRAY(
            SELECT worker_app FROM (
                SELECT worker_app FROM versions
                WHERE job_id = given.job_id AND created_at <= given.created_at ORDER BY number DESC LIMIT 1
            ) latest WHERE worker_app IS NOT NULL
            UNION
            SELECT sender.name FROM apps sender
            JOIN jobs sent ON sent.app_id = sender.id JOIN versions ON versions.job_id = sent.id
            WHERE sent.name = jobs.name AND worker_app = apps.name AND versions.created_at <= given.created_at
        )
        FROM jobs JOIN apps ON apps.id = app_id WHERE jobs.id = given.job_id
    """)

    comment = "Its workers read something else than it sends, or it is one of several generations."
    transitional = sa.Column(
        "transitional", sa.Boolean(), nullable=False, server_default="false", comment=comment
    )
    op.add_column("versions", transitional)
    op.execute("""
        UPDATE versions SET transitional = true
        WHERE strpos(contract, '"reads":[{') > 0 OR strpos(contract, '"routing":"pinned"') > 0
    """)
