"""`python -m jobcompat`."""

from jobcompat.cli import main

main(prog_name="jobcompat")
