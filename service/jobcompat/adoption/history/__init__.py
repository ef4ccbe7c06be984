"""Replaying the commits of a branch through the offline check."""
