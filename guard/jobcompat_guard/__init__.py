"""Puts back the jobs that a worker is too old for. `protect` is in the module named after the framework."""
