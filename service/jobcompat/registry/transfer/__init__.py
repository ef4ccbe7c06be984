"""A whole registry to a file, and back."""
