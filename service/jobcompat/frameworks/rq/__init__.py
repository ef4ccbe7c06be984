"""RQ."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("rq", "RQ")
