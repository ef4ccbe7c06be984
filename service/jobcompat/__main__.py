"""`python -m jobcompat`."""

from jobcompat.cli.program import run

run()
