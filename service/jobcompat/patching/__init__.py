"""Edits that turn the source of a wanted release into that of the releases before it."""
