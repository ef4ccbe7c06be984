"""pg-boss."""

from jobcompat.frameworks.base import TYPESCRIPT, Framework

FRAMEWORK = Framework("pg_boss", "pg-boss", TYPESCRIPT)
