"""Puts back the jobs that a worker is too old for. `protect` is in `.celery` and in `.dramatiq`."""
