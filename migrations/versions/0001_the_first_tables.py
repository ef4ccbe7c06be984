"""The first tables"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "apps",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("serial", sa.BigInteger(), nullable=False),
        sa.Column("config", postgresql.JSONB(astext_type=sa.Text()), server_default="{}", nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("apps_pkey")),
        sa.UniqueConstraint("name", name=op.f("apps_name_key")),
    )
    op.create_table(
        "submissions",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("app", sa.Text(collation="C"), nullable=False),
        sa.Column("release", sa.Text(), nullable=True),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("contracts", sa.Text(), nullable=False),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("submissions_pkey")),
    )
    op.create_index(op.f("submissions_app_id_idx"), "submissions", ["app", "id"], unique=False)
    op.create_table(
        "jobs",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("app_id", sa.BigInteger(), nullable=False),
        sa.Column(
            "name", sa.Text(collation="C"), nullable=False, comment="The job's id in its latest version."
        ),
        sa.Column("latest", sa.Integer(), nullable=False),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.Column("config", postgresql.JSONB(astext_type=sa.Text()), server_default="{}", nullable=False),
        sa.ForeignKeyConstraint(["app_id"], ["apps.id"], name=op.f("jobs_app_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("jobs_pkey")),
        sa.UniqueConstraint("app_id", "name", name=op.f("jobs_app_id_name_key")),
    )
    op.create_table(
        "releases",
        sa.Column("app_id", sa.BigInteger(), nullable=False),
        sa.Column("serial", sa.BigInteger(), nullable=False),
        sa.Column("label", sa.Text(collation="C"), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["app_id"], ["apps.id"], name=op.f("releases_app_id_fkey")),
        sa.PrimaryKeyConstraint("app_id", "serial", name=op.f("releases_pkey")),
        sa.UniqueConstraint("app_id", "label", name=op.f("releases_app_id_label_key")),
    )
    op.create_table(
        "acknowledgements",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("job_id", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("against", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column(
            "upto", sa.BigInteger(), nullable=False, comment="The id of the newest version that it holds for."
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("acknowledgements_job_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("acknowledgements_pkey")),
    )
    op.create_index(op.f("acknowledgements_job_id_idx"), "acknowledgements", ["job_id"], unique=False)
    op.create_table(
        "deployments",
        sa.Column("app_id", sa.BigInteger(), nullable=False),
        sa.Column("serial", sa.BigInteger(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("pool", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("release", sa.BigInteger(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["app_id", "release"],
            ["releases.app_id", "releases.serial"],
            name=op.f("deployments_app_id_release_fkey"),
        ),
        sa.ForeignKeyConstraint(["app_id"], ["apps.id"], name=op.f("deployments_app_id_fkey")),
        sa.PrimaryKeyConstraint("app_id", "serial", "role", name=op.f("deployments_pkey")),
    )
    op.create_table(
        "versions",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("job_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column(
            "since",
            sa.BigInteger(),
            nullable=False,
            comment="The first serial at which the app has this version.",
        ),
        sa.Column(
            "until", sa.BigInteger(), nullable=True, comment="The first serial at which it no longer has."
        ),
        sa.Column("contract", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("worker_app", sa.Text(collation="C"), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("versions_job_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("versions_pkey")),
        sa.UniqueConstraint("job_id", "number", name=op.f("versions_job_id_number_key")),
    )
    op.create_index(
        op.f("versions_worker_app_idx"),
        "versions",
        ["worker_app"],
        unique=False,
        postgresql_where=sa.text("worker_app IS NOT NULL"),
    )
    op.create_table(
        "retirements",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=True, comment="Null for all."),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("serial", sa.BigInteger(), nullable=False),
        sa.Column(
            "lifted",
            sa.Boolean(),
            server_default="false",
            nullable=False,
            comment="The version was submitted again.",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["version_id"], ["versions.id"], name=op.f("retirements_version_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("retirements_pkey")),
    )
    op.create_index(op.f("retirements_version_id_idx"), "retirements", ["version_id"], unique=False)
    op.create_table(
        "scans",
        sa.Column("app_id", sa.BigInteger(), nullable=False),
        sa.Column("environment", sa.Text(collation="C"), nullable=False),
        sa.Column("counts", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["app_id"], ["apps.id"], name=op.f("scans_app_id_fkey")),
        sa.PrimaryKeyConstraint("app_id", "environment", name=op.f("scans_pkey")),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("apps", postgresql.ARRAY(sa.Text()), nullable=True, comment="Null for all."),
        sa.Column("sends_to", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("revoked_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("tokens_pkey")),
        sa.UniqueConstraint("hash", name=op.f("tokens_hash_key")),
        sa.UniqueConstraint("name", name=op.f("tokens_name_key")),
    )
    op.create_table(
        "audit",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("app", sa.Text(collation="C"), nullable=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("audit_pkey")),
    )
    op.create_index(op.f("audit_app_id_idx"), "audit", ["app", "id"], unique=False)
    op.execute(
        "CREATE FUNCTION keep_audit() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE EXCEPTION 'the audit log is append-only'; END $$"
    )
    op.execute(
        "CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit "
        "FOR EACH STATEMENT EXECUTE FUNCTION keep_audit()"
    )
    op.create_table(
        "subject_schemas",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("guid", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("normal_digest", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("serialized", sa.Text(), comment="A Protobuf file's descriptor, in base64."),
        sa.Column("refers_to", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("metadata", sa.Text()),
        sa.Column("erased", sa.BigInteger(), comment="The serial at which its last version went for good."),
        sa.PrimaryKeyConstraint("id", name=op.f("subject_schemas_pkey")),
    )
    for column in ("guid", "digest", "normal_digest", "erased"):
        op.create_index(op.f(f"subject_schemas_{column}_idx"), "subject_schemas", [column])
    op.create_index(
        op.f("subject_schemas_refers_to_idx"), "subject_schemas", ["refers_to"], postgresql_using="gin"
    )
    op.create_table(
        "subject_versions",
        sa.Column("subject", sa.Text(collation="C"), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("schema_id", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["schema_id"], ["subject_schemas.id"], name=op.f("subject_versions_schema_id_fkey")
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("subject_versions_version_id_fkey")
        ),
        sa.PrimaryKeyConstraint("subject", "number", name=op.f("subject_versions_pkey")),
    )
    op.create_index(op.f("subject_versions_schema_id_idx"), "subject_versions", ["schema_id"])
    op.create_table(
        "subject_settings",
        sa.Column("subject", sa.Text(collation="C"), nullable=False, comment="Empty for all."),
        sa.Column("level", sa.Text()),
        sa.Column("normalize", sa.Boolean()),
        sa.Column("mode", sa.Text()),
        sa.PrimaryKeyConstraint("subject", name=op.f("subject_settings_pkey")),
    )


def downgrade() -> None:
    op.drop_table("subject_settings")
    op.drop_table("subject_versions")
    op.drop_table("subject_schemas")
    op.drop_table("audit")
    op.execute("DROP FUNCTION keep_audit")
    op.drop_table("tokens")
    op.drop_table("scans")
    op.drop_index(op.f("retirements_version_id_idx"), table_name="retirements")
    op.drop_table("retirements")
    op.drop_index(
        op.f("versions_worker_app_idx"),
        table_name="versions",
        postgresql_where=sa.text("worker_app IS NOT NULL"),
    )
    op.drop_table("versions")
    op.drop_table("deployments")
    op.drop_index(op.f("acknowledgements_job_id_idx"), table_name="acknowledgements")
    op.drop_table("acknowledgements")
    op.drop_table("releases")
    op.drop_table("jobs")
    op.drop_index(op.f("submissions_app_id_idx"), table_name="submissions")
    op.drop_table("submissions")
    op.drop_table("apps")
