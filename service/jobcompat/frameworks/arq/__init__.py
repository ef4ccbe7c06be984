"""arq."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("arq", "arq")
