"""Finds tasks and their callers in Python source."""
