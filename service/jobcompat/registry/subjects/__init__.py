"""Subjects, as Confluent's protocol knows them: each is a job of one reserved app."""
