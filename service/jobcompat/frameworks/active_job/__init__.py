"""Active Job."""

from jobcompat.frameworks.base import RUBY, Framework

FRAMEWORK = Framework("active_job", "Active Job", RUBY)
