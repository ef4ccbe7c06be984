"""The tables. A change here needs a migration: a test compares the two.

Each write to an app takes the app's next `serial`, which orders its releases, deployments and
retirements. Contracts and reports are JSON text: `jsonb` would reorder their keys and refuse U+0000.
"""

from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, DateTime, ForeignKey, Index, Integer, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from jobcompat.contracts.model import ANY_FUNCTION

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
    }
)
# Byte order: the same pages on every server, whatever its locale.
_NAME = Text(collation="C")


def json_text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _id() -> Column[int]:
    return Column("id", BigInteger, sa.Identity(), primary_key=True)


def _owner(name: str, primary_key: bool = False) -> Column[Any]:
    return Column(f"{name}_id", ForeignKey(f"{name}s.id"), nullable=False, primary_key=primary_key)


def _flag(name: str, comment: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default="false", comment=comment)


def _stamp() -> tuple[Column[Any], ...]:
    return Column("created_at", DateTime(timezone=True), nullable=False), Column("created_by", Text)


apps = Table(
    "apps",
    metadata,
    _id(),
    Column("name", _NAME, nullable=False, unique=True),
    Column("serial", BigInteger, nullable=False),
    Column("config", JSONB, nullable=False, server_default="{}"),
    *_stamp(),
)

jobs = Table(
    "jobs",
    metadata,
    _id(),
    _owner("app"),
    Column("name", _NAME, nullable=False, comment="The job's id in its latest version."),
    Column("latest", Integer, nullable=False),
    Column("removed", Boolean, nullable=False),
    Column("config", JSONB, nullable=False, server_default="{}"),
    sa.UniqueConstraint("app_id", "name"),
)

releases = Table(
    "releases",
    metadata,
    _owner("app", primary_key=True),
    Column("serial", BigInteger, primary_key=True),
    Column("label", _NAME, nullable=False),
    Column("digest", Text, nullable=False),
    *_stamp(),
    sa.UniqueConstraint("app_id", "label"),
)

# The contract of an app's other functions has a row too.
IS_A_JOB = jobs.c.name != ANY_FUNCTION

versions = Table(
    "versions",
    metadata,
    _id(),
    _owner("job"),
    Column("number", Integer, nullable=False),
    Column(
        "since", BigInteger, nullable=False, comment="The first serial at which the app has this version."
    ),
    Column("until", BigInteger, comment="The first serial at which it no longer has."),
    Column("contract", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("worker_app", _NAME),
    _flag(
        "transitional", "Its workers read something else than it sends, or it is one of several generations."
    ),
    *_stamp(),
    sa.UniqueConstraint("job_id", "number"),
    Index(None, "worker_app", postgresql_where=sa.text("worker_app IS NOT NULL")),
)

IS_LATEST = (versions.c.job_id == jobs.c.id) & (versions.c.number == jobs.c.latest)

retirements = Table(
    "retirements",
    metadata,
    _id(),
    Column("version_id", ForeignKey("versions.id"), nullable=False, index=True),
    Column("role", Text, nullable=False),
    Column("environment", Text, comment="Null for all."),
    Column("reason", Text, nullable=False),
    Column("serial", BigInteger, nullable=False),
    _flag("lifted", "The version was submitted again."),
    *_stamp(),
)

acknowledgements = Table(
    "acknowledgements",
    metadata,
    _id(),
    _owner("job"),
    Column("key", Text, nullable=False),
    Column("code", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("against", ARRAY(Text), nullable=False),
    Column("upto", BigInteger, nullable=False, comment="The id of the newest version that it holds for."),
    Column(
        "other_apps",
        ARRAY(Text),
        nullable=False,
        server_default="{}",
        comment="The apps whose versions were in the check that it was given to.",
    ),
    *_stamp(),
    Index(None, "job_id"),
)

deployments = Table(
    "deployments",
    metadata,
    _owner("app", primary_key=True),
    Column("serial", BigInteger, primary_key=True),
    Column("role", Text, primary_key=True),
    Column("environment", Text, nullable=False),
    Column("pool", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("release", BigInteger),
    *_stamp(),
    sa.ForeignKeyConstraint(["app_id", "release"], ["releases.app_id", "releases.serial"]),
)

# By the app's name: a refused first registration makes no app.
submissions = Table(
    "submissions",
    metadata,
    _id(),
    Column("app", _NAME, nullable=False),
    Column("release", Text),
    Column("verdict", Text, nullable=False),
    Column("contracts", Text, nullable=False),
    Column("report", Text, nullable=False),
    *_stamp(),
    Column(
        "holds",
        ARRAY(Text),
        comment="Of a subject's refusal: the normal digests of the schemas within it. Null where not known.",
    ),
    Index(None, "app", "id"),
)

# The latest scan of each broker of an environment.
scans = Table(
    "scans",
    metadata,
    _owner("app", primary_key=True),
    Column("environment", _NAME, primary_key=True),
    Column("broker", _NAME, primary_key=True, server_default="unnamed"),
    Column("counts", Text, nullable=False),
    Column("serial", BigInteger, comment="The app's, as of which `drained` holds."),
    Column("drained", ARRAY(BigInteger), comment="The versions that it had nothing against."),
    *_stamp(),
)

# Each worker's last report. Of those that have fallen silent, upkeep leaves the last of a release in a pool.
# No index has `heard_at`, so that Postgres can replace a row in place.
worker_reports = Table(
    "worker_reports",
    metadata,
    _owner("app", primary_key=True),
    Column("environment", _NAME, primary_key=True),
    Column("pool", _NAME, primary_key=True),
    Column("release", _NAME, primary_key=True, comment="A label, which may not be registered."),
    Column("worker", _NAME, primary_key=True),
    Column("put_back", BigInteger, nullable=False),
    Column("parked", BigInteger, comment="Null where the broker could not be asked."),
    Column("heard_at", DateTime(timezone=True), nullable=False),
)

# What a pool has parked since it last reported an empty parking queue.
ANY_JOB = ""
parked_jobs = Table(
    "parked_jobs",
    metadata,
    _owner("app", primary_key=True),
    Column("environment", _NAME, primary_key=True),
    Column("pool", _NAME, primary_key=True),
    Column("job", _NAME, primary_key=True, comment="Empty for jobs of any id."),
    Column("since", DateTime(timezone=True), nullable=False, comment="When the oldest was first put back."),
    Column("first_heard", DateTime(timezone=True), nullable=False),
    Column("last_heard", DateTime(timezone=True), nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    _id(),
    Column("name", _NAME, nullable=False, unique=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("apps", ARRAY(Text), comment="Null for all."),
    Column("sends_to", ARRAY(Text), nullable=False),
    Column("expires_at", DateTime(timezone=True)),
    Column("revoked_at", DateTime(timezone=True)),
    *_stamp(),
)

webhooks = Table(
    "webhooks",
    metadata,
    _id(),
    _owner("app"),
    Column("url", Text, nullable=False),
    Column("secret", Text, nullable=False),
    Column("events", ARRAY(Text), comment="Null for all."),
    Column("dashboard", Text),
    Column("last_attempt", DateTime(timezone=True)),
    Column("last_outcome", Text),
    _flag("is_gone", "It answered 410."),
    *_stamp(),
    Index(None, "app_id"),
)

webhook_events = Table(
    "webhook_events",
    metadata,
    _id(),
    Column("webhook_id", ForeignKey("webhooks.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("message_id", Text, nullable=False),
    Column("subject", Text, index=True, comment="The same for events that repeat each other."),
    Column("body", Text, nullable=False),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("due_at", DateTime(timezone=True), comment="Null once it is delivered or given up."),
    _flag("is_delivered", "It got a 2xx."),
    *_stamp(),
    Index(None, "due_at", postgresql_where=sa.text("due_at IS NOT NULL")),
)

# The stray workers and the parked jobs that an app's webhooks have been told of.
webhook_episodes = Table(
    "webhook_episodes",
    metadata,
    _owner("app", primary_key=True),
    Column("environment", _NAME, primary_key=True),
    Column("pool", _NAME, primary_key=True),
    Column("release", _NAME, primary_key=True, comment="Empty for the pool's parked jobs."),
    Column("heard_at", DateTime(timezone=True), nullable=False),
)

# The migrations of an app that were held up when a server last looked.
webhook_watches = Table(
    "webhook_watches",
    metadata,
    _owner("app", primary_key=True),
    Column("at", DateTime(timezone=True), nullable=False),
    Column("seen", JSONB, nullable=False),
)

# A trigger forbids changing or removing a row.
audit = Table(
    "audit",
    metadata,
    _id(),
    Column("action", Text, nullable=False),
    Column("app", _NAME),
    Column("detail", Text, nullable=False),
    *_stamp(),
    Index(None, "app", "id"),
)

# What Confluent's protocol adds to the jobs of the app `confluent`. No row here is ever removed, so no id
# can come to mean another schema. One that is `erased` keeps only its type, its guid and its digests.
subject_schemas = Table(
    "subject_schemas",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("guid", Text, nullable=False, index=True),
    Column("digest", Text, nullable=False, index=True),
    Column("normal_digest", Text, nullable=False, index=True),
    Column("type", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("serialized", Text, comment="A Protobuf file's descriptor, in base64."),
    Column("refers_to", JSONB, nullable=False),
    Column("metadata", Text),
    Column("erased", BigInteger, index=True, comment="The serial at which its last version went for good."),
    Index(None, "refers_to", postgresql_using="gin"),
    # During an upgrade, an older server would bring an id back without its text.
    sa.CheckConstraint("erased IS NOT NULL OR text <> ''", name="subject_schemas_text_check"),
)

# A subject numbers its versions itself: an import leaves gaps, and a hard delete frees numbers.
subject_versions = Table(
    "subject_versions",
    metadata,
    Column("subject", _NAME, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("schema_id", ForeignKey("subject_schemas.id"), nullable=False, index=True),
    Column("version_id", ForeignKey("versions.id"), nullable=False),
    Column("deleted", Boolean, nullable=False),
)

subject_settings = Table(
    "subject_settings",
    metadata,
    Column("subject", _NAME, primary_key=True, comment="Empty for all."),
    Column("level", Text),
    Column("normalize", Boolean),
    Column("mode", Text),
)
