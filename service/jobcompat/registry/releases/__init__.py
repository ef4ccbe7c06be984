"""Registering a release or one job: it is drafted, checked, and published whole or not at all."""
