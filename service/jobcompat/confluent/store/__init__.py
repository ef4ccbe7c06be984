"""Subjects, their versions and their schemas' ids in Postgres."""
