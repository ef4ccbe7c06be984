"""Confluent's schema registry protocol, whole. Its subjects are the jobs of one reserved app."""
