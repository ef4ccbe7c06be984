"""Redis."""

SCHEMES = ("redis://", "rediss://", "unix://")
BAD_URL = (
    "the Redis URL must look like redis://user:password@host:6379/0, rediss://… or unix:///path, "
    "with the password percent-encoded"
)
