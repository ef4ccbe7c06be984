"""Contracts from an app's source, which is read and never imported or run."""
