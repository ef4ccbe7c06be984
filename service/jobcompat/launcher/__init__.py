"""Runs jobcompat where it was installed with `--no-deps`, as the Action and the hook install it.

It starts before any dependency is there, so it imports only the standard library.
"""
