"""Strings: patterns and formats as regular languages, and the search for a text in several."""
